"""Secrets known by their label: `DB_PASSWORD=…`, `"client_secret": "…"`, `--token …`, "the password is …"."""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from gitstate.text.secrets.placement import Style, Value, end_of, values_for
from gitstate.text.secrets.values import (
    Secret,
    could_be_secret,
    is_password_like,
    is_placeholder,
    is_plain_word,
    is_random,
    is_reference,
    matched,
    pattern,
    words_in,
)


class _Strength(IntEnum):
    """How surely a label means a credential."""

    WEAK = 1  # `key` and `token` have other meanings, so only a random value counts
    STRONG = 2  # `api_key`, `client_secret`
    PASSWORD = 3  # a person may have chosen the value


class _Label(NamedTuple):
    name: str
    kind: str
    strength: _Strength


_ALNUM = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_NAME_CHARACTERS = _ALNUM + "_.-"
_BASE64_CHARACTERS = _ALNUM + "+/"


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What a label holds somewhere. The whole name around an English one is then judged by its words.
_ENGLISH = (
    "pass|pw|psk|pin|secret|token|key|auth|cred|bearer|sig(?:n(?:ed)? in)?|sess|sid|cookie|salt|pepper|log(?:ged)? ?in"
    "|phrase|mnemonic|pat|code|unseal"
)
_FOREIGN_PASSWORDS = (
    "kennwort|mot de passe|contraseña|senha|wachtwoord|hasło|lösenord|şifre|[пП]ароль"
    "|密码|密碼|口令|パスワード|비밀번호|סיסמה"
)
_FOREIGN_KEYS = "schlüssel|clé|clave|chave|chiave|[кК]люч|[тТ]окен|密钥|秘钥|金鑰|令牌|キー|トークン|シークレット|토큰"
_KEYWORD = f"(?P<english>{_ENGLISH})|(?P<password>{_FOREIGN_PASSWORDS})|{_FOREIGN_KEYS}"

# One word of a name, in lower case.
_PASSWORD = (
    r".*(?:passwor[dt]|passwd|passphrase|passcode)|psk|masterauth"
    r"|(?:.*store|.*key|require|ssh|db|root|admin|smtp|bind|user)?(?:pass|pwd?)"
)
_SECRET = (
    r".*secret|(?:api|access|secret|private|master|account)keys?|(?:auth|api|access)token"
    r"|credentials?|creds|authorization|mnemonic|unseal"
)
_WEAK = (
    r".*token|(?:app|license|sub|auth|enc)?key|o?auth|bearer|sig|salt|pepper|cookie|session|\w*sess(?:ion)?id|sid|pat"
    r"|login"
)
_KEYS_THAT_ARE_SECRET = _set_of(
    """api access secret private signing encryption master auth app client license licence account admin shared
    preshared subscription service session refresh bot bearer personal deploy webhook root jwt hmac unseal
    recovery"""
)
_KEYS_THAT_ARE_NOT = _set_of(
    """public pub publishable cache primary foreign partition sort row object idempotency dedup site host websocket
    socket gpg pgp kms page next continuation sync cancellation design lookup storage product project issue
    translation commit"""
)
# A name can go on after its keyword and mean the same, as `API_KEY_PROD` does, or mean another thing.
_SAME_THING = _set_of(
    """prod production staging stage dev development test local qa live old new current value base data b 64 hex
    plain text confirm confirmation primary secondary admin root"""
)
_ANOTHER_THING = _set_of(
    """id ids name file path dir url uri arn hash hashed digest sha fingerprint thumbprint checksum type version
    length address endpoint ref etag commit prefix alias format pattern regex"""
)


@lru_cache(1024)
def _classified(name: str, word_before: str) -> _Label | None:
    if " " in name:  # "log in", "signed in"
        return _Label("log in", "password", _Strength.WEAK)
    words = words_in(name)
    for position in reversed(range(len(words))):
        word, rest = words[position], words[position + 1 :]
        qualifier = words[position - 1] if position else word_before
        if label := _by_keyword(name, word, qualifier):
            if not _ANOTHER_THING.isdisjoint(rest) or "public" in words:
                return None
            is_the_same = all(each in _SAME_THING or each.isdecimal() for each in rest)
            return label if is_the_same else label._replace(strength=_Strength.WEAK)
    return None


