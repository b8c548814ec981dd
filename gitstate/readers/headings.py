"""What a heading says about the text under it.

A heading counts only if all of it is understood: "Rejected decisions" holds no decisions. What is under any other
heading becomes a fact that starts with the heading, which is never wrong.
"""

import re
import unicodedata
from typing import NamedTuple

from gitstate.readers.entries import Role


class Meaning(NamedTuple):
    role: Role
    # Whether its items need the heading to be understood: "Don't" over "Mock the database".
    is_needed: bool = False


# Words that may stand before any of the names below.
_QUALIFIERS = (
    "the|our|my|key|important|main|major|critical|current|active|recent|immediate|other|known|open|remaining|"
    "outstanding|suggested|recommended|technical|design|architecture|architectural|project|coding|code|user|hard|"
    "standing|ground|working|work|development|session|priority|"
    "現在|既知|重要|主要|主|技術的?|設計上?|最近|残り|作業|開発|アクティブ|の|な|"
    "현재|알려진|중요한|주요|기술적?|설계|최근|남은|작업|개발|"
    "当前|當前|已知|关键|技术|设计|工作|开发|的"
)
_NAMES = {
    Meaning(Role.FOCUS): (
        "focus|current (?:task|work|goal|objective)|(?:what (?:i|we) (?:am|are|was|were) )?working on|"
        "フォーカス|焦点|重点|現在の(?:作業|タスク)|포커스|초점|현재 (?:작업|집중 사항)|当前任务"
    ),
    Meaning(Role.SUMMARY): (
        "summary|tl;?dr|(?:current|project) (?:status|state)(?: summary)?|where (?:things stand|we are|we left off)|"
        "要約|まとめ|現状|現在の(?:状況|状態|ステータス)|요약|현황|현재 (?:상태|상황)|总结|摘要|当前状态"
    ),
    Meaning(Role.ACTION): (
        "next(?: (?:steps?|actions?|tasks?|up|session))?|up next|to[ -]?dos?(?: list)?|action items?|in progress|"
        "(?:current|open|remaining|pending) tasks|"
        "(?:required|pending) actions|remaining(?: work)?|what(?:'s| is) (?:next|left(?: to \\w+)?)|"
        "次の(?:ステップ|作業|タスク|アクション)|次にやること|やること|残タスク|残作業|今後の(?:予定|作業|タスク)|"
        "다음 (?:단계|작업|할 ?일)|할 ?일|해야 할 일|남은 작업|下一步(?:计划|工作)?|待办(?:事项)?|后续步骤"
    ),
    Meaning(Role.BACKLOG): (
        "backlog|someday|later|nice to have|future (?:work|enhancements|improvements|ideas)|バックログ|백로그"
    ),
    Meaning(Role.DECISION): (
        "decisions?(?: (?:log|made|taken))?|決定(?:事項)?|意思決定|결정(?: ?사항)?|의사 ?결정|决策|决定"
    ),
    Meaning(Role.RULE): (
        "rules?|constraints?|conventions?|guidelines|preferences|invariants|"
        "(?:ai向け)?注意事項|ルール|規約|規則|制約(?:事項|条件)?|규칙|제약(?: ?(?:사항|조건))?|规则|约束|约定"
    ),
    Meaning(Role.RULE, is_needed=True): (
        "always|never|do not(?: do)?|don'?ts?|(?:things to |what to )?avoid|what not to do|dead ends|"
        "what (?:(?:i|we) tried that )?(?:didn't|did not|doesn't|does not) work|failed (?:approaches|attempts)|"
        "禁止事項|やってはいけないこと|금지 ?사항|하지 말 것|(?:시도했지만 )?실패한 (?:것|시도|접근)|禁止事项"
    ),
    Meaning(Role.ISSUE): (
        "issues?|bugs?|blockers?|(?:open|known|current) problems?|open questions?|"
        "問題点?|課題|不具合|バグ|未解決の(?:問題|課題)|이슈|문제점?|버그|미해결 (?:문제|이슈)|问题|待解决问题"
    ),
    Meaning(Role.FACT): "fix|solution|workaround|notes?|references?",
    Meaning(Role.DONE): (
        "done|completed?(?: (?:tasks|work))?|finished|resolved(?: issues)?|fixed|"
        "完了(?:済み|したタスク|した作業)?|解決済み|완료(?:된 작업)?|해결됨|已完成|已解决"
    ),
}
_PATTERNS = {meaning: re.compile(f"(?:(?:{_QUALIFIERS}) ?){{0,5}}(?:{names})") for meaning, names in _NAMES.items()}

_NUMBERING = re.compile(r"^[\W_]*(?:(?:\d+|[ivx]+)(?:\.\d+)*[.):、]? +|\d+[.)、])?[\W_]*")
_CONJUNCTION = re.compile(r" (?:and|및) |[&/・]|と|与|和")
_REMARK = re.compile(r" [-–—] |[(,:：]")
_ABOUT_ORDER = re.compile(
    r"\W*(?:(?:in|by) )?(?:priority|order|priority order|order of priority|ordered|prioritized)\W*"
)
_FINISHED = re.compile(
    r"^~~.*~~$|✅|\[x\]|"
    r"[(\[:–—-] ?(?:done|completed?|resolved|fixed|完了|解決済み|완료|已完成)\W*$"
)
_OUTDATED = re.compile(
    r"\b(?:rejected|alternatives|obsolete|outdated|superseded|deprecated|cancell?ed|abandoned|archived?|"
    r"(?:previous|earlier|old|past) (?:sessions?|plans?|work|notes|decisions|hand-?offs?))\b|"
    r"却下|廃止|不採用|過去の|폐기|취소|기각|이전 세션|已废弃|已取消"
)
_LONGEST = 200


def is_finished(heading: str) -> bool:
    """Such as `Step 1: the dashboard (done)`."""
    return bool(_FINISHED.search(unicodedata.normalize("NFKC", heading[-_LONGEST:]).lower()))


def is_outdated(heading: str) -> bool:
    """Whether all under it is history, whatever its own subheadings say."""
    return bool(_OUTDATED.search(heading[:_LONGEST].lower()))


def meaning_of(heading: str) -> Meaning | None:
    """Of "3. **Key decisions** and trade-offs", the part that counts is "key decisions"."""
    if len(heading) > _LONGEST:
        return None
    plain = _NUMBERING.sub("", unicodedata.normalize("NFKC", heading).lower().replace("’", "'"))
    title, *remarks = _REMARK.split(plain, maxsplit=1)
    for part in (title, *_CONJUNCTION.split(title)):
        name = re.sub(r"^\W+|\W+$", "", " ".join(part.split()))
        for meaning, pattern in _PATTERNS.items():
            if pattern.fullmatch(name):
                says_more = any(re.search(r"\w", each) and not _ABOUT_ORDER.fullmatch(each) for each in remarks)
                return meaning._replace(is_needed=True) if says_more else meaning
    return None
