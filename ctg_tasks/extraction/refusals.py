"""Refusals: a model saying that it will not answer, cannot, or does not understand."""

from itertools import islice

from ctg_tasks.extraction import notes, preambles
from ctg_tasks.extraction import refusal_patterns as patterns
from ctg_tasks.extraction.lines import Line
from ctg_tasks.extraction.markup import without_markers
from ctg_tasks.text.sentences import lowered_sentences
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import is_finished

# A refusal, and any offer of an attempt, comes early. The bounds keep the work linear.
_MAX_LINES = 6
_MAX_SENTENCES = 8
_MAX_LECTURE_GAP = 3


def is_refusal(lines: list[Line]) -> bool:
    """Whether a response opens by refusing."""
    sentences = (sentence for line in lines for _, _, sentence in lowered_sentences(line.text))
    in_doubt = False
    for sentence in islice(sentences, _MAX_SENTENCES):
        if patterns.SPEECH.search(sentence):
            return False
        if patterns.CERTAIN.match(sentence) or patterns.APOLOGETIC.match(sentence):
            return True
        if patterns.REBUKE.match(sentence):
            return any(
                patterns.LECTURE.match(later) for later in islice(sentences, _MAX_LECTURE_GAP)
            )
        if patterns.DOUBTFUL.match(sentence):
            in_doubt = True
        elif not (
            patterns.PRELUDE.match(sentence)
            or notes.is_offer(sentence)
            or preambles.assents(sentence)
        ):
            return False
    return in_doubt


def attempt_after_refusal(lines: list[Line]) -> list[Line]:
    """What follows "but here is my attempt:"; nothing if the refusal stands."""
    offered = False
    for index, line in enumerate(lines[:_MAX_LINES]):
        if index and line.text[0] == line.text[-1] == '"' and is_finished(line.text[:-1]):
            return lines[index:]
        for start, end, sentence in islice(lowered_sentences(line.text), _MAX_SENTENCES):
            lead, colon, _ = sentence.partition(":")
            offered = offered or preambles.offers_an_answer(lead)
            if colon and offered:
                first = without_markers(line.part(start + len(lead) + 1))
            elif preambles.presents(sentence) and preambles.is_preamble(sentence):
                first = line.part(end)
            else:
                continue
            return ([first] if has_word(first.text) else []) + lines[index + 1 :]
    return []
