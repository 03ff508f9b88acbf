"""The top of a response: where the preamble stops and the answer starts."""

import re
from collections.abc import Sequence
from itertools import islice

from ctg_tasks.extraction import preambles
from ctg_tasks.extraction.lines import Line
from ctg_tasks.extraction.markup import without_markers
from ctg_tasks.extraction.phrases import mentions_the_task
from ctg_tasks.extraction.repeats import atoms, is_echo
from ctg_tasks.extraction.titles import is_title
from ctg_tasks.text.matching import count_found
from ctg_tasks.text.sentences import lowered_sentences
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import is_finished

# No preamble is longer, and the bounds keep the work linear.
_MAX_LINES = 12
_MAX_SENTENCES = 8

_HANDOVER = re.compile(r':(?![\d/])|(?: [-–—] |—)(?=["A-Z])')
_HANDOVER_OR_QUOTATION = re.compile(_HANDOVER.pattern + r'| (?="(?:[^" ]+ ){3}[^"])')
_KEYWORD_LIST = re.compile(
    r"""(?: ["']?[\w-]{1,30},?["']?,?){2,12}?(?:[.:]["']?|["']?:|["']?$)(?= |$)"""
)
_NAMES_WORDS = ("words", "concepts", "order", "following")
_ANSWER_LABEL = re.compile(r" (?:sentence|answer|story|output):")


def without_preamble(lines: list[Line], keywords: Sequence[str], one_sentence: bool) -> list[Line]:
    """The lines from where the answer starts. Titles are looked past, and stay."""
    titles: list[Line] = []
    for index, line in enumerate(lines[:_MAX_LINES]):
        following = lines[index + 1] if index + 1 < len(lines) else None
        if cut := _preamble_end(line.text, one_sentence, more_follows=following is not None):
            line = without_markers(line.part(cut))
            titles.clear()
            if not has_word(line.text):
                continue
        if one_sentence and line.text.startswith("A: "):
            line = line.part(len("A: "))
        if following is None:
            return [*titles, line]
        if _belongs_to_the_prompt(line, keywords) or (
            one_sentence and _leads_in(line, following, keywords)
        ):
            continue
        if not is_title(line, following, at_top=True):
            return [*titles, line, *lines[index + 1 :]]
        titles.append(line)
    return titles + lines[_MAX_LINES:]


def _belongs_to_the_prompt(line: Line, keywords: Sequence[str]) -> bool:
    """Whether a line copies the keywords out, or adds to their list as a base model does."""
    if line.text.startswith(","):
        return True
    return not is_finished(line.text) and is_echo(atoms(line.text), keywords)


def _leads_in(line: Line, following: Line, keywords: Sequence[str]) -> bool:
    """Whether a line that would be the whole one-sentence answer only leads up to it."""
    if line.text.startswith("Q: ") and following.text.startswith("A: "):
        return True
    if not (following.opens_paragraph or following.is_item or following.text[0] == '"'):
        return False
    if line.text.endswith(":"):
        return True
    lowered = line.text.lower()
    if line.is_item or not keywords or not preambles.may_be_chat(lowered):
        return False
    is_talk = "sentence" in lowered and mentions_the_task(lowered) and lowered[0] != '"'
    return not count_found(line.text, keywords) or (
        is_talk and ". " not in line.text and not _HANDOVER_OR_QUOTATION.search(line.text)
    )


def _preamble_end(text: str, one_sentence: bool, *, more_follows: bool) -> int:
    """How much of a line is preamble."""
    cut, in_preamble, presented = 0, True, False
    for start, end, sentence in islice(lowered_sentences(text), _MAX_SENTENCES):
        is_last = end == len(text)
        if in_preamble and preambles.restates_the_task(sentence):
            if label := _ANSWER_LABEL.search(sentence, sentence.find(":") + 1):
                return start + label.end()
            cut = end
            continue
        pattern = _HANDOVER_OR_QUOTATION if one_sentence else _HANDOVER
        handover = pattern.search(text, start, start + len(sentence))
        if handover and (handed_over := _answer_start(handover, start, sentence, in_preamble)):
            return handed_over
        presented = presented or (in_preamble and preambles.presents(sentence))
        likely = cut > 0 or (is_last and more_follows)
        if in_preamble and preambles.is_preamble(sentence, likely=likely):
            cut = end
        else:
            in_preamble = False
        if is_last and text.endswith(":") and (presented or _names_the_task(sentence)):
            return end
    return cut


def _names_the_task(sentence: str) -> bool:
    return not sentence.startswith('"') and mentions_the_task(sentence)


def _answer_start(handover: re.Match[str], start: int, sentence: str, in_preamble: bool) -> int:
    """Where the answer starts if a sentence hands over to it, as with a colon; otherwise 0."""
    text = handover.string
    lead = sentence[: handover.start() - start].rstrip(" ,")
    # After other text it takes more, since a narrator may say "here is the plan:".
    accepted = preambles.introduces(lead) if in_preamble else _offers_late(lead)
    if not accepted:
        return 0
    if handover[0] != ":":
        # A quotation inside a lead-in that goes on to a colon is not the answer.
        return 0 if text.endswith(":") else handover.end()
    if lead.endswith(_NAMES_WORDS):
        listed = _KEYWORD_LIST.match(text, handover.end())
        if listed and listed[0].count(",") >= listed[0].count(" ") - 2 > -1:
            return listed.end()
    return len(text) if text.endswith(":") and sentence.endswith(":") else handover.end()


def _offers_late(lead: str) -> bool:
    is_alternative = "another" in lead or "alternativ" in lead or lead.startswith("or ")
    return not is_alternative and preambles.presents(lead) and preambles.is_preamble(lead)
