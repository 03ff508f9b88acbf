"""Responses that give back what they were given: the prompt, or the keywords."""

import re
from collections.abc import Iterator
from itertools import islice

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import ATOM, atoms, is_echo, is_gloss, runs, share_used
from ctg_tasks.extraction.talk import ENOUGH, talk_in
from ctg_tasks.text.characters import fold
from ctg_tasks.text.matching import Span
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import is_finished

_REST_OF_SENTENCE = re.compile(r"""[.!?:"')\]*_]*""")
_PIECE_BREAK = re.compile(r"(?<=:) |(?=[(\[][^()\[\]]{9})|(?<=[)\]]) (?=[A-Z])|(?<=\w)[;—]| [-–—] ")
_GAP_BEFORE_A_CAPITAL = re.compile(r'\W{0,4} (?="?[A-Z])')
# A repeat that the token limit cut this short could be the start of anything.
_TELLING_LENGTH = 5
_LINES_READ = 20


def without_prompt(lines: list[Line], request: Request) -> list[Line]:
    """A response less the repeats of the prompt that open it, and all from a later one on."""
    (whole,), asked = lines, atoms(request.prompt)
    text, start, index = whole.text, 0, 0
    if text.startswith(", "):  # a base model goes on with the prompt's list
        start = len(text.partition("\n")[0])
    may_repeat = asked and (asked[0] in fold(text) or " " not in text)
    # A prompt of bare keywords is left for the step that has a flag for those.
    matches = (
        list(ATOM.finditer(text)) if may_repeat and not is_echo(request.prompt, request) else []
    )
    words = [fold(match[0]) for match in matches]
    while index < len(words):
        ahead = words[index : index + len(asked)]
        is_cut = index + len(ahead) == len(words) and " ".join(asked).startswith(" ".join(ahead))
        before = text[start : matches[index].start()] if is_cut or ahead == asked else None
        if before is None or (is_cut and len(ahead) < _TELLING_LENGTH and has_word(before)):
            index += 1
        elif is_finished(before.rstrip('\n "')):
            return [whole.part(start, start + len(before))]
        else:
            index += len(ahead)
            ending = _REST_OF_SENTENCE.match(text, matches[index - 1].end())
            start = ending.end() if ending else start
    return [whole.part(start)] if start else lines


def unless_echo(lines: list[Line], request: Request) -> list[Line]:
    """Nothing, if the lines are only the keywords."""
    text = " ".join([line.text for line in lines])
    return [] if is_echo(text, request) else lines


def unless_only_mentioned(lines: list[Line], request: Request) -> list[Line]:
    """Nothing, if the lines are only the keywords, or a sentence has them only in quotes."""
    text = lines[0].text
    listed = runs(text, request.keywords) if request.one_sentence and '"' in text[1:-1] else []
    is_quoted = any(start > 1 and text[start - 1] == '"' for start, _ in listed)
    return [] if is_quoted and not share_used(text, request) else unless_echo(lines, request)


def without_restatements(lines: list[Line], request: Request) -> list[Line]:
    """The lines less lists and glosses of the keywords that stand beside a real sentence."""
    if not (request.keywords and request.may_echo):
        return lines
    head = lines[:_LINES_READ]
    pieces = [
        [line.part(*span) for span in islice(_pieces(line, request), _LINES_READ)] for line in head
    ]
    if len(lines) == 1 == len(pieces[0]):
        return lines
    uses = max(share_used(piece.text, request) for line in pieces for piece in line)
    if request.one_sentence and not uses and is_echo(lines[0].text, request):
        return lines  # with no attempt, the list is the answer
    glosses = [is_gloss(line.text, request.keywords) for line in head]
    are_glosses = request.one_sentence and sum(glosses) > 1
    kept = []
    for line, own, gloss in zip(head, pieces, glosses, strict=True):
        listed = [each for each in own if _restates(each, request, beside_attempt=uses >= 0.5)]
        is_alternative = line.is_item and is_finished(line.text) and len(own) == 1
        if (gloss and are_glosses) or (is_echo(line.text, request) and not is_finished(line.text)):
            continue
        if listed and not is_alternative:
            line = _beside(line, own, listed, request)
        if has_word(line.text):
            kept.append(line)
    return kept + lines[_LINES_READ:] or lines


def _pieces(line: Line, request: Request) -> Iterator[Span]:
    """Sentences, parted again at colons, dashes and brackets, and where a run meets a capital."""
    for start, end in line.sentences():
        cuts = {found.end() for found in _PIECE_BREAK.finditer(line.text, start, end)}
        for _, stop in runs(line.text[start:end], request.keywords):
            if gap := _GAP_BEFORE_A_CAPITAL.match(line.text, start + stop, end):
                cuts.add(gap.end())
        for cut in sorted({*cuts, end}):
            if has_word(line.text[start:cut]):
                yield start, cut
                start = cut


def _restates(piece: Line, request: Request, beside_attempt: bool) -> bool:
    if not runs(piece.text, request.keywords) or share_used(piece.text, request):
        return False
    talk = talk_in(piece.text, request)
    is_told = "narrates" in talk.cues or not request.one_sentence
    return (beside_attempt and not is_told) or (talk.evidence > ENOUGH and len(talk.cues) > 1)


def _beside(line: Line, pieces: list[Line], listed: list[Line], request: Request) -> Line:
    """The line's real sentence, with all around it as far as a restatement on either side."""
    real = [at for at, piece in enumerate(pieces) if share_used(piece.text, request)]
    real += [at for at, each in enumerate(pieces) if each not in listed and is_finished(each.text)]
    if not real:
        return line.part(0, 0)
    stops = [-1, *(at for at, piece in enumerate(pieces) if piece in listed), len(pieces)]
    first = max(at for at in stops if at < real[0]) + 1
    last = min(at for at in stops if at > real[0]) - 1
    while last > real[0] and pieces[last].text.endswith(":"):  # the label of the list that follows
        last -= 1
    return line.between(pieces[first], line if last + 1 == len(pieces) else pieces[last])
