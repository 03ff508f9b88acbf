"""A closing review of a story: its themes, or why it works. It takes `THRESHOLD` points."""

import re

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.talk import THRESHOLD, count_true
from ctg_tasks.text import lexicon
from ctg_tasks.text.endings import is_finished

# A critic's term is strong evidence. A term of craft is weak, since it may be a chapter's title.
_CRITICS_TERM = re.compile(
    r"\b(?:theme|thematic|symbol\w*|motif|metaphor|imagery|analysis|commentary|interpretation"
    r"|breakdown|explanation|rationale|literary|genre|pacing|protagonist|narrator|reader|irony"
    r"|foreshadow\w*|takeaway|discussion|continuation|word (?:choice|usage)|key element|represents"
    r"|stands for|explores|conveys|evokes|illustrates|(?:writing|writer's|craft|style) note"
    r"|(?:this|the) (?:short )?(?:story|piece|tale|narrative|poem)(?! of| \w+s$))s?\b"
)
_CRAFT_TERM = re.compile(
    r"\b(?:tone|mood|style|structure|plot|character|setting|conflict|resolution|twist|opening"
    r"|ending|summary|element|note|meaning|technique|reflection|sentence)s?\b"
)
_POINTS_AT_THE_TEXT = re.compile(
    r"\bthis (?:story|piece|tale|poem|ending)|\b(?:behind|about|on) (?:the )?(?:story|ending|style)"
    r"|^(?:why|how|what makes) (?:this|it|the \w+) (?:works?|meets|fits|satisfies)$|meets the"
)
_THE_STORY_AS_SUBJECT = re.compile(
    r"(?:in )?(?:this|the) (?:\w+ )?(?:story|piece|tale|narrative|poem)(?:,| (?:\w+ly )?\w+s\b)"
)
# A story may go on as a summary of its plot.
_VERB_OF_PLOT = re.compile(
    r"\b(?:begin|start|open|continue|jump|move|shift|goe|resume|follow|unfold)s$"
)
_ASKS_FOR_ANALYSIS = re.compile(
    r"(?<![\"“'‘])\b(?:analy[sz]|critique|commentary|discuss|explain|summar)", re.I
)
_ABOUT_A_CHARACTER = re.compile(r"\b(?:his|her|their|said|read|moral)\b")
_NARRATION = re.compile(r'^"|\b(?:was|were|had|said)\b')
_ASKS_FOR_A_STORY = re.compile(r"\b(?:story|tale|fiction|fable)\b", re.I)
_ASKS_FOR_OTHER_PROSE = re.compile(
    r"\b(?:essay|report|proposal|article|review|guide|advert|e-?mail|letter|post)s?\b", re.I
)
_CHARACTERS_READ = 300
_MAX_HEADING_LENGTH = 50


def is_a_story(lines: list[Line], request: Request) -> bool:
    """Whether a text is a story, by its prompt or else by its tense.

    A note or an analysis stands apart from a story. In other prose it is one more section.
    """
    if _ASKS_FOR_A_STORY.search(request.prompt):
        return True
    has_sections = any(line.is_heading or line.text.endswith(":") for line in lines[2:])
    if has_sections or _ASKS_FOR_OTHER_PROSE.search(request.prompt):
        return False
    body = [line for line in lines[:6] if is_finished(line.text)]
    sentences = [line.text[start:end] for line in body for start, end in line.sentences()[:6]]
    narrated = [sentence for sentence in sentences if _is_speech_or_past(sentence)]
    return bool(narrated) and len(narrated) >= len(sentences) / 2


def is_a_sentence_or_story(lines: list[Line], request: Request) -> bool:
    return request.one_sentence or is_a_story(lines, request)


def _is_speech_or_past(sentence: str) -> bool:
    """Whether a sentence opens with a quote, or its first eight words are in the past tense."""
    words = sentence[:_CHARACTERS_READ].lower().replace(",", "").rstrip(".!?").split()[:8]
    is_present = not {"is", "are", "has", "have", "will", "can"}.isdisjoint(words)
    return sentence[0] == '"' or (not is_present and any(map(lexicon.is_past, words)))


