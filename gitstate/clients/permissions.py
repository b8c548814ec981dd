"""The rules that let Claude Code call gitstate's reading and saving tools without asking."""

import json
from fnmatch import fnmatchcase

from gitstate import disk
from gitstate.clients.code_paths import UNPROMPTED_TOOLS
from gitstate.clients.config_file import SERVER_NAME, ConfigFile
from gitstate.model.items import without_keys

_SERVER = f"mcp__{SERVER_NAME}"
_RULES = [f"{_SERVER}__{tool}" for tool in UNPROMPTED_TOOLS]


def _rules(settings: ConfigFile, kind: str) -> list[object]:
    rules = settings.section("permissions").get(kind) or []
    if not isinstance(rules, list):
        raise settings.unreadable(f"permissions.{kind} is not a list")
    return rules


def _record_path(settings: ConfigFile) -> str:
    """A rule does not say who added it, and `uninstall` must leave the user's own."""
    return f"{settings.path}.gitstate-granted"


def _recorded(settings: ConfigFile) -> list[str]:
    return [rule for rule in _RULES if rule in disk.read_cache(_record_path(settings)).get("allow", ())]


def not_granted(settings: ConfigFile) -> list[str]:
    """The rules for those tools about which the settings say nothing."""
    own = [str(rule) for kind in ("allow", "ask", "deny") for rule in _rules(settings, kind)]
    return [rule for rule in _RULES if not any(each == _SERVER or fnmatchcase(rule, each) for each in own)]


def grant(settings: ConfigFile) -> list[str]:
    """Returns the rules that it added. Call `record` with them before the settings are saved."""
    if added := not_granted(settings):
        allowed = [*_rules(settings, "allow"), *added]
        settings.set_section("permissions", settings.section("permissions") | {"allow": allowed})
    return added


def record(settings: ConfigFile, added: list[str]) -> None:
    if added:
        settings.make_folder()
        granted = list(dict.fromkeys([*_recorded(settings), *added]))
        disk.replace(_record_path(settings), json.dumps({"allow": granted}, indent=2).encode())


def take_back(settings: ConfigFile) -> list[str]:
    """Returns the rules that it removed. Call `forget` once the settings are saved."""
    allowed, others = _rules(settings, "allow"), without_keys(settings.section("permissions"), ["allow"])
    if taken := [rule for rule in _recorded(settings) if rule in allowed]:
        kept = [rule for rule in allowed if rule not in taken]
        settings.set_section("permissions", settings.section("permissions") | {"allow": kept} if kept else others)
    return taken


def forget(settings: ConfigFile) -> None:
    disk.remove(_record_path(settings))


def tools_of(rules: list[str]) -> str:
    return ", ".join(rule.removeprefix(f"{_SERVER}__") for rule in rules)