def _by_keyword(name: str, word: str, qualifier: str) -> _Label | None:
    if word == "pass" and qualifier in ("by", "proxy", "fastcgi", "render", "compiler", "first", "second"):
        return None
    if pattern(_PASSWORD).fullmatch(word) or (word, qualifier) in (("phrase", "seed"), ("phrase", "recovery")):
        return _Label(name, "password", _Strength.PASSWORD)
    if word == "pin" and (name != "pin"):
        return _Label(name, "password", _Strength.STRONG)
    if pattern(_SECRET).fullmatch(word):
        return _Label(name, "secret", _Strength.STRONG)
    if word in ("key", "keys", "token", "tokens", "codes") and qualifier in _KEYS_THAT_ARE_SECRET:
        return _Label(name, "token" if "token" in word else "secret", _Strength.STRONG)
    if word == "signature" and qualifier in ("amz", "goog", "access"):
        return _Label(name, "secret", _Strength.WEAK)
    if pattern(_WEAK).fullmatch(word) and qualifier not in _KEYS_THAT_ARE_NOT:
        return _Label(name, "token" if word.endswith(("token", "bearer")) else "secret", _Strength.WEAK)
    return None


def _labels(text: str, lowered: str) -> Iterator[tuple[_Label, int, int]]:
    """Each label, with its start and its end."""
    end = 0
    for keyword in pattern(_KEYWORD).finditer(lowered):
        if keyword.start() < end:
            continue
        if not keyword["english"]:
            strength = _Strength.PASSWORD if keyword["password"] else _Strength.WEAK
            yield _Label("", "password" if keyword["password"] else "secret", strength), *keyword.span()
            continue
        before = text[max(end, keyword.start() - 80) : keyword.start()]
        lead = before.rstrip(_NAME_CHARACTERS)
        start = keyword.start() - (len(before) - len(lead))
        name = text[start : keyword.end()] + matched(r"\w{0,60}(?:[.-]\w{1,30}){0,8}", text, keyword.end())
        end = start + len(name)
        word_before = text[max(0, start - 20) : start].lower().rpartition(" ")[0].rpartition(" ")[2]
        label = _classified(name, word_before.strip("*_`(") if text[start - 1 : start] == " " else "")
        if label and not _is_in_encoded_data(text, keyword.start()):
            yield label, start, end


def _is_in_encoded_data(text: str, position: int) -> bool:
    """Random text spells `pw` or `key` now and then."""
    before = text[max(0, position - 24) : position]
    start = position - (len(before) - len(before.rstrip(_BASE64_CHARACTERS)))
    return is_random(matched("[A-Za-z0-9+/]{1,48}", text, start), 20)


# A file, a ticket, a migration, a date, a type, a scheme, an option, or "password" in a translation.
_NAMES_A_THING = (
    r"[\w.-]+(?:/[\w.-]+)+\.[a-z]{2,4}|(?i:pr|mr|gh|issue|bug)#\d+|\d+(?:_[a-z]+){2,}|[a-z]+-\d{4}-\d\d-\d\d"
    rf"|[A-Za-z]+(?:8|16|32|64)Array|AWS4-HMAC-SHA256|--[a-z-]+|(?i:{_FOREIGN_PASSWORDS})"
)


def _is_in_an_arn(text: str, position: int) -> bool:
    return bool(pattern(r"\barn:[\w:/-]*\Z").search(text, max(0, position - 100), position))


def _is_secret(label: _Label, value: Value) -> bool:
    text = value.text
    if len(text) < 4 or (value.style in (Style.IN_PROSE, Style.NEARBY) and text.isalpha() and len(text) < 10):
        return False  # as most candidates are, so the rest need not be asked
    if is_placeholder(text) or is_plain_word(text) or is_reference(text) or pattern(_NAMES_A_THING).fullmatch(text):
        return False
    if value.style is Style.AFTER_A_USER:
        is_sign_in = label.strength > _Strength.WEAK or pattern("(?i)auth$|log ?in$").search(label.name)
        return bool(is_sign_in) and (is_random(text, 10) or is_password_like(text))
    if value.style is Style.NEARBY:
        return _is_unmistakable(label, text)
    if " " in text:
        return _is_passphrase(label, value)
    if label.strength is _Strength.WEAK:
        return _suits_a_weak_label(label, value)
    if pattern(r"\d+(?:-\d+){4,}|\d+").fullmatch(text):
        return _is_secret_number(label, value)
    if value.style is Style.IN_PROSE:
        if label.strength is _Strength.PASSWORD:
            return is_random(text, 10) or is_password_like(text) or _is_quoted_phrase(value)
        return is_random(text, 16)
    return is_random(text) or is_password_like(text) or _are_chosen_words(label, value)


