"""Checking a new name against every name that the store has known."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gitstate.errors import BadInput, SimilarName
from gitstate.model.names import name_key
from gitstate.model.redact import redact
from gitstate.projects.signposts import move_of
from gitstate.store.catalog import ACTIVE, ARCHIVED, DELETED, Catalog, Row
from gitstate.store.states.current import family_at
from gitstate.store.vault import Vault
from gitstate.text.times import format_time
from gitstate.text.wording import quoted

if TYPE_CHECKING:
    from gitstate.text.similarity import Names

_MOST_MATCHES = 8


class _Deleted(str):
    """The fate of a name whose project is deleted."""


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
        deleted = any(isinstance(match.fate, _Deleted) for match in self.matches)
        return (
            f"{quoted(self.name)} would be a new project, but it resembles {', '.join(map(str, self.matches))}. "
            f"Use the existing name{' (restore a deleted project first)' if deleted else ''}, "
            "choose a more distinct one, or use force to create it anyway."
        )


@lru_cache(1)
def _prepared(catalog: Catalog, _names_version: bytes, ignored: str) -> Names:
    from gitstate.text.similarity import Names

    return Names(catalog.projects.every_name(), re.findall(r"[^,\s]+", ignored))


def _similar(vault: Vault, name: str, threshold: float) -> list[tuple[str, float]]:
    if (version := vault.catalog.projects.names_version()) is None:
        return []
    return _prepared(vault.catalog, version, vault.settings.text("ignoreWords")).similar_to(name, threshold)


def _fate(vault: Vault, name: str) -> str:
    """Empty for the name of an active project, and for one that the store never knew."""
    row = vault.catalog.projects.named(name)
    if row is None:
        gone = vault.catalog.history.gone(name_key(name))
        return _Deleted(f"deleted on {format_time(gone.time)[:10]}") if gone else ""
    if row.key != name_key(name):
        fate = f"now {quoted(row.name)}" + ("" if row.status == ACTIVE else f", {row.status}")
    elif move_of(vault, row):
        fate = "moved to another store"
    else:
        fate = {ACTIVE: "", ARCHIVED: "archived", DELETED: f"deleted on {row.updated[:10]}"}[row.status]
    return _Deleted(fate) if row.status == DELETED else fate


def fate_of_deleted(vault: Vault, name: str) -> str:
    """A sentence on what became of a name that no live project has; empty if the store never knew it."""
    fate = _fate(vault, name)
    return f"The project {quoted(name)} is gone: {fate}. Restore it at version ~1 to bring it back." if fate else ""


def nearest_names(vault: Vault, name: str) -> list[str]:
    rows = (vault.catalog.projects.named(other) for other, _ in _similar(vault, name, 0.35)[:20])
    return list(dict.fromkeys(row.name for row in rows if row and row.status != DELETED))[:5]


def validate(vault: Vault, name: str, threshold: float | None = None, instead_of: Row | None = None) -> Validation:
    """`instead_of` is a project that the name is for, whose own names it may resemble."""
    if threshold is None:
        threshold = vault.settings.number("threshold")
    if not 0 <= threshold <= 1:
        raise BadInput(f"The similarity threshold must be from 0 to 1, not {threshold}.")
    row = vault.catalog.projects.named(name)
    existing = row.name if row and row.status != DELETED else ""
    holder = row if existing else instead_of
    own = family_at(vault, holder.path).keys if holder else []
    similar = [
        match for match in _similar(vault, name, threshold)[: _MOST_MATCHES + len(own)] if name_key(match[0]) not in own
    ]
    matches = [Match(other, score, _fate(vault, other)) for other, score in similar[:_MOST_MATCHES]]
    pattern = vault.settings.text("namePattern")
    broken_rule = ""
    if pattern and not existing and not re.fullmatch(pattern, name):
        broken_rule = f"{pattern_mismatch(vault, name)}. Choose another, or use force."
    return Validation(name, threshold, existing, matches, broken_rule)


def pattern_mismatch(vault: Vault, name: str) -> str:
    return f"{quoted(name)} does not match the name pattern {vault.settings.text('namePattern')}"


def check_new_name(vault: Vault, name: str, *, force: bool, instead_of: Row | None = None) -> Validation:
    """Raises SimilarName unless forced, and BadInput for a name that would put a secret in history."""
    if redact(name) != name:
        raise BadInput("The project name looks like a secret. Choose another.")
    validation = validate(vault, name, instead_of=instead_of)
    if not validation.is_allowed and not force:
        if fate := fate_of_deleted(vault, name):
            raise SimilarName(f"Not saved. {fate} Or use force to start afresh.")
        raise SimilarName(f"Not saved. {validation.obstacle()}")
    return validation
