"""The last look at commits before they leave the machine."""

from gitstate.errors import SyncFailure
from gitstate.git import trees
from gitstate.git.changes import own_changes
from gitstate.git.commits import Commit, short_id, tree_of
from gitstate.git.objects import Objects
from gitstate.model.json_values import file_content
from gitstate.model.redact import redact, secrets_in
from gitstate.model.state_file import user_texts
from gitstate.model.triggers import Trigger
from gitstate.store.layout import folder_of
from gitstate.store.states.current import family_at
from gitstate.store.vault import Vault
from gitstate.text.wording import quoted

_ALL = 2**31


def _content(objects: Objects, blob: str | None) -> object:
    return file_content(objects.read(blob)) if blob else None


def _brought_in(objects: Objects, commit: Commit) -> dict[str, tuple[str, str]]:
    """The secrets in a commit's message and in the texts that it adds, each with its kind and its place."""
    found = {secret: (kind, "its message") for secret, kind in secrets_in(commit.message).items()}
    for path, old, new in own_changes(objects, commit):
        if new and new.is_file:
            earlier = _content(objects, old.id if old and old.is_file else None)
            secrets = secrets_in(_content(objects, new.id), earlier)
            if not old and not (folder_of(path) and commit.trigger not in ("", Trigger.HAND_EDIT)):
                secrets |= secrets_in(path)  # a project that gitstate named had its name checked then
            found |= {secret: (kind, quoted(redact(path))) for secret, kind in secrets.items()}
    return found


def _earlier_files(vault: Vault, commit: Commit, outgoing: set[str]) -> list[str]:
    """The blobs that the commit's parents have in the places that it changes, then its projects' pushed versions."""
    objects, blobs, keys = vault.objects, [], []
    for parent in commit.parents:
        for path, old, _ in trees.changed_files(objects, tree_of(objects, parent), commit.tree):
            if old and old.is_file:
                blobs.append(old.id)
            if folder_of(path):
                keys += family_at(vault, path).keys
    versions = vault.catalog.history.revisions(keys, _ALL)
    return blobs + [version.new for version in versions if version.new and version.commit not in outgoing]


def check_for_secrets(vault: Vault, commits: list[Commit]) -> None:
    """Raises SyncFailure if one of the commits brings in a secret. Their ancestors count as pushed.

    Every commit is read, because one amended with git still carries gitstate's trailers. A secret that has been pushed
    before stops nothing, so a release that knows more kinds of secret can go on with an older store.
    """
    objects, outgoing = vault.objects, {commit.id for commit in commits}
    for commit in commits:
        secrets = _brought_in(objects, commit)
        for blob in _earlier_files(vault, commit, outgoing) if secrets else ():
            earlier = "\0".join(text for text, _ in user_texts(_content(objects, blob)))
            # A subject ends a long text with an ellipsis.
            secrets = {secret: where for secret, where in secrets.items() if secret.rstrip("…") not in earlier}
            if not secrets:
                break
        for kind, place in secrets.values():
            version = short_id(commit.id)
            raise SyncFailure(
                f"Nothing was pushed: commit {version} has a secret ({kind}) in {place}; `git show {version}` in the "
                "store shows it. Erase it with `gitstate purge --text`, or send it with "
                "`gitstate sync --allow-secrets`."
            )