def _is_unmistakable(label: _Label, text: str) -> bool:
    """Random, in both cases and so no hash, and without the prefix of an id such as `cus_…` or `sha512-…`."""
    if text.islower() or text.isupper() or pattern(r"[a-z]{2,8}\d{0,3}[_-]|[\w-]+=[^=]").match(text):
        return False
    shortest = {_Strength.PASSWORD: 12, _Strength.STRONG: 20, _Strength.WEAK: 12 if "log" in label.name else 32}
    return is_random(text, shortest[label.strength]) and bool(pattern(r"[\w+/=~!#%*^@.-]+").fullmatch(text))


def _is_quoted_phrase(value: Value) -> bool:
    is_hyphenated = bool(pattern("[A-Za-z]+(?:-[A-Za-z]+){2,}").fullmatch(value.text))
    return value.is_quoted and is_hyphenated and could_be_secret(value.text)


def _suits_a_weak_label(label: _Label, value: Value) -> bool:
    name = label.name.lower()
    if name in ("key", "session", "sid", "login") and pattern(r"[0-9a-f-]{36}").fullmatch(value.text):
        return False  # a record's id
    if name in ("session", "login", "log in", "auth") and value.style is Style.IN_PROSE:
        return False
    is_a_variable = value.style is Style.SETTING and name.endswith("_token")
    if is_a_variable and len(value.text) >= 10 and is_password_like(value.text):
        return True
    is_one_word = value.is_quoted or pattern(r"[\w+/=.~%:!#$^*@|-]+").fullmatch(value.text)
    return bool(is_one_word and is_random(value.text, 16))


def _is_secret_number(label: _Label, value: Value) -> bool:
    if label.name.lower().endswith("pin"):
        return len(value.text) >= 4
    is_a_password = label.strength is _Strength.PASSWORD and (value.style is not Style.IN_PROSE or len(value.text) >= 8)
    return len(value.text) >= (6 if is_a_password else 16)


def _is_passphrase(label: _Label, value: Value) -> bool:
    """Words with spaces are nearly always a message about a password."""
    is_phrase_label = label.name.lower().endswith(("phrase", "mnemonic", "psk"))
    is_variable = label.strength is _Strength.PASSWORD and value.style is Style.SETTING and value.is_quoted
    if pattern(r"(?:[A-Za-z0-9]{4} ){3,7}[A-Za-z0-9]{4}").fullmatch(value.text):  # as vendors print generated ones
        return label.strength > _Strength.WEAK and is_random(value.text.replace(" ", ""))
    if value.is_quoted and len(value.text) >= 40 and value.text.count(" ") <= 3 and label.name.isupper():
        return is_random(value.text)  # drawn from all printable characters, as WordPress's salts are
    words = value.text.split()
    is_sentence = not _set_of("the a an is are to of for in be must not your no or and with").isdisjoint(words)
    if any(is_plain_word(word.strip(":.?")) for word in words if word != "correct"):
        return False
    is_delimited = value.is_quoted and value.style is not Style.IN_PROSE
    is_a_phrase = is_phrase_label and len(words) >= 3 and (is_delimited or (value.text.islower() and not is_sentence))
    return is_variable or is_a_phrase


def _are_chosen_words(label: _Label, value: Value) -> bool:
    """Plain words are a secret only where they cannot be prose or a variable's name."""
    text = value.text
    if label.name.lower().endswith(("pin", "credentials", "credential", "creds", "authorization", "mnemonic")):
        return False
    if value.style is Style.SETTING:
        is_a_variable = pattern("[A-Z]+(?:_[A-Z]+)*").fullmatch(text)
        return len(text) >= 4 and not is_a_variable and (could_be_secret(text) or len(words_in(text)) > 2)
    if not could_be_secret(text) or len(text) < 6:
        return False
    if value.is_quoted:
        return label.strength is _Strength.PASSWORD or len(text) >= 12
    return label.strength is _Strength.PASSWORD and text.count("-") >= 2


def labelled_secrets(text: str, lowered: str) -> Iterator[Secret]:
    covered = range(0)
    for label, start, end in _labels(text, lowered):
        if start in covered:
            continue
        for value in values_for(text, start, end, is_a_name=label.name not in ("", "log in")):
            if _is_secret(label, value) and not _is_in_an_arn(text, value.start):
                covered = range(value.start, end_of(text, value))
                yield Secret(covered.start, covered.stop, label.kind)
