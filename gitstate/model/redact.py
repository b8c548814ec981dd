"""Replacing secrets of known shape. Shapes only: guessing by entropy would eat hashes and ids."""

import re
from functools import cache, partial
from typing import Any

from gitstate.model.state import State, from_json

_KEY = "[A-Za-z0-9_-]"
_ALNUM = "[A-Za-z0-9]"
# Random keys have capitals or digits in a long unbroken run; hyphenated words such as `sk-learn-pipeline` do not.
_RANDOM = rf"(?={_KEY}{{0,60}}?(?:[A-Z]{_KEY}{{0,30}}?[A-Z]{_KEY}{{0,30}}?[A-Z]|{_ALNUM}{{16}}))"
_VALUE = r"(?![$<{%*\[])"  # not a placeholder such as ${PASSWORD}, nor our own marker
_PORT = r"\d{2,5}(?:[,;)]|[?#]\w+=|[^\x00-\x7f])"  # what follows it is no password, even with an @ further on

# kind, text that every match holds (lower case), pattern. The group `secret`, if any, is what gets replaced.
# A pattern scans a bounded stretch before it is sure to match, which keeps the time linear.
_SHAPES = (
    (
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:\s|\\[nr]){0,40}+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+))++"
        r"(?:(?:\s|\\[nr]|[A-Za-z0-9+/=]){0,80}?-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?",
    ),
    (
        "password",
        ("://",),
        rf"://[^\s:/@]{{0,200}}+:(?!{_PORT}|(?i:password|pass)@){_VALUE}(?P<secret>[^\s/]{{1,300}})@(?=[\w\[])",
    ),
    ("API key", ("sk-",), rf"sk-{_RANDOM}{_KEY}{{20,}}"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), rf"gh[pousr]_{_ALNUM}{{30,}}"),
    ("GitHub token", ("github_pat_",), r"github_pat_[A-Za-z0-9_]{40,}"),
    (
        "GitLab token",
        ("glpat-", "gldt-", "glrt-"),
        rf"gl(?:pat|dt|rt)-{_KEY}{{20,}}(?:\.[a-z0-9]{{2}}\.[a-z0-9]{{9}})?",
    ),
    ("AWS key", ("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    (
        "AWS key",
        ("secret",),
        r"(?i:(?:aws[_ -]?secret(?:[_ -]?access)?|secret[_ -]?access)(?:[_ -]?key)?(?: is)?)[\"' :=]{1,6}"
        r"(?P<secret>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
    ),
    ("Google key", ("aiza", "gocspx-", "ya29."), rf"AIza{_KEY}{{35,}}|GOCSPX-{_KEY}{{24,}}|ya29\.{_KEY}{{40,}}"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{15,}"),
    ("webhook", ("hooks.slack",), r"hooks\.slack\.com/services/(?P<secret>T[A-Z0-9]{6,12}/B[A-Za-z0-9/]{20,})"),
    ("webhook", ("/api/webhooks/",), rf"discord(?:app)?\.com/api/webhooks/\d{{1,20}}/(?P<secret>{_KEY}{{40,}})"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), rf"(?:[sr]k_(?:live|test)|whsec)_{_ALNUM}{{20,}}"),
    ("npm token", ("npm_",), rf"npm_{_ALNUM}{{36,}}"),
    ("PyPI token", ("pypi-age",), rf"pypi-AgE{_KEY}{{40,}}"),
    ("API key", ("hf_", "gsk_", "xai-", "lin_api_", "ntn_"), rf"(?:hf_|gsk_|xai-|lin_api_|ntn_){_ALNUM}{{30,}}"),
    ("API key", ("_v1_", "shpat_", "sbp_"), r"(?:do[por]_v1|shpat|sbp)_[a-f0-9]{32,}"),
    ("API key", ("dckr_pat_", "hvs.", "atatt3"), rf"(?:dckr_pat_|hvs\.|ATATT3){_RANDOM}[A-Za-z0-9_=-]{{24,}}"),
    ("SendGrid key", ("sg.",), rf"SG\.{_KEY}{{22}}\.{_KEY}{{43}}"),
    ("Telegram token", (":aa",), rf"\d{{8,10}}:AA{_KEY}{{33}}"),
    ("Azure key", ("accountkey=",), r"AccountKey=(?P<secret>[A-Za-z0-9+/]{60,}=*)"),
    ("private key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    ("JWT", ("eyj",), rf"(?<!-)eyJ{_KEY}{{8,}}+\.eyJ{_KEY}{{8,}}+\.{_KEY}{{16,}}"),
    (
        "token",
        ("authorization",),
        r"(?i:authorization[\"']?: ?[\"']?(?:bearer|basic|token)) "
        r"(?=\S{0,60}?(?:\d|[a-z][A-Z]))(?P<secret>[A-Za-z0-9._~+/-]{16,}=*)",
    ),
)
_HINTS = [(hint.encode(), index) for index, (_, hints, _) in enumerate(_SHAPES) for hint in hints]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # ASCII edges, so that a key right after Chinese text, an underscore or an escaped newline is still found.
    edge = "" if pattern.startswith(("://", "-----")) else r"(?:(?<![A-Za-z0-9])|(?<=\\n))"
    return re.compile(f"{edge}(?:{pattern})")


def _hints_in(text: str, hints: list[tuple[bytes, int]]) -> list[tuple[bytes, int]]:
    lowered = text.encode(errors="replace").lower()
    return [hint for hint in hints if hint[0] in lowered]


def redact(text: str, found: list[str] | None = None) -> str:
    """The text with a marker in place of each secret. The secrets' kinds are appended to `found`."""
    return _redact(text, _HINTS, [] if found is None else found)


def _redact(text: str, hints: list[tuple[bytes, int]], found: list[str]) -> str:
    for index in sorted({index for _, index in _hints_in(text, hints)}):
        kind, _, pattern = _SHAPES[index]
        text = _compiled(pattern).sub(partial(_marked, kind, found), text)
    return text


def _marked(kind: str, found: list[str], match: re.Match[str]) -> str:
    found.append(kind)
    start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
    return f"{match.string[match.start() : start]}[REDACTED {kind}]{match.string[end : match.end()]}"


def _labelled_texts(value: Any) -> list[str]:
    """A JSON value's strings. One under a key comes with it: `"Authorization"` is what marks its value as secret."""
    texts, left = [], [value]
    for item in left:  # grows as it is read
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, list):
            left += item
        elif isinstance(item, dict):
            left += [f"{key}: {each}" if isinstance(each, str) else [key, each] for key, each in item.items()]
    return texts


def secrets_in(value: Any) -> list[str]:
    """The kinds of secret that a text or a JSON value holds."""
    found: list[str] = []
    texts = _labelled_texts(value)
    # One look at all of them rules out most shapes, and a pattern then reads only the texts that have its hint.
    if hints := _hints_in("\n".join(texts), _HINTS):
        for text in texts:
            _redact(text, hints, found)
    return found


def _redact_value(value: Any, label: str = "") -> Any:
    if isinstance(value, dict):
        return {redact(key): _redact_value(each, f"{redact(key)}: ") for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_redact_value, value))
    return redact(label + redact(value)).removeprefix(label) if isinstance(value, str) else value


def redact_state(state: State) -> State:
    return from_json(_redact_value(state)) if secrets_in(state) else state
