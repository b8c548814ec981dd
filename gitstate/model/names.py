"""Project names, and the folders that hold them on every system."""

import re
import unicodedata
from hashlib import sha256

from gitstate.errors import BadInput
from gitstate.text.wording import well_formed

LONGEST_NAME = 200
_LONGEST_FOLDER = 240  # bytes; file systems allow 255

_ILLEGAL = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|%(?=[0-9A-F]{2}|~)|[. ]\Z')
_RESERVED = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|\Z)|\.git|gi\w{1,4}~\d", re.I)


def clean_name(name: str, of: str = "project") -> str:
    """Raises BadInput if the name is empty or too long."""
    name = name.strip()
    if len(name) <= LONGEST_NAME * 4:
        name = unicodedata.normalize("NFC", well_formed(name))
    if not name:
        raise BadInput(f"The {of} name is empty. Give a name.")
    if len(name) > LONGEST_NAME:
        raise BadInput(f"The {of} name has {len(name):,} characters; the limit is {LONGEST_NAME}.")
    return name


def name_key(name: str) -> str:
    """Equal for names that are one project: those that differ in case, Unicode form or outer spaces."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKC", name).casefold()).strip()


def escape_first(folder: str) -> str:
    return "".join(f"%{byte:02X}" for byte in folder[0].encode()) + folder[1:]


def _visible(name: str) -> str:
    # HFS+ ignores invisible characters, so `.g\u200cit` is `.git` there.
    return name if name.isascii() else "".join(char for char in name if unicodedata.category(char) != "Cf")


def folder_for(name: str) -> str:
    folder = _ILLEGAL.sub(lambda found: escape_first(found[0]), name)
    if _RESERVED.match(_visible(folder)):
        folder = escape_first(folder)
    if len(folder.encode()) > _LONGEST_FOLDER:
        start = folder.encode()[:100].decode(errors="ignore")
        folder = f"{start}%~{sha256(name_key(name).encode()).hexdigest()[:12]}"
    return folder


def name_for(folder: str, recorded: str) -> str:
    """The name of the project in a folder. The folder wins over the name in the file, so that `git mv` renames."""
    if recorded and folder_for(recorded) == folder:
        return recorded
    name = re.sub(
        "(%[0-9A-F]{2})+", lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), folder
    )
    return unicodedata.normalize("NFC", well_formed(name)).strip() or folder


def is_contained(part: str) -> bool:
    """Whether one step of a path leads neither up nor into git's own files."""
    is_gits = re.match(r"(\.git|git~\d)[. ]*(\Z|[:\\])", _visible(part), re.I)
    return part not in ("", ".", "..") and not is_gits


def is_portable(part: str) -> bool:
    """Whether one step of a path is contained, and legal on every system."""
    if not is_contained(part) or well_formed(part) != part or len(part.encode()) > 255:
        return False
    return not _ILLEGAL.search(part.replace("%", "_")) and (part.startswith(".") or not _RESERVED.match(part))
