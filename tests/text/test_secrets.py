"""Redaction of model-written notes, and of real code. `-n 0 -s` shows the rates."""

import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitstate.model.redact import holds_secrets, redact
from tests.text.secret_forms import filled_in, leaks, read_forms

PROSE = Path(__file__).with_name("technical_prose.txt").read_text("utf-8").splitlines()
VENDORS = """
sk-ant-api03-{urlsafe:93}AA sk-proj-{urlsafe:156} sk-{alnum:48} sk-{hex:32} sk-or-v1-{hex:64} ghp_{alnum:36}
github_pat_{alnum:22}_{alnum:59} glpat-{urlsafe:20} glcbt-64_{urlsafe:20} GR1348941{urlsafe:20} AKIA{upper:16}
ABSK{base64:128} bedrock-api-key-YmVkcm9jay5hbWF6b25hd3MuY29t{base64:200} AIza{urlsafe:35} dapi{hex:32}
xoxb-{digits:12}-{digits:13}-{alnum:24} xoxc-{digits:12}-{digits:13}-{digits:13}-{hex:64}
xapp-1-A{upper:10}-{digits:13}-{hex:64} sk_live_{alnum:99} npm_{alnum:36} pypi-AgEIcHlwaS5vcmc{urlsafe:150}
hf_{alnum:34} dop_v1_{hex:64} sntryu_{hex:64} sntrys_eyJpYXQiO{base64:120}_{base64:43} dp.pt.{alnum:43}
dp.st.prd.{alnum:43} sbp_{hex:40} sb_secret_{urlsafe:31} SG.{urlsafe:22}.{urlsafe:43} {digits:10}:AA{urlsafe:33}
eyJhbGciOiJIUzI1NiJ9.eyJ{urlsafe:60}.{urlsafe:43} A3-{upper:6}-{upper:11}-{upper:5}-{upper:5}-{upper:5}
ops_eyJ{base64:250} p8e-{alnum:32} pat{alnum:14}.{hex:64} LTAI{alnum:20} AKCp{alnum:69} cmVmd{alnum:59}
ATATT3{urlsafe:186} {alnum:3}8Q~{alnum:34} 4b1d{alnum:38} CLOJARS_{hex:60} v1.0-{hex:24}-{hex:146}
duffel_test_{urlsafe:43} dt0c01.{upper:24}.{upper:64} EZAK{alnum:54} EAAM{alnum:150} FLWSECK_TEST-{hex:32}-X
fo1_{urlsafe:43} fm2_{base64:120} fio-u-{urlsafe:64} eyJrIjoi{alnum:80} glc_{base64:60} glsa_{alnum:32}_{hex:8}
pat.{urlsafe:22}.{alnum:24}.{alnum:20} {alnum:14}.atlasv1.{urlsafe:67} HRKU-AA{urlsafe:58} ico-{alnum:32}
s-s4t2ud-{hex:64} lin_api_{alnum:40} {alnum:6}_{alnum:29}_mmk NRAK-{upper:27} ntn_{digits:11}{alnum:35} API-{upper:26}
sha256~{urlsafe:43} pplx-{alnum:48} pscale_tkn_{urlsafe:43} PMAK-{hex:24}-{hex:34} pnu_{alnum:36} pul-{hex:40}
rdme_{alnum:70} rubygems_{hex:48} tk-us-{urlsafe:48} xkeysib-{hex:64}-{alnum:16} sm_pat_{alnum:16}
shippo_live_{hex:40} shpss_{hex:32} sgp_{hex:16}_{hex:40} sq0atp-{urlsafe:22} EAAA{urlsafe:60} SK{hex:32} squ_{hex:40}
tfp_{urlsafe:59} hvb.{urlsafe:140} hvs.{urlsafe:95} AGE-SECRET-KEY-1{upper:58} AQVN{urlsafe:36} {hex:32}-us12
sc_{alnum:9}.{alnum:4}.acc_{alnum:12}.{base64:64}
""".split()  # noqa: SIM905
SURROUNDINGS = [
    "«%s»",
    "Use «%s» for now.",
    "是«%s»，不要提交",
    "`«%s»`",
    '{"a":"«%s»"}',
    "a\n«%s»\nb",
    "a\\n«%s»",
    "X=«%s»",
]
KEY_LINES = [
    "-----BEGIN RSA PRIVATE KEY-----",
    "«{base64:64}»",
    "«{base64:64}»",
    "«{base64:10}»==",
    "-----END RSA PRIVATE KEY-----",
]


