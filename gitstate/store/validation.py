"""Checking a new name against every name that the store has known."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gitstate.errors import BadInput, SimilarName
from gitstate.model.names import name_key
from gitstate.model.redact import redact
from gitstate.model.text import quoted
from gitstate.model.times import format_time
from gitstate.store.catalog import ACTIVE, DELETED, Catalog
from gitstate.store.vault import Vault

if TYPE_CHECKING:
    from gitstate.model.similarity import Names

_MOST_MATCHES = 8


class Match(NamedTuple):
    name: str
    similarity: float
    fate: str  # what became of it; empty for an active project

    def __str__(self) -> str:
        return f"{quoted(self.name)} ({self.similarity:.0%} similar{', ' if self.fate else ''}{self.fate})"


class Validation(NamedTuple):
    name: str
    threshold: float
    existing: str  # the live project that a save under this name reaches
    matches: list[Match]
    broken_rule: str

    @property
    def is_allowed(self) -> bool:
        return bool(self.existing) or not (self.matches or self.broken_rule)

    def obstacle(self) -> str:
        if self.broken_rule:
            return self.broken_rule
        deleted = any(match.fate.startswith(DELETED) or match.fate.endswith(DELETED) for match in self.matches)
        return (
            f"{quoted(self.name)} would be a new project, but it resembles {', '.join(map(str, self.matches))}. "
            f"Use the existing name{' (restore a deleted project first)' if deleted else ''}, "
            "choose a more distinct one, or use force to create it anyway."
        )


@lru_cache(1)
def _prepared(catalog: Catalog, _generation: bytes, ignored: str) -> "Names":
    from gitstate.model.similarity import Names

    names = catalog.all(
        "SELECT name FROM aliases UNION SELECT name FROM gone WHERE key NOT IN (SELECT key FROM aliases)"
    )
    return Names((name for (name,) in names), re.findall(r"[^,\s]+", ignored))


def _similar(vault: Vault, name: str, threshold: float) -> list[tuple[str, float]]:
    if (generation := vault.catalog.get("names")) is None:
        return []
    return _prepared(vault.catalog, generation, vault.settings.text("ignoreWords")).similar_to(name, threshold)


def _fate(catalog: Catalog, name: str) -> str:
    key = name_key(name)
    row = catalog.named(key, name)
    if row is None:
        return f"{DELETED} on {format_time(catalog.value('SELECT time FROM gone WHERE key = ?', key) or 0)[:10]}"
    if row.key != key:
        return f"now {quoted(row.name)}" + ("" if row.status == ACTIVE else f", {row.status}")
    return "" if row.status == ACTIVE else f"{DELETED} on {row.updated[:10]}" if row.status == DELETED else row.status


def fate_of_deleted(vault: Vault, name: str) -> str:
    """A sentence on what became of a name that no live project has; empty if the store never knew it."""
    key = name_key(name)
    if not vault.catalog.named(key) and not vault.catalog.all("SELECT 1 FROM gone WHERE key = ?", key):
        return ""
    return (
        f"The project {quoted(name)} is gone: {_fate(vault.catalog, name)}. Restore it at version ~1 to bring it back."
    )


def nearest_names(vault: Vault, name: str) -> list[str]:
    rows = (vault.catalog.named(name_key(other)) for other, _ in _similar(vault, name, 0.35)[:20])
    return list(dict.fromkeys(row.name for row in rows if row and row.status != DELETED))[:5]


def validate(vault: Vault, name: str, threshold: float | None = None) -> Validation:
    if threshold is None:
        threshold = vault.settings.number("threshold")
    if not 0 <= threshold <= 1:
        raise BadInput(f"The similarity threshold must be from 0 to 1, not {threshold}.")
    row = vault.catalog.named(name_key(name), name)
    existing = row.name if row and row.status != DELETED else ""
    own = vault.catalog.family(row.path) if row and existing else []
    similar = [
        match for match in _similar(vault, name, threshold)[: _MOST_MATCHES + len(own)] if name_key(match[0]) not in own
    ]
    matches = [Match(other, score, _fate(vault.catalog, other)) for other, score in similar[:_MOST_MATCHES]]
    pattern = vault.settings.text("namePattern")
    broken_rule = ""
    if pattern and not existing and not re.fullmatch(pattern, name):
        broken_rule = f"{quoted(name)} does not match the name pattern {pattern}. Choose another, or use force."
    return Validation(name, threshold, existing, matches, broken_rule)


def check_new_name(vault: Vault, name: str, *, force: bool) -> Validation:
    """Raises SimilarName unless forced, and BadInput for a name that would put a secret in history."""
    if redact(name) != name:
        raise BadInput("The project name looks like a secret. Choose another.")
    validation = validate(vault, name)
    if not validation.is_allowed and not force:
        fate = fate_of_deleted(vault, name)
        raise SimilarName(f"Not saved. {f'{fate} Or use force to start afresh.' if fate else validation.obstacle()}")
    return validation
