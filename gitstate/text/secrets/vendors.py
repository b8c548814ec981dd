"""Tokens that start with their vendor's prefix. The prefixes include those that gitleaks 8 lists."""

from collections.abc import Iterator
from functools import cache

from gitstate.text.secrets.values import Secret, is_random, pattern

# What follows a prefix.
_ALNUM = r"[A-Za-z0-9]+"
_HEX = r"[A-Fa-f0-9]+(?![A-Za-z0-9])(?:-\d(?!\w))?"
_CAPITALS = r"[A-Z0-9]+(?![a-z])"
_URL_SAFE = r"[\w-]+=*"
_DOTTED = r"[\w=-]+(?:\.[\w=-]{2,})*"
_BASE64 = r"[\w+/=%-]+"

# kind, what follows, its least length, prefixes
_VENDORS = (
    ("API key", _URL_SAFE, 20, "sk-"),
    ("GitHub token", _ALNUM, 30, "ghp_ gho_ ghu_ ghs_ ghr_"),
    ("GitHub token", _URL_SAFE, 40, "github_pat_"),
    (
        "GitLab token",
        _DOTTED,
        20,
        "glpat- gldt- glrt- glcbt- glffct- glft- glimt- glagent- gloas- glptt- glsoat- glwt- GR1348941",
    ),
    ("AWS key", _CAPITALS, 16, "AKIA ASIA ABIA ACCA A3T"),
    ("AWS key", _BASE64, 28, "bedrock-api-key-"),
    ("AWS key", _BASE64, 60, "ABSK IQoJb3JpZ2lu FwoGZXIvYXdz"),
    ("Google key", _URL_SAFE, 24, "AIza GOCSPX-"),
    ("Google key", _DOTTED, 40, "ya29. 1//0"),
    ("Slack token", _BASE64, 16, "xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- xapp- xwfp-"),
    ("Stripe key", _ALNUM, 10, "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_"),
    ("Stripe key", _BASE64, 20, "whsec_"),
    ("npm token", _ALNUM, 36, "npm_"),
    ("PyPI token", _URL_SAFE, 40, "pypi-AgE"),
    ("SendGrid key", _DOTTED, 60, "SG."),
    ("private key", _CAPITALS, 58, "AGE-SECRET-KEY-1"),
    ("private key", _BASE64, 60, "b3BlbnNzaC1rZXktdjE"),
    ("JWT", _BASE64, 40, "ZXlK"),
    ("API key", _ALNUM, 16, "sm_aat_ sm_pat_ sm_sat_ LTAI NRJS-"),
    ("API key", _CAPITALS, 26, "API- NRAK-"),
    (
        "API key",
        _ALNUM,
        30,
        "hf_ api_org_ gsk_ xai- lin_api_ lin_oauth_ ntn_ secret_ pplx- pnu_ pnb_ ico- p8e- r8_ rnd_ nfp_ napi_ sk_ "
        "CLOJARS_ clojars_ rdme_ EZAK EZTK sbp_ sbp_v0_ sbp_oauth_ tvly- tvly-dev- fc- AKID dapi",
    ),
    ("API key", _ALNUM, 38, "4b1d oy2"),
    ("API key", _ALNUM, 59, "AKCp cmVmd"),
    ("API key", _ALNUM, 90, "EAA"),
    (
        "API key",
        _HEX,
        32,
        "dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ dapi pul- rubygems_ sntryu_ sntrya_ shippo_live_ "
        "shippo_test_ s-s4t2ud- s-s4t2af- squ_ sqp_ sqa_ SK key- bkua_",
    ),
    ("API key", _URL_SAFE, 12, "FLWSECK_TEST- FLWSECK- FLWPUBK_TEST-"),
    (
        "API key",
        _URL_SAFE,
        22,
        "dckr_pat_ dckr_oat_ sb_secret_ sq0atp- sq0csp- NRII- tskey- figd_ nvapi- lsv2_ pcsk_ CCIPAT_ CFPAT- "
        "access-sandbox- access-development- access-production- pat-na1- pat-eu1-",
    ),
    (
        "API key",
        _URL_SAFE,
        40,
        "duffel_live_ duffel_test_ fo1_ fio-u- glsa_ HRKU- sha256~ PMAK- tk-us- xkeysib- xsmtpsib- sgp_ dnkey-",
    ),
    ("API key", _URL_SAFE, 60, "EAAA v1.0-"),
    ("API key", _BASE64, 32, "glc_ ops_eyJ sntrys_ eyJrIjoi fm1a_ fm1r_ fm2_ ATATT3 ATCTT3 ATBB"),
    ("API key", _DOTTED, 24, "hvs. hvb. hvr. pscale_tkn_ pscale_oauth_ pscale_pw_ sk.eyJ"),
    ("API key", _DOTTED, 40, "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit. dt0c01. tfp_"),
    ("API key", _DOTTED, 66, "pat. sat. sl."),
    ("API key", r"[A-Za-z0-9]{14}\.[a-f0-9]{64}", 79, "pat"),
    ("API key", r"[\w-]{30,}", 30, "AQVN YCM"),
    ("API key", r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}", 35, "A3-"),
    (
        "API key",
        r"[A-Za-z0-9]{5,30}\.[A-Za-z0-9]{4,6}\.acc[_-][\w-]{10,32}\.[\w+/=-]+",
        50,
        "sc_ ext_ scauth_ authress_",
    ),
    ("API key", r"[A-Za-z0-9%]{80,}", 80, "AAAAAAAAAAAAAAAAAAAAAA"),
)
_ALSO_START_NAMES = ("sk-", "sk_", "secret_", "fc-", "pat.", "sat.", "sl.", "SG.", "hf_", "npm_", "lsv2_", "v1.0-")

