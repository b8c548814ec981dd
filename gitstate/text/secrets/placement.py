"""Where the value that belongs to a label stands, in configuration, code, Markdown and prose."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from gitstate.text.secrets.values import matched, pattern


class Style(Enum):
    SETTING = auto()  # `NAME=value`, `--name=value`, `Name=value;`: certainly a literal
    ASSIGNED = auto()  # `name: value`, `name = value`: without quotes it may be a variable, a type or prose
    IN_PROSE = auto()  # "the password for staging is value"
    NEARBY = auto()  # in the same sentence or statement, in a form that is not known here
    AFTER_A_USER = auto()  # `admin:value`, `admin / value`


class Value(NamedTuple):
    start: int
    text: str
    style: Style
    is_quoted: bool = False


_LONGEST_QUOTED = 4000
_JUDGED_LENGTH = 200  # of a value without quotes
_CLOSING_QUOTES = {"“": "”", "‘": "’", "「": "」", "«": "»"}
_OPENING_QUOTE = r"""(?:\[\]byte\(|[@bfruLN](?=["'])|"(?=\\")|'(?="\w))?(\\{0,3}["'`]|[“‘「«])"""
# Without quotes a value ends at a space, and at what starts the next field of a query or a connection string.
_UNQUOTED = r"""(?:(?![;&,][A-Za-z_][\w .-]{0,30}=|</|\\[nr"']|\*\*(?:\s|$)|\|\s)[!#-&(-_a-~])"""

# What closes a label: quotes, brackets, Markdown's emphasis, a remark such as "(staging)".
_LABEL_END = r"""(?:\\{0,3}["'`]|[*_\])]){0,4}(?: \([^()\n]{1,30}\)[*_]{0,2})?"""
_TYPE = r"(?: ?: ?[&\w.\[\]<>?]{2,30}(?= =)| string(?= =)|\[\])?"
_SIGN = (
    r"[ \t]{0,30}(?::=|:-|=>|<-|->|\?=|={1,3}|:(?![:?])|："
    r"|(?<= )\|(?= [^|\n]{1,200}\|)|—|–|→| -(?= ))[*_]{0,2}[ \t]{0,30}"
)
_NEXT_LINE = r"(?:[|>][+-]?)?(?:\r?\n[ \t>]{0,30}(?:```\w{0,12}|- |1\. )?){1,3}"
# The value can be another field of the same record, or the default of a variable.
_VALUE_FIELD = r"""["']?(?:[Vv]alue|default)["']? ?[:=] {0,9}"""
_JOINS = "|".join(
    (
        rf"{_LABEL_END}{_TYPE}{_SIGN}(?:\{{\s{{0,30}}{_VALUE_FIELD}|\[\s{{0,9}}(?=[\"'])|{_NEXT_LINE})?",
        rf"""["']?,?\s{{1,30}}(?:\{{\s{{0,9}}(?:[^{{}}\n]{{1,80}}\n\s{{0,9}}){{0,3}}?)?{_VALUE_FIELD}""",
        r"""["']?(?: \w{1,20}="[^"\n]{0,80}"){0,2}>(?:<!\[CDATA\[)?""",  # an XML element
        r"</\w{1,9}>\s{0,30}<(?:value|string)>",
        r"""(?:["']\)\.\w{1,12}\(|["']?[)\]]? ?(?:\|\||\?\?|\?:|or) |\()(?=[@b]?["'])""",  # a call, a fallback
        r"""["']?(?: --?[\w-]{1,20}(?: \w{1,20})?){0,2} (?:--(?:body|value|secret-string)|-b)[ =]""",
    )
)
_NEXT_IN_A_LIST = r"""["'],\s{0,30}(?=["'])|\n {0,30}(?:-|\d\d?\.) """
_PHRASE = r"[a-z]+(?: [a-z]+){2,23}$|(?:[A-Za-z0-9]{4} ){3,7}[A-Za-z0-9]{4}\b"
_SCHEME = r"(?i:(?:bearer|basic|token|bot|api-?key|ssws|key|splunk|oauth) +|base64:|pass:)(?=\S)"
_USER = r"""[`"']?[\w.@+\\-]{2,60}+[`"']?(?: / |:|/)(?!/)"""

# A label in prose must be what the sentence is about, which "token" in "the token refresh fix" is not.
_IS_THE_SUBJECT = (
    r"""[`"'*_]{0,3}(?:\s?[^\w\s]|\s{0,3}$|\s(?:is|was|are|for|from|of|on|to|in|at|as|with|that|we|i|has|will|now|set"""
    r"|used|\w+ed|ist|für|lautet|\S{0,20}[^\sa-z])\b|\s\S{8})"
)
_PROSE_REACH = 90
_MOST_LEADS = 5
_REST_OF_A_SENTENCE = rf"(?:[^\n.\0]|\.(?!\s)){{0,{_PROSE_REACH}}}(?:\n\n?(?:```\w{{0,12}}\n)?[ >-]{{0,9}})?"
_LEADS_TO_A_VALUE = (
    r"(?:\b(?:is|was|are|be|to|from|now|currently|still|as|with|use|using|ist|lautet|est|es)\b"
    r"|[:=：—–→é是为為はが는은]|(?<=secret),|(?<=key),|(?<=token),|(?<=password),|->| -)"
    r"[ *_(]{0,4}(?:\n{1,2}(?:```\w{0,12}\n)?[ >-]{0,9})?|\n\n?```\w{0,12}\n"
)
_NAMES_AN_ID = (
    r"(?i)\b(?:k?ids?|commits?|sha\d*|hash|digest|checksum|fingerprint|address|version|revision|branch|uuid|named?"
    r"|public|merged|fixed|pr|tag|etag|trace)\b[\W_]{0,4}(?:\w{2,3}\W{1,3})?\Z|\buser(?:name)?\W{1,4}\Z"
)


def _value_at(text: str, start: int, style: Style) -> Value | None:
    if quote := pattern(_OPENING_QUOTE).match(text, start):
        start = quote.end()
        end = text.find(_CLOSING_QUOTES.get(quote[1], quote[1]), start, start + _LONGEST_QUOTED)
        if end >= 0 and "\n" not in text[start:end]:
            if scheme := pattern(_SCHEME).match(text, start, end):
                start = scheme.end()
            # Markdown puts names in backticks as often as values.
            return Value(start, text[start:end], style, is_quoted=quote[1] != "`")
    if scheme := pattern(_SCHEME).match(text, start):
        start = scheme.end()
    found = pattern(f"{_UNQUOTED}{{1,{_JUDGED_LENGTH}}}").match(text, start)
    return Value(start, _trimmed(found[0]), style) if found else None


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence or the code around it."""
    value = value.rstrip(".,;:").removesuffix("]]>").removesuffix("/>")
    for opening, closing in ("()", "[]", "{}"):
        if value.endswith(closing) and opening not in value:
            value = value.rstrip(closing).rstrip(".,;:")
    return value


def _is_a_setting(text: str, start: int, end: int) -> bool:
    name = text[start:end]
    if name.startswith("--"):
        return text.startswith("=", end)
    if text.endswith("${", 0, start):
        return True
    if not text.startswith("=", end) or text.startswith(("==", "=>", "= "), end):
        return name.isupper() and "_" in name and bool(pattern(r""": ["']?\S+$""").match(text, end, end + 200))
    is_among_settings = pattern(r"=[^\s,()]{1,200}(?:;|&\w| \w+=|$)").match(text, end)
    return name.isupper() or bool(is_among_settings and not text[max(0, start - 2) : start].isspace())


def _assigned(text: str, start: int, end: int) -> Iterator[Value]:
    """The value that follows a label directly, and any more in the same list."""
    join = pattern(_JOINS).match(text, end)
    is_an_argument = text.endswith(("('", '("', "( '", '( "'), 0, start) or text.startswith("--", start)
    if is_an_argument:  # the value may be the next one
        join = join or pattern(r"""["'], ?(?=["'])""").match(text, end)
    if join:
        style = Style.SETTING if _is_a_setting(text, start, end) else Style.ASSIGNED
        if "\n" in join[0] and join[0].lstrip().startswith("="):
            return  # a variable that is left empty
        if join[0].strip() == "|" and "|" not in text[max(0, start - 300) : start].rpartition("\n")[2]:
            return  # a pipe, not a table
        value = _value_at(text, join.end(), style)
        while value:
            yield value
            is_in_list = join[0].rstrip().endswith(("[", "-", "1.")) and not join[0].endswith("<- ")
            more = pattern(_NEXT_IN_A_LIST).match(text, end_of(text, value)) if is_in_list else None
            value = _value_at(text, more.end(), style) if more else None
        if phrase := pattern(_PHRASE).match(text, join.end()):
            yield Value(join.end(), phrase[0], Style.ASSIGNED)
    elif space := pattern(r"""["']?[ \t]{1,30}(?:[05789] )?""").match(text, end):
        name = text[start:end]
        is_a_directive = name.isupper() or space[0].strip().isdecimal() or pattern("^-|_|[a-z][A-Z]").search(name)
        if value := _value_at(text, space.end(), Style.ASSIGNED if is_a_directive else Style.IN_PROSE):
            yield value


def end_of(text: str, value: Value) -> int:
    if len(value.text) < _JUDGED_LENGTH - 10 or value.is_quoted:
        return value.start + len(value.text)
    return value.start + max(len(value.text), len(_trimmed(matched(f"{_UNQUOTED}++", text, value.start))))


def _in_prose(text: str, end: int, *, is_a_name: bool) -> Iterator[Value]:
    if is_a_name and not pattern(_IS_THE_SUBJECT).match(text, end):
        return
    sentence = matched(_REST_OF_A_SENTENCE, text, end)
    for lead in islice(pattern(_LEADS_TO_A_VALUE).finditer(text, end, end + len(sentence)), _MOST_LEADS):
        if not pattern(_NAMES_AN_ID).search(text, end, lead.end()):
            if value := _value_at(text, lead.end(), Style.IN_PROSE):
                yield value
            yield from _after_a_user(text, lead.end())
    if not is_a_name and (value := _value_at(text, end + text.startswith(" ", end), Style.IN_PROSE)):
        yield value


def _after_a_user(text: str, start: int) -> Iterator[Value]:
    user = pattern(_USER).match(text, start)
    if user and (value := _value_at(text, user.end(), Style.AFTER_A_USER)):
        yield value


def _before(text: str, start: int) -> Iterator[Value]:
    """As in "use value as the password"."""
    reach = max(0, start - 30)
    if link := pattern(r""" (?:as|is) (?:the|our|my|a|an|its|their) (?:[\w-]+ ){0,2}\Z""").search(text, reach, start):
        line_start = max(0, link.start() - 200)
        word_start = line_start + max(map(text[line_start : link.start()].rfind, " \n")) + 1
        is_an_id = pattern(_NAMES_AN_ID).search(text, line_start, word_start)
        if not is_an_id and (value := _value_at(text, word_start, Style.IN_PROSE)):
            yield value


def _nearby(text: str, start: int, end: int) -> Iterator[Value]:
    """The long words around a label, except those that have a name of their own or are part of an address."""
    first = max(start - _PROSE_REACH, text.rfind("\n", max(0, start - _PROSE_REACH), start) + 1)
    last = end + len(matched(rf"[^\n\0]{{0,{_PROSE_REACH}}}(?:\n[^\n\0]{{0,30}})?", text, end))
    for word in pattern(r"""(?<![^\s"'`(,>])(?=\S{0,11}[A-Z])[\w+/=~!#%*^@.-]{12}""").finditer(text, first, last + 12):
        before = text[max(0, word.start() - 30) : word.start()]
        has_a_name = pattern(r"""\w["'`*]{0,2} ?[:=][ "'`*]{0,4}\Z|base64,\Z|ssh-\w+ \Z|nistp\d+ \Z""").search(before)
        is_the_label = word.start() <= start and " " not in text[word.start() : start]
        if has_a_name or is_the_label or pattern(_NAMES_AN_ID).search(before):
            continue
        if value := _value_at(text, word.start(), Style.NEARBY):
            yield value


def _in_column(text: str, start: int, end: int) -> Iterator[Value]:
    """The cells below a label in the head of a Markdown table."""
    head = pattern(r"[*`]{0,2} {0,30}\|[^\n]{0,300}\n[|: -]{5,400}\n").match(text, end)
    if not head:
        return
    column = text[max(0, start - 300) : start].rpartition("\n")[2].count("|")
    position = head.end()
    while row := pattern(rf"((?:[^|\n]*\|){{{column}}} *)[^\n]*\n?").match(text, position):
        if not column or pattern(r"[^\n]*\n[|: -]{5}").match(text, position):
            return
        if value := _value_at(text, row.end(1), Style.ASSIGNED):
            yield value
        position = row.end()


def values_for(text: str, start: int, end: int, *, is_a_name: bool) -> Iterator[Value]:
    """The candidates for the label from `start` to `end`, which is an English name or else a phrase."""
    if pattern(r"(?:\barn:\S*|://[^\s/;?&,]*)\Z").search(text, max(0, start - 100), start):
        return  # a part of an address
    if text.endswith("::", 0, start) and text.startswith('"', end):
        return  # the name of a type, as "AWS::AppSync::ApiKey"
    is_a_verb_too = text[start:end] in ("pass", "Pass", "pin", "Pin")
    if is_a_verb_too and not pattern(r"""["'*]{0,2} ?[:=>]""").match(text, end):
        return
    for value in _assigned(text, start, end):
        yield from _after_a_user(text, value.start)
        yield value
    if not is_a_verb_too and not text.startswith("=", end):
        yield from _in_prose(text, end, is_a_name=is_a_name)
    yield from _before(text, start)
    yield from _in_column(text, start, end)
    yield from _nearby(text, start, end)
