"""Finding credentials in text. Something must mark one: a vendor's prefix, a known shape, or a label.

Randomness alone never does, because that would take commit ids and hashes too. Every pattern reads a bounded stretch
before it is sure to match, so the time is linear in the text.
"""

from gitstate.text.secrets.labels import labelled_secrets
from gitstate.text.secrets.private import private_texts
from gitstate.text.secrets.shapes import shaped_secrets
from gitstate.text.secrets.values import Secret, pattern
from gitstate.text.secrets.vendors import vendor_secrets

_MARKER = r"\[(?:REDACTED [A-Za-z ]{1,20}|PURGED)\]"
_BLANK = "\v"


def find_secrets(text: str) -> list[Secret]:
    """In order, with overlapping ones joined."""
    # Markers are blanked out, so that none is taken for a label or a secret, and redacting again changes nothing.
    text = pattern(_MARKER).sub(lambda marker: _BLANK * len(marker[0]), text)
    # `str.lower` can change the length of other alphabets, and positions must hold in both forms.
    lowered = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    # Of two that start together, the earlier finder names the kind.
    found = [
        *private_texts(lowered),
        *vendor_secrets(text),
        *shaped_secrets(text, lowered),
        *labelled_secrets(text, lowered),
    ]
    joined: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if not text[secret.start : secret.end].strip(_BLANK):
            continue
        if joined and secret.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, secret.end))
        else:
            joined.append(secret)
    return joined