def opens_a_review(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether `lines` discuss the text above them, under a heading or as "This story explores…"."""
    line = lines[0]
    text = line.text[:_CHARACTERS_READ].lower()
    heading, colon, _ = text.partition(":")
    if (colon or line.is_heading or line.is_emphasised) and len(heading) < _MAX_HEADING_LENGTH:
        if line.is_item or not _may_be_reviewed(above, line, heading, request):
            return False
        return _is_a_review_section(lines, above, request)
    subject = _THE_STORY_AS_SUBJECT.match(text) if line.opens_paragraph else None
    if not subject or _VERB_OF_PLOT.search(subject[0]):
        return False
    parts = _body(text[subject.end() :], lines[1:])
    is_criticism = all(_CRITICS_TERM.search(part) and not _NARRATION.search(part) for part in parts)
    return is_criticism and _may_be_reviewed(above, line, heading, request)


def _may_be_reviewed(above: list[Line], line: Line, heading: str, request: Request) -> bool:
    """Whether the text above `line` is complete, and a review would be no part of the answer."""
    if _ABOUT_A_CHARACTER.search(heading) or _ASKS_FOR_ANALYSIS.search(request.prompt):
        return False
    is_an_essay_on_a_book = len(_CRITICS_TERM.findall(above[0].text[:2000].lower())) > 1
    is_introduced = above[-1].text.endswith(":")
    is_amid_labels = not line.opens_paragraph and _is_labelled_by_a_term(above[-1].text)
    if is_an_essay_on_a_book or is_introduced or is_amid_labels:
        return False
    return any(is_finished(earlier.text) for earlier in above[-3:])  # a cast list comes first


def _is_a_review_section(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether a heading such as "Themes:" and the lines under it have enough signs of a review."""
    first, *below = lines
    text = first.text[:_CHARACTERS_READ].lower()
    heading, colon, rest = text.partition(":")
    heading_evidence = 3 if _POINTS_AT_THE_TEXT.search(heading) else _term_evidence(heading)
    is_a_sentence = rest and heading_evidence < 2 and not _is_labelled_by_a_term(text)
    if not heading_evidence or is_a_sentence:  # such as "The plot thickened: he had a partner."
        return False
    if not (is_a_story(above, request) or _POINTS_AT_THE_TEXT.search(text)):
        return False
    body = _body(rest, below)
    body_evidence = max(map(_term_evidence, body), default=0)
    is_a_list = below and all(line.is_item or _is_labelled_by_a_term(line.text) for line in below)
    evidence = heading_evidence + count_true(is_a_list or colon, first.follows_rule)
    if is_a_list or body_evidence > 1:
        evidence += body_evidence
    if is_a_list:
        return evidence >= THRESHOLD
    # Paragraphs may be one more chapter, above all if they are many or in the past tense.
    if len([part for part in body if _NARRATION.search(part)]) >= len(body) / 2:
        evidence -= 2
    return evidence >= THRESHOLD and len(body) <= 3 + body_evidence


def _body(rest_of_first_line: str, below: list[Line]) -> list[str]:
    """The start of each line of a review, in lower case."""
    texts = [rest_of_first_line, *(line.text[:_CHARACTERS_READ].lower() for line in below)]
    return [text for text in texts if text]


def _is_labelled_by_a_term(text: str) -> bool:
    """Whether a line has a label such as "Setting:", and not a speaker's, as "Character B:"."""
    label, colon, _ = text[:_MAX_HEADING_LENGTH].lower().partition(": ")
    return bool(colon and _term_evidence(label.rpartition(" ")[2]))


def _term_evidence(text: str) -> int:
    """Two points for a critic's term, or one for a term of craft."""
    if _CRITICS_TERM.search(text):
        return 2
    return 1 if _CRAFT_TERM.search(text) else 0
