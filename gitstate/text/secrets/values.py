"""Judging one value: is it random, a password that a person chose, or only something that stands for one?"""

import re
from functools import cache
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: most texts need few of the patterns, and a hook pays for each."""
    return re.compile(source, re.ASCII | re.MULTILINE)


def matched(source: str, text: str, start: int) -> str:
    """What a pattern matches at a position; empty if nothing."""
    found = pattern(source).match(text, start)
    return found[0] if found else ""


def words_in(name: str) -> list[str]:
    """`dbPassword2` gives db, password and 2."""
    return [word.lower() for word in pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(name)]


# For each letter, those that commonly follow it in English and in code.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvy b:aeilorsuy c:acehiklorstu d:abdeilorsu e:abcdefgilmnpqrstvwxy f:aefilortu g:aehinorsu "
    "h:aeiort i:abcdefglmnoprstvxz j: k:eis l:adeilostuy m:abeimopsu n:acdefgiklnostuv o:abcdfgiklmnoprstuvw "
    "p:aeiloprstuy q:u r:acdegiklmnorstuvy s:acehilopstuwy t:acehiloprstuwy u:abcegilmnprst v:aei w:aehinor x:ceipt "
    "y:pst z:e "
)
_COMMON_PAIRS = frozenset(entry[0] + follower for entry in _FOLLOWERS.split() for follower in entry[2:])


def is_random(value: str, shortest: int = 8, *, odd_share: float = 0.42) -> bool:
    """Whether many of its neighbouring characters would be odd in a word or an identifier."""
    if len(value) < shortest or len(set(value)) < 6 or "abcdefgh" in value.lower():
        return False
    if pattern(r"(?:0x)?[0-9a-f-]{16,}").fullmatch(value.lower()):
        return bool(pattern(r"\d[a-f]|[a-f]\d").search(value.lower()))
    pairs = [pair for pair in pattern("(?=([A-Za-z0-9]{2}))").findall(value[:200]) if not pair.isdecimal()]
    odd = sum(pair.lower() not in _COMMON_PAIRS or (pair[0].islower() and pair[1].isupper()) for pair in pairs)
    return odd >= odd_share * max(len(pairs), 11)


_TEMPLATE = (
    r"\$\{.*|\$\(.*|\$\d|\$env:\w+|\{\{.*|<%.*|#\{.*|\{[\w.:!\[\]'\"()-]*\}.*|\$[A-Z_]+/.*|<[^>]*>.*|<[A-Za-z][a-z_-]*|\[.*\]"
    r"|%\w+%|%\(\w+\)s.*|%[sdrvq]\W*|[*•x#._-]+|(.)\1+|.*(?:\*{3}|\.{3}|…|[xX]{4}).*|.*\v.*"
)
_STAND_INS = (
    r"(?i)(?<![a-z])(?:your|my(?:pass|secret|token|api|key)|example|sample|dummy|fake|placeholder|redacted|insert"
    r"|replace|change[_-]?(?:me|this)|todo|tbd|here(?![a-z])|foo|abc123|secret123|xyz)"
)


def is_placeholder(value: str) -> bool:
    """Such as `${PASSWORD}`, `<token>`, `****` or `your-key-here`, and what holds a blanked marker."""
    if len(value) >= 40 and pattern(r"[\w+/=.-]+").fullmatch(value) and is_random(value):
        return False  # a long key can hold `xxxx` by chance
    if pattern(_TEMPLATE).fullmatch(value):
        return True
    is_variable = pattern(r"[$@:&*][A-Za-z_][A-Za-z_.]*\d?|\$[A-Z_][A-Z\d_]*").fullmatch(value)
    return bool(is_variable or pattern(_STAND_INS).search(value)) and not is_random(value)


_LOCATION = (
    r"[a-z][a-z0-9+.-]*://.*|arn:.*|(?:~|\.\.?|/(?:etc|home|run|var|tmp|usr|opt|mnt|dev|root|Users))/.*|[A-Za-z]:\\.*"
    r"|[\w.+-]+@[\w.-]+\.[a-z]{2,}|.*\.(?:json|ya?ml|pem|key|txt|env|py|[jt]sx?|md|toml|conf|crt|p12|pub|html?|rs|go)(?::\d+)?"
)


def is_reference(value: str) -> bool:
    """Whether it says where the secret is: a path, an address or an expression in code."""
    if pattern(_LOCATION).fullmatch(value):
        return True
    # A value without quotes is cut at a space or a quote, so a call may have lost its closing bracket.
    if call := pattern(r"[!&*(]*([A-Za-z_$][\w.:$>?!-]*)(?:[(\[]|<[A-Za-z_])").match(value):
        is_closed = value.endswith((")", "]", ">", "(", "["))
        return not is_random(call[1]) and (is_closed or not (is_random(value) or pattern(r"\)\w").search(value)))
    is_a_path = pattern(r"[~.]?[A-Za-z_$][\w$]*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+!?|/?[\w.-]+(?:/[\w.-]+)+/?")
    if not is_a_path.fullmatch(value) or pattern(r"^[A-Za-z.]+\d\d+$").search(value):
        return False
    return not is_random(value)


_TECHNICAL = (
    r"(?i)(?:[a-z]+[_-])*(?:sha-?\d*|md|base|b|utf-?|aes-?|rsa-?|[hrep]s|argon|pbkdf|pkcs#?|oauth|x|ed|ipv|u?int|float"
    r"|tlsv?|http/?|v|s|py|python|rfc-?|iso-?|win|arm|bytes|auth|ec|varchar|char)[\d.]+(?:[a-z]{0,3}(?:[_/-][\w/-]*)?)"
    r"|\d[\d,.]*\+?-?(?:[a-z]{1,2}|[kmg]ib|(?:char|character|bit|byte|digit|day|hour|min|minute|second)s?)(?:-[a-z]+)?"
    r"|\d{4}-\d\d-\d\d.*|(?-i:[A-Z]+-\d+)|#\d+|[\d.:/-]+|1password|2fa.*"
)


def is_password_like(value: str) -> bool:
    """Letters with digits or symbols, as in `Summer2026!`, and no term of the trade, such as `argon2id` or `15m`."""
    if len(value) < 6 or pattern(r"^[-/:(.]|&&|[\s|,{}]|\]\(").search(value) or not pattern("[A-Za-z]").search(value):
        return False
    if names_a_credential(pattern(r"(?<=[A-Za-z])\d+(?=[A-Z_])").sub("", value)):  # a type, as `Ed25519PrivateKey`
        return False
    is_an_identifier = pattern(r"[a-z_]+_[a-z]*\d|[a-z_]+\d+_[a-z_]+|[A-Z_]+\d?").fullmatch(value)
    if is_an_identifier or pattern(_TECHNICAL).fullmatch(value):
        return False
    return bool(pattern(r"\d|\w[!@#$%^&*+?~]+\w|[A-Z].*!").search(value))


_NOT_A_VALUE = frozenset(
    """true false yes no on off none null nil undefined empty blank unset set required optional needed missing
    string str text bytes int bool boolean any object value default auto env environment prompt ask stdin hidden masked
    enabled disabled inherit include omit read write bearer basic digest unknown unchanged same invalid expired wrong
    incorrect correct valid ok n/a na test testing user username name same-origin""".split()  # noqa: SIM905
)
_NAMES_A_CREDENTIAL = frozenset(
    """password passwords passwd pass pwd pw passphrase secret secrets token tokens key keys apikey credential
    credentials creds auth authorization""".split()  # noqa: SIM905
)


def is_plain_word(value: str) -> bool:
    """A setting, a type or an everyday answer, as in `password: required`."""
    return value.lower() in _NOT_A_VALUE or value.lower() in _NAMES_A_CREDENTIAL


def names_a_credential(value: str) -> bool:
    """Such as `db_password` or `X-API-Key`: the name of a variable or a header, not its content."""
    is_identifier = pattern(r"[A-Za-z_][A-Za-z_.-]*\d?").fullmatch(value)
    return bool(is_identifier) and not _NAMES_A_CREDENTIAL.isdisjoint(words_in(value))


def could_be_secret(value: str) -> bool:
    """For a place where only a credential goes, such as a URL's password."""
    return len(value) >= 3 and not (is_placeholder(value) or is_plain_word(value) or names_a_credential(value))
