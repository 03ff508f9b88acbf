"""A closing review of a story: its themes, or why it works."""

import re

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.talk import ENOUGH, talk_in
from ctg_tasks.text import lexicon
from ctg_tasks.text.endings import is_finished

# The terms in which a text is discussed. A chapter may have one of the second kind as its title.
_CRITICISM = re.compile(
    r"\b(?:theme|thematic|symbol\w*|motif|metaphor|imagery|analysis|commentary|interpretation"
    r"|breakdown|explanation|rationale|literary|genre|pacing|protagonist|narrator|reader|irony"
    r"|foreshadow\w*|takeaway|discussion|continuation|word (?:choice|usage)|key element|represents"
    r"|stands for|explores|conveys|evokes|illustrates|(?:writing|writer's|craft|style) note"
    r"|(?:this|the) (?:short )?(?:story|piece|tale|narrative|poem)(?! of| \w+s$))s?\b"
)
_CRAFT = re.compile(
    r"\b(?:tone|mood|style|structure|plot|character|setting|conflict|resolution|twist|opening"
    r"|ending|summary|element|note|meaning|technique|reflection|sentence)s?\b"
)
_ON_THE_TEXT = re.compile(
    r"\bthis (?:story|piece|tale|poem|ending)|\b(?:behind|about|on) (?:the )?(?:story|ending|style)"
    r"|^(?:why|how|what makes) (?:this|it|the \w+) (?:works?|meets|fits|satisfies)$|meets the"
)
_REVIEWS = re.compile(
    r"(?:in )?(?:this|the) (?:\w+ )?(?:story|piece|tale|narrative|poem)(?:,| (?:\w+ly )?\w+s\b)"
)
# A story may go on as a summary of its plot.
_RETELLS = re.compile(r"\b(?:begin|start|open|continue|jump|move|shift|goe|resume|follow|unfold)s$")
_ASKS_FOR_ANALYSIS = re.compile(
    r"(?<![\"“'‘])\b(?:analy[sz]|critique|commentary|discuss|explain|summar)", re.I
)
_IN_THE_STORY = re.compile(r"\b(?:his|her|their|said|read|moral)\b")
_IN_THE_PAST = re.compile(r'^"|\b(?:was|were|had|said)\b')
_ASKS_FOR_A_STORY = re.compile(r"\b(?:story|tale|fiction|fable)\b", re.I)
_ASKS_FOR_OTHER_PROSE = re.compile(
    r"\b(?:essay|report|proposal|article|review|guide|advert|e-?mail|letter|post)s?\b", re.I
)
_LONGEST_REMARK = 300


def is_a_story(lines: list[Line], request: Request) -> bool:
    """A note or an analysis stands apart from a story. In other prose it is one more section."""
    if _ASKS_FOR_A_STORY.search(request.prompt):
        return True
    has_sections = any(line.is_heading or line.text.endswith(":") for line in lines[2:])
    if has_sections or _ASKS_FOR_OTHER_PROSE.search(request.prompt):
        return False
    body = [line for line in lines[:6] if is_finished(line.text)]
    told = [line.text[start:end] for line in body for start, end in line.sentences()[:6]]
    return bool(told) and sum(map(_is_in_the_past, told)) >= len(told) / 2


def _is_in_the_past(sentence: str) -> bool:
    words = sentence[:_LONGEST_REMARK].lower().replace(",", "").rstrip(".!?").split()[:8]
    is_present = not {"is", "are", "has", "have", "will", "can"}.isdisjoint(words)
    return sentence[0] == '"' or (not is_present and any(map(lexicon.is_past, words)))


def opens_a_review(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether the last lines discuss the text above them: its themes, or why it works."""
    line = lines[0]
    text = line.text[:_LONGEST_REMARK].lower()
    heading, colon, rest = text.partition(":")
    is_heading = (colon or line.is_heading or line.is_emphasised) and len(heading) < 50
    review = _REVIEWS.match(text) if line.opens_paragraph and not is_heading else None
    if not (review or (is_heading and not line.is_item)) or _IN_THE_STORY.search(heading):
        return False
    # An essay on a book speaks so all along, and a cast list stands above its play.
    if len(_CRITICISM.findall(above[0].text[:2000].lower())) > 1 or above[-1].text.endswith(":"):
        return False
    is_inside = not line.opens_paragraph and _is_a_term(above[-1].text)
    if is_inside or not any(is_finished(earlier.text) for earlier in above[-3:]):
        return False
    if _ASKS_FOR_ANALYSIS.search(request.prompt):
        return False
    first = text[review.end() :] if review else rest
    body = [first] * bool(first) + [below.text[:_LONGEST_REMARK].lower() for below in lines[1:]]
    if review:
        judges = all(_CRITICISM.search(part) and not _IN_THE_PAST.search(part) for part in body)
        return judges and not _RETELLS.search(review[0])
    if not is_a_story(above, request) and not _ON_THE_TEXT.search(text):
        return False
    weight = 3 if _ON_THE_TEXT.search(heading) else _weight(heading)
    is_a_list = len(lines) > 1 and all(
        below.is_item or (weight and _is_a_term(below.text)) for below in lines[1:]
    )
    is_vague = is_a_list and not rest and talk_in(heading, request).unusual <= 1
    if not (weight or is_vague) or (rest and not _is_a_term(text) and weight < 2):
        return False
    terms = max(map(_weight, body), default=0)
    is_told = not is_a_list and 2 * sum(bool(_IN_THE_PAST.search(part)) for part in body) >= len(
        body
    )
    is_set_out = is_a_list or bool(colon)
    evidence = weight + is_set_out + line.follows_rule + (terms if is_a_list or terms > 1 else 0)
    return evidence - 2 * is_told >= ENOUGH and (is_a_list or len(body) <= ENOUGH + terms)


def _is_a_term(text: str) -> bool:
    """Whether a line has a label such as "Setting:", and not a speaker's, as "Character B:"."""
    label, colon, _ = text[:50].lower().partition(": ")
    return bool(colon and _weight(label.rpartition(" ")[2]))


def _weight(text: str) -> int:
    return 2 if _CRITICISM.search(text) else int(bool(_CRAFT.search(text)))
