"""Changing a setting, with what that entails."""

import os

from gitstate.meaning import prepare_model
from gitstate.store.catalog.database import discard_catalog
from gitstate.store.settings import SETTINGS, is_on
from gitstate.store.vault import Vault


def configure(vault: Vault, name: str, value: str | None) -> bool:
    """The value is checked already. Returns whether vectors are to be made."""
    if name == "meaningModel" and value:
        value = _folder_or_name(value)
    new = {each: vault.settings.text(each) for each in SETTINGS} | {name: value or SETTINGS[name][0]}
    needs_a_model = name in ("meaning", "meaningModel") and is_on(new["meaning"])
    if needs_a_model:
        prepare_model(vault, new["meaningModel"])
    vault.configure({f"gitstate.{name}": value})
    if name == "meaning" and not needs_a_model:
        discard_catalog(vault.layout.vectors)
    return needs_a_model


def _folder_or_name(value: str) -> str:
    is_a_path = os.path.isdir(value) or value.startswith(("~", ".")) or os.path.isabs(value)
    return os.path.abspath(os.path.expanduser(value)) if is_a_path else value
