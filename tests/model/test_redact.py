"""Redaction of generated keys in realistic settings, and of model-written prose. `-n 0 -s` shows the rates."""

import random
import string
from pathlib import Path

from gitstate.model.redact import redact

PROSE = Path(__file__).with_name("technical_prose.txt").read_text("utf-8").splitlines()
ALNUM = string.ascii_letters + string.digits
URL_SAFE, BASE64, HEX, UPPER = ALNUM + "-_", ALNUM + "+/", "0123456789abcdef", string.ascii_uppercase + "234567"
# Fixed text, then an alphabet and a length for each random part.
KEYS = [
    ["sk-ant-api03-", (URL_SAFE, 93), "AA"],
    ["sk-proj-", (URL_SAFE, 156)],
    ["sk-", (ALNUM, 48)],
    ["sk-", (HEX, 32)],
    ["sk-or-v1-", (HEX, 64)],
    ["ghp_", (ALNUM, 36)],
    ["github_pat_", (ALNUM, 22), "_", (ALNUM, 59)],
    ["glpat-", (URL_SAFE, 20)],
    ["AKIA", (UPPER, 16)],
    ["aws_secret_access_key = ", (BASE64, 40)],
    ["AIza", (URL_SAFE, 35)],
    ["xoxb-", (string.digits, 12), "-", (string.digits, 13), "-", (ALNUM, 24)],
    ["https://hooks.slack.com/services/T", (UPPER, 10), "/B", (UPPER, 10), "/", (ALNUM, 24)],
    ["sk_live_", (ALNUM, 99)],
    ["npm_", (ALNUM, 36)],
    ["pypi-AgEIcHlwaS5vcmc", (URL_SAFE, 150)],
    ["hf_", (string.ascii_letters, 34)],
    ["dop_v1_", (HEX, 64)],
    ["SG.", (URL_SAFE, 22), ".", (URL_SAFE, 43)],
    [(string.digits, 10), ":AA", (URL_SAFE, 33)],
    ["AccountKey=", (BASE64, 86), "=="],
    ["eyJhbGciOiJIUzI1NiJ9.eyJ", (URL_SAFE, 60), ".", (URL_SAFE, 43)],
    ["Authorization: Bearer ", (ALNUM, 40)],
    ["postgres://app:", (ALNUM + "!#@:", 14), "@db.example.com/app"],
    ["redis://:", (ALNUM, 20), "@localhost:6379"],
    [
        "-----BEGIN RSA PRIVATE KEY-----\n",
        (BASE64, 64),
        "\n",
        (BASE64, 64),
        "\n",
        (BASE64, 10),
        "=\n-----END RSA PRIVATE KEY-----",
    ],
    ["-----BEGIN PRIVATE KEY-----\\n", (BASE64, 64), "\\n", (BASE64, 64)],
]
SETTINGS = [
    "{}",
    "Use {} for now.",
    'export KEY="{}"',
    "密钥是{}，不要提交",
    "`{}`",
    '{{"key":"{}"}}',
    "a\n{}\nb",
    "KEY={}",
]


def test_no_generated_key_survives():
    chance, missed, total = random.Random(5), [], 0
    for recipe in KEYS:
        for setting in SETTINGS * 5:
            parts = [part if isinstance(part, str) else "".join(chance.choices(part[0], k=part[1])) for part in recipe]
            redacted = redact(setting.format("".join(parts)))
            assert redact(redacted) == redacted
            missed += [redacted] * any(
                part[-8:] in redacted for part, kind in zip(parts, recipe, strict=True) if part != kind
            )
            total += 1
    print(f"\n{len(missed)} of {total} keys, in {len(KEYS)} shapes, missed")
    assert not missed


def test_ordinary_prose_is_untouched():
    changed = [redact(line) for line in PROSE if redact(line) != line]
    print(f"\n{len(changed)} of {len(PROSE)} lines of prose changed")
    assert not changed
