"""Model-written notes with credentials in them. A secret stands between « and », and {alnum:32} is random text."""

import json
import re
import string
import uuid
from pathlib import Path

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALNUM,
    "hex": "0123456789abcdef",
    "base64": _ALNUM + "+/",
    "urlsafe": _ALNUM + "-_",
    "upper": string.ascii_uppercase + string.digits,
    "lower": string.ascii_lowercase,
    "digits": string.digits,
    "symbols": _ALNUM + "!#%*+-_^~",
}


def read_forms(name):
    lines = (Path(__file__).with_name("secrets") / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def filled_in(form, chance):
    """The text, and its secrets."""
    form = re.sub(r"\{uuid\}", lambda _: str(uuid.UUID(int=chance.getrandbits(128), version=4)), form)
    form = re.sub(
        rf"\{{({'|'.join(_ALPHABETS)}):(\d+)\}}",
        lambda part: "".join(chance.choices(_ALPHABETS[part[1]], k=int(part[2]))),
        form,
    )
    return re.sub("[«»]", "", form), re.findall("«(.*?)»", form, re.S)


def leaks(form, chance, redact):
    """The redacted text, if eight characters in a row of a secret, or all of a shorter one, are still in it."""
    text, secrets = filled_in(form, chance)
    redacted = redact(text)
    left = re.sub(r"\[REDACTED [^\]]*\]", "\0", redacted)
    pieces = {secret[start : start + 8] for secret in secrets for start in range(max(1, len(secret) - 7))}
    # A vendor's prefix can be in the label as well.
    elsewhere = re.sub("«.*?»", "\0", form, flags=re.S)
    return redacted if any(left.count(piece) > elsewhere.count(piece) for piece in pieces) else ""