def missed(forms, draws):
    chance = random.Random(5)
    return [left for form in forms for _ in range(draws) if (left := leaks(form, chance, redact))]


def test_no_vendors_token_survives():
    assert not missed([surrounding % token for token in VENDORS for surrounding in SURROUNDINGS], 2)


@pytest.mark.parametrize(
    "form",
    [
        "DB_PASSWORD=«{alnum:20}»",
        '"client_secret": "«{urlsafe:40}»"',
        "Server=db;Password=«{symbols:14}»;Encrypt=True",
        "curl -u admin:«{alnum:16}» https://example.com",
        "X-API-Key: «{hex:32}»",
        "The AWS secret is `«{base64:40}»`",
        "**AWS secret access key:** «{base64:40}»",
        'secret_key = "«{base64:40}»"',
        "postgres://app:«{alnum:9}/{alnum:9}»@db.example.com/app",
        "postgres://app:«%40{alnum:12}»@db.example.com/app",
        "postgres://app:«p@{alnum:8}#:{alnum:8}»@db.example.com/app",
        "redis://:«{alnum:20}»@localhost:6379",
        "https://«{hex:40}»@git.example.com/app.git",
        'headers["Authorization"] = "Bearer «{alnum:40}»"',
        "\n".join(f"> {line}" for line in KEY_LINES),
        "\n".join(f"{number:6}\t{line}" for number, line in enumerate(KEY_LINES, 98)),
        "\n".join(f"{number}→{line}" for number, line in enumerate(KEY_LINES)),
        " +\n".join(f'"{line}\\n"' for line in KEY_LINES),
        "\\n".join(KEY_LINES[:3]),
    ],
)
def test_a_label_or_a_place_marks_its_value(form):
    assert not missed([form], 20)


def test_only_the_value_goes():
    text = "Server=db;Password=Tr0ub4dor!x;Encrypt=True, and `--token=Zx9Qw8Er7Ty6Ui5Op4As`."
    assert redact(text) == "Server=db;Password=[REDACTED password];Encrypt=True, and `--token=[REDACTED token]`."


# The held-out forms may be counted, but not looked at, when changing the patterns.
@pytest.mark.parametrize(("name", "least"), [("tuning", 0.99), ("held_out", 0.95)])
def test_the_share_of_realistic_forms_that_is_caught(name, least):
    forms = read_forms(name)
    caught = 1 - len(missed(forms, 10)) / (len(forms) * 10)
    print(f"\n{name}: {caught:.1%} of {len(forms)} forms caught")
    assert caught >= least


def test_what_only_speaks_of_secrets_is_untouched():
    chance = random.Random(5)
    texts = [
        *PROSE,
        *(filled_in(form, chance)[0] for form in read_forms("harmless")),
        '{"url":"http://localhost:8080","user":"bob@example.com"}',
        f"docker://alpine:3.19@sha256:{chance.randbytes(32).hex()}",
        "sk-PROJ-142-fix-login-redirect",
        "password: required",
    ]
    assert [redact(text) for text in texts if redact(text) != text] == []


PIECES = st.sampled_from(
    [*("password", "API_KEY", "token", "the ", " is ", "=", ": ", '"', "'", "`", " ", "\n", "|", ";"),
     *("://a:", "@h", "-u "),
     *("Zx9Qw8Er7Ty6Ui5Op4As", "hunter22", "ghp_", "[REDACTED token]", "[PURGED]", "[", "]", "密码", "İ", "mysql -p")]
)  # fmt: skip
TEXTS = st.lists(PIECES, max_size=14).map("".join)


@settings(max_examples=1000)
@given(st.lists(TEXTS, max_size=3))
def test_what_has_been_redacted_holds_no_secret_alone_or_among_others(texts):
    redacted = list(map(redact, texts))
    assert list(map(redact, redacted)) == redacted
    assert holds_secrets(texts) or redacted == texts