# The first two characters of each word that is long enough. Only ASCII counts as part of a word, so that a token
# right after Chinese text or an escaped newline is found.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\n))(?=[\w.+/=~%-]{18})(?=([A-Za-z0-9].))"


@cache
def _by_first_characters() -> dict[str, list[tuple[str, str, str, int]]]:
    table: dict[str, list[tuple[str, str, str, int]]] = {}
    for kind, tail, least, prefixes in _VENDORS:
        for prefix in prefixes.split():
            table.setdefault(prefix[:2], []).append((prefix, kind, tail, least))
    return table


def _is_inside_encoded_data(text: str, start: int) -> bool:
    """A long stretch of Base64 holds every short prefix somewhere, after a `/` or a `+`."""
    return start > 24 and text[start - 1] in "+/" and bool(pattern("[A-Za-z0-9+/]{24}").match(text, start - 25))


def _is_a_token(prefix: str, tail: str) -> bool:
    """A name such as `sk-learn-pipeline` can start like a token. After other prefixes only plain words are spared."""
    if prefix in _ALSO_START_NAMES:
        return is_random(tail) or is_random(tail[-16:], 16)
    return is_random(tail, odd_share=0.15)


def vendor_secrets(text: str) -> Iterator[Secret]:
    table = _by_first_characters()
    read_up_to: dict[str, int] = {}  # by prefix, so that a run of one prefix is read once
    for word in pattern(_WORD_START).finditer(text):
        start = word.start()
        for prefix, kind, tail, least in table.get(word[1], ()):
            if not text.startswith(prefix, start) or start < read_up_to.get(prefix, 0):
                continue
            if prefix.isalnum() and _is_inside_encoded_data(text, start):
                continue
            if rest := pattern(tail).match(text, start + len(prefix)):
                read_up_to[prefix] = rest.end() - 200
                if len(rest[0]) >= least and _is_a_token(prefix, rest[0]):
                    read_up_to[prefix] = rest.end()
                    yield Secret(start, rest.end(), kind)
