"""What is worth keeping of a session's last reply, and of the summary that a compaction writes."""

import re

from gitstate.text.terms import STOP_WORDS, pattern, split_words

# Claude Code asks for nine numbered sections. The next thread needs these four most, in this order.
_NEEDED = ("next step", "current work", "pending tasks", "errors")
_OTHERS = ("problem solving", "primary request", "key technical concepts", "files and code")
_PROMPTS = "user messages"
_HEADING = (
    r"(?im)^ {0,3}(?:#+ *|\*\*|\d+\. *){0,3}(?:optional |all )?"
    rf"({'|'.join((*_NEEDED, *_OTHERS, _PROMPTS))})(?:s| and \w+| sections)?(?: \([^)\n]*\))?(?:\**:|\** *$)"
)
_SHORTEST_SECTION = 80

_PLEASANT = (
    r"(?i)\b(?:you.re (?:very |most )?welcome|glad|happy (?:to|coding)|my pleasure|no (?:problem|worries)|any ?time"
    r"|let me know|feel free|anything else|good luck|thanks?|goodbye|bye|take care|see you|have a (?:great|good|nice)"
    r"|sounds good|got it|will do|de nada|de rien|avec plaisir|gerne?|пожалуйста)\b"
    r"|^\W*(?:ok(?:ay)?|sure|great|done|of course|understood)?\W*$"
    r"|不客气|不用谢|随时|很高兴|どういたしまして|천만에"
)
# What a pleasantry may say beside its phrase, and beside the commonest words.
_POLITE_WORDS = frozenset(
    """help helped helps helpful need needs anything else other more further questions question just ask reach out up
    comes works worked working great good day all set again very much too later here ll m re s ok okay sure done course
    understood""".split()  # noqa: SIM905
)
_LONGEST_PLEASANTRY = 400


def is_a_pleasantry(reply: str) -> bool:
    """Whether each of its sentences is polite, and says nothing else."""
    if len(reply) > _LONGEST_PLEASANTRY:
        return False
    sentences = re.split(r"(?<=[.!?:;])\s+|[\n。！？]", reply)
    rest = set(split_words(pattern(_PLEASANT).sub(" ", reply))) - STOP_WORDS - _POLITE_WORDS
    return not rest and all(map(pattern(_PLEASANT).search, sentences))


def without_its_middle(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]} […] {text[-length // 2 :]}"


def _headings(summary: str) -> list[re.Match[str]]:
    """A quoted message may hold a numbered list of its own, so the numbers must rise."""
    found, last = [], 0
    for heading in pattern(_HEADING).finditer(summary):
        number = int(digits[0][:3]) if (digits := re.findall(r"\d+", heading[0])) else 0
        if number > last or not last:
            found.append(heading)
            last = number
    return found


def trimmed_summary(summary: str, length: int) -> str:
    """The sections that are needed most come first, and share the room. The user's own messages are left out."""
    sections: dict[str, str] = {}
    headings = _headings(summary)
    for heading, end in zip(headings, [*(each.start() for each in headings[1:]), len(summary)], strict=False):
        title = heading[1].lower()
        sections[title] = f"{sections.get(title, '')}\n{summary[heading.start() : end].strip()}".strip()
    if not sections:
        return without_its_middle(summary, length)
    sections[""] = summary[: headings[0].start()].strip()
    needed = sorted((title for title in _NEEDED if title in sections), key=lambda title: len(sections[title]))
    kept: dict[str, str] = {}
    for done, title in enumerate(needed):  # the shortest first, so that the others get what it does not use
        kept[title] = without_its_middle(sections[title], length // (len(needed) - done))
        length -= len(kept[title])
    for title in (*_OTHERS, ""):
        if sections.get(title) and length >= min(_SHORTEST_SECTION, len(sections[title])):
            kept[title] = without_its_middle(sections[title], length)
            length -= len(kept[title])
    return "\n".join(kept[title] for title in (*_NEEDED, *_OTHERS, "") if title in kept)
