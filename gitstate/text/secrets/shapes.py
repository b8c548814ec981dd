"""Secrets known by their own shape, or by their place in a URL, a command or a call."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitstate.text.secrets.values import (
    Secret,
    could_be_secret,
    is_password_like,
    is_placeholder,
    is_random,
    is_reference,
    pattern,
)


class _Shape(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # in lower case; the pattern runs only on a text that holds one
    pattern: str  # its last group that matched is the secret, or else the whole match
    accepts: Callable[[str], bool] = lambda value: not is_placeholder(value)


def _is_literal(value: str) -> bool:
    return could_be_secret(value) and not is_reference(value)


def _is_unlike_a_word(value: str) -> bool:
    return _is_literal(value) and (is_random(value) or is_password_like(value))


def _is_not_an_id(value: str) -> bool:
    """`-u 1000:1000` and `-u app:staff` name a user and a group."""
    is_a_group = pattern(r"\d{1,5}|root|staff|users|wheel|nogroup|www-data|app|node").fullmatch(value)
    return _is_literal(value) and not is_a_group


# Between a key's lines there can be escapes, quotes, comment marks, line numbers or a log's times.
_KEY_MARGIN = r"(?:\\+[nr]|[\s>#*\"'`+,|:→\\/;.-]|\d{1,6}(?![A-Za-z0-9+/])|(?<=\d)T\d\d:[\d:.]+Z?){0,60}?"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+)"
_KEY_FENCE = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_PRIVATE_KEY = (
    rf"-{{4,5}} ?BEGIN {_KEY_FENCE}(?:{_KEY_MARGIN}{_KEY_LINE})++"
    rf"(?:[^\0]{{0,120}}?-{{4,5}} ?END {_KEY_FENCE}|{_KEY_MARGIN}[A-Za-z0-9+/]{{1,15}}=+)?"
)

# A password in a URL is often not escaped, so it runs to the last @ before the host.
_PORT = r"\d{1,5}(?:[/?#,;)\"'`>\]]|[^\x00-\x7f])"
_URL_PASSWORD = (
    rf"://[^\s:/\"'`<>\[]{{0,200}}+:(?!{_PORT})(?![\w.-]{{1,128}}@sha\d+:)"
    r"([^\s\"`@]{1,300}+(?:@[^\s\"'`@/,;]{0,60}+(?=@)){0,3})@(?=[\w\[$<{/])"
)

_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\n))"  # of a word, which may follow an escaped newline
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|(?!-)([^\s"'`]{1,200}))"""
_QUOTED = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})')"""
_SAME_COMMAND = r"(?:[^\n|;&\0]|(?<=\\)\n){0,200}?"
_A_USER = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.$]{1,60})\s{0,9},\s{0,9}"""


def _option(programs: str, option: str) -> _Shape:
    """A short option that takes a password in these programs, and something else in others."""
    names = programs.split(",")
    source = rf"{_EDGE}(?:{'|'.join(names)})\b{_SAME_COMMAND} {option}{_ARGUMENT}"
    return _Shape("password", tuple(names), source, _is_literal)


def _signing_in(arguments_before: int) -> _Shape:
    """A call such as `login("user", "password")`."""
    names = r"auth|authenticat(?:e|ion)|login|credentials?|connect(?:ion)?|signin\w{0,30}|pdo|mysqli|wifi\.begin"
    source = (
        rf"(?i:{names})(?:\.basic|\.create)?(?: ?[=:] ?)?[(\[]\s{{0,9}}(?:{_A_USER}){{{arguments_before}}}{_QUOTED}"
    )
    hints = ("auth", "login", "credential", "connect", "signin", "pdo(", "mysqli(", "wifi.begin")
    return _Shape("password", hints, source, _is_unlike_a_word)


_SHAPES = (
    _Shape("private key", ("private key",), _PRIVATE_KEY, bool),
    _Shape("private key", ("private-lines",), r"Private-Lines: \d+\s{1,9}((?:\s{0,9}[A-Za-z0-9+/=]{16,}+)++)"),
    _Shape("private key", ('"kty"',), r'"(?:k|d|p|q|dp|dq|qi)": ?"([\w-]{20,}+)"'),
    _Shape("JWT", ("eyj",), r"(?:(?<![A-Za-z0-9-])|(?<=\\n))eyJ[\w-]{8,}+\.(?:eyJ[\w-]{8,}+|[\w-]{30,}+)\.[\w-]{10,}"),
    _Shape("Telegram token", (":aa",), r"(?<!\d)\d{8,10}:AA[\w-]{32,}"),
    _Shape("Azure key", ("q~",), _EDGE + r"[\w~.-]{3}\dQ~[\w~.-]{30,33}[\w~-]"),
    _Shape("API key", (".atlasv1.",), _EDGE + r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}"),
    _Shape("API key", ("_mmk",), _EDGE + r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk"),
    _Shape("API key", ("-us",), _EDGE + r"[a-f0-9]{32}-us\d\d?(?![\w-])"),
    _Shape("token", (".g", "discord"), r"(?<![\w-])[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}", is_random),
    _Shape("webhook", ("hooks.slack",), r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{30,})"),
    _Shape(
        "webhook", ("hook",), r"(?:://hooks?\.|/(?:web)?hooks?/)(?:[\w.-]{1,60}/){0,6}([\w-]{20,})(?![\w/-])", is_random
    ),
    _Shape("webhook", ("/webhookb2/",), r"/webhookb2/([\w@/-]{60,})"),
    _Shape("password hash", ("$2", "$6$", "$apr1$", "$argon2"), r"\$(?:2[aby]|6|apr1|argon2id?)\$[\w$=,./+]{30,}"),
    # Addresses and connection strings
    _Shape("password", ("://",), _URL_PASSWORD, could_be_secret),
    _Shape("token", ("://",), r"://([\w.~%+=-]{16,300}+)(?::(?:x-oauth-basic)?)?@[\w\[]", is_random),
    _Shape("token", ("code=",), r"[?&]code=([\w%=/+-]{30,})", is_random),
    _Shape("password", ("@tcp(", "@unix("), r"\w:([^\s\"'`:]{1,100})@(?:tcp|unix)\(", could_be_secret),
    _Shape(
        "password",
        ("jdbc:oracle", "sqlplus", "expdp", "impdp"),
        r"(?:jdbc:oracle:\w{1,9}:|(?:sqlplus|expdp|impdp) (?:-\w )?)\w{1,60}/([^\s@]{1,100})@",
        could_be_secret,
    ),
    _Shape(
        "password", (":5432:", "pgpass"), r"[\w*]:(?:\d{4,5}|\*):[\w*-]{1,63}:[\w*.-]{1,63}:([^\s`\"']+)", _is_literal
    ),
    # Commands
    _Shape(
        "password",
        (" -u", "-user", " -a ", "--auth"),
        r"""(?:\s-[sSLkfiv]{0,4}[uU] ?|--(?:proxy-)?user[ =]|--auth[ =]|\bhttps? -a )["']?[\w.@\\/+$-]{0,80}:"""
        r"""(?!//)["']?([^\s"'`]{1,200})""",
        _is_not_an_id,
    ),
    _Shape("token", (" -u",), r"""\s-u ["']?([\w-]{16,200}):""", is_random),
    _option("mysql,mysqldump,mysqladmin,mariadb", "-p"),
    _option("sshpass", "-p ?"),
    _option("7z,7za,unrar", "-p"),
    _option("signtool,xfreerdp", "/p[ :]"),
    _option("openssl enc", "-k "),
    _option("wpa_passphrase", r"""(?:"[^"\n]{1,60}"|\S{1,60}) """),
    _option("lftp", r"-u [\w.@-]{1,60},"),
    _Shape(
        "password",
        ("net use",),
        rf"net (?:user \S{{1,60}}|use [^\n]{{1,200}}?/user:\S{{1,60}}) {_ARGUMENT}",
        _is_unlike_a_word,
    ),
    _option("docker login,podman login,registry login,az login,oc login,cf login,mongo,mongosh,mongodump", "-p "),
    _option("redis-cli,valkey-cli", "-a "),
    _option("sqlcmd,bcp,zip,unzip,mosquitto_pub,mosquitto_sub,ipmitool", "-P ?"),
    _option("ldapsearch,ldapadd,ldapmodify,ldapwhoami", "-w "),
    _option("rabbitmqctl", r"(?:add_user|change_password) \S{1,60} "),
    _option("htpasswd", r"-[A-Za-z]{0,3}b[A-Za-z]{0,3} (?:\S{0,99}[./]\S{0,99} )?\S{1,60} "),
    _Shape("password", ("smbclient",), r"""-U ["']?[\w\\/.@-]{1,80}%([^\s"'`]{1,200})""", _is_literal),
    _Shape("password", ("chpasswd",), r"""[\s"'][a-z_][\w-]{0,31}:([^\s"'|]{1,100})""", _is_unlike_a_word),
    _Shape(
        "password",
        ("-stdin", "sudo -s", "--with-token"),
        rf"(?:echo|printf)(?: -n)? {_ARGUMENT} ?\|{_SAME_COMMAND}(?:-stdin|sudo -S|--with-token)",
        _is_literal,
    ),
    _Shape("password", ("securestring",), rf"(?i:ConvertTo-SecureString)(?: -String)? {_QUOTED}", _is_literal),
    # Code
    _Shape("password", ("identified ",), rf"(?i:identified (?:with \w{{1,40}} )?by) {_QUOTED}", could_be_secret),
    _Shape("password", ("identified by",), r"""IDENTIFIED BY ([\w#$]{1,100})(?![\w-])""", _is_unlike_a_word),
    _signing_in(arguments_before=1),
    _signing_in(arguments_before=2),
    _Shape(
        "secret", ("jwt.",), rf"jwt\.(?:sign|verify|encode|decode)\([^\n\0]{{1,150}}?, ?{_QUOTED}", _is_unlike_a_word
    ),
    _Shape("secret", ("fernet(",), rf"Fernet\(b?{_QUOTED}", is_random),
    _Shape("secret", ("hmac",), rf"(?i:hmac)(?:\w{{0,12}}|\.new)\((?:{_A_USER})?b?{_QUOTED}", _is_unlike_a_word),
    _Shape("password", ("community",), r"(?:snmp-server |r[ow])community (\S{1,100})", _is_unlike_a_word),
)


_HINTS = [(hint, number) for number, shape in enumerate(_SHAPES) for hint in shape.hints]


def shaped_secrets(text: str, lowered: str) -> Iterator[Secret]:
    for number in sorted({number for hint, number in _HINTS if hint in lowered}):
        shape = _SHAPES[number]
        for found in pattern(shape.pattern).finditer(text):
            group = found.lastindex or 0
            if shape.accepts(found[group]):
                yield Secret(*found.span(group), shape.kind)
