"""Responses that give back what they were given: the prompt, or the keywords (an echo)."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import ATOM, atoms, is_echo, is_gloss, keyword_lists, share_used
from ctg_tasks.extraction.rules import instructions_in
from ctg_tasks.extraction.talk import THRESHOLD, talk_in
from ctg_tasks.text.characters import fold
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.matching import Span, index_of
from ctg_tasks.text.words import answer_words, has_word

_CLOSING_MARKS = re.compile(r"""[.!?:"')\]*_]*""")
_PIECE_BREAK = re.compile(r"(?<=:) |(?=[(\[][^()\[\]]{9})|(?<=[)\]]) (?=[A-Z])|(?<=\w)[;—]| [-–—] ")
_GAP_BEFORE_A_CAPITAL = re.compile(r'\W{0,4} (?="?[A-Z])')
# A repeat that the token limit cut any shorter could be the start of anything.
_MIN_WORDS_OF_A_CUT_REPEAT = 5
_MIN_WORDS_IN_A_COPY = 8
_PIECES_READ = 20
_MAX_LABEL_WORDS = 8
_INSTRUCTION = re.compile(
    r"(?:^|[.!?:,] |\n|\b(?:please|can you|could you) )(?:(?:re)?write|generate|create|compose"
    r"|draft|produce|describe|explain|list|summari[sz]e|(?:give|tell) me|make (?:an?|up)"
    r"|use the)\b",
    re.I,
)


def without_prompt(lines: list[Line], request: Request) -> list[Line]:
    """Drop the repeats of the prompt that open a response, and all from a later repeat onwards.

    A prompt that only seeds a story, such as a first line, may stand in the story.
    """
    (whole,) = lines
    text, start = whole.text, 0
    if text.startswith(", "):  # a base model goes on with the prompt's list
        start = len(text.partition("\n")[0])
    for repeat_start, repeat_end, is_a_stub in _repeats_of_the_prompt(text, request):
        before = text[start:repeat_start]
        if repeat_start < start or (is_a_stub and has_word(before)):
            continue
        if is_finished(before.rstrip('\n "')):  # the answer stands above this repeat
            return [whole.part(start, repeat_start)] if _instructs(request) else lines
        is_quoted_in_a_sentence = before.count(" ") > _MAX_LABEL_WORDS
        if not is_quoted_in_a_sentence:
            start = repeat_end + len(_closing_marks(text, repeat_end))
    start = _after_instructions(text, start, request.prompt)
    if start == 0:
        return lines
    is_a_seed = text[0] != "," and has_word(text[start:]) and not _instructs(request)
    return lines if is_a_seed else [whole.part(start)]


def _repeats_of_the_prompt(text: str, request: Request) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each repeat, and whether the token limit left only a stub of it."""
    asked = ATOM.findall(request.prompt.lower())
    may_repeat = asked and (asked[0] in text.lower() or " " not in text)  # a quick test
    # A prompt of bare keywords is left to the step that flags an echo.
    if not may_repeat or is_echo(request.prompt, request):
        return
    matches = list(ATOM.finditer(text))
    words = [match[0].lower() for match in matches]
    for index, match in enumerate(matches):
        ahead = words[index : index + len(asked)]
        is_cut = index + len(ahead) == len(words) and " ".join(asked).startswith(" ".join(ahead))
        if is_cut or ahead == asked:
            is_a_stub = is_cut and len(ahead) < _MIN_WORDS_OF_A_CUT_REPEAT
            yield match.start(), matches[index + len(ahead) - 1].end(), is_a_stub


def _closing_marks(text: str, offset: int) -> str:
    marks = _CLOSING_MARKS.match(text, offset)
    return marks[0] if marks else ""


def _instructs(request: Request) -> bool:
    """Whether a prompt tells the model what to write, or holds all the keywords itself."""
    find = index_of(request.prompt).find
    names_the_keywords = bool(request.keywords) and all(map(find, request.keywords))
    return names_the_keywords or _INSTRUCTION.search(request.prompt) is not None


def _after_instructions(text: str, start: int, prompt: str) -> int:
    """The offset after those of the prompt's instructions that the text repeats at `start`."""
    while instructions := instructions_in(prompt):
        matches = list(islice(ATOM.finditer(text, start), max(map(len, instructions))))
        words = tuple(fold(match[0]) for match in matches)
        repeated = [wording for wording in instructions if words[: len(wording)] == wording]
        if not repeated:
            break
        end = matches[max(map(len, repeated)) - 1].end()
        marks = _closing_marks(text, end)
        if not (is_finished(marks) or ":" in marks):
            break
        start = end + len(marks)
    return start


def unless_echo(lines: list[Line], request: Request) -> list[Line]:
    text = " ".join([line.text for line in lines])
    return [] if is_echo(text, request) else lines


def unless_only_mentioned(lines: list[Line], request: Request) -> list[Line]:
    """Keep the lines, unless they are an echo, or a sentence that only quotes the keyword list."""
    text = lines[0].text
    if request.one_sentence and '"' in text[1:-1] and not share_used(text, request):
        lists = keyword_lists(text, request.keywords)
        if any(start > 1 and text[start - 1] == '"' for start, _ in lists):
            return []
    return unless_echo(lines, request)


def without_restatements(lines: list[Line], request: Request) -> list[Line]:
    """The lines without lists of the keywords, or glosses ("Goat: an animal"), beside an answer."""
    if request.relation or not request.keywords:
        return lines
    head = lines[:_PIECES_READ]
    pieces = [(line, list(islice(_pieces(line, request), _PIECES_READ))) for line in head]
    texts = [line.text[start:end] for line, spans in pieces for start, end in spans]
    if len(texts) < 2:
        return lines
    best_share = max([share_used(text, request) for text in texts])
    if request.one_sentence and not best_share and is_echo(lines[0].text, request):
        return lines  # with no attempt, the list is the answer
    glosses = [line for line in head if request.one_sentence and is_gloss(line.text, request)]
    kept = []
    for line, spans in pieces:
        may_be_verse = not request.one_sentence and len(atoms(line.text)) <= 1
        is_a_list = not may_be_verse and is_echo(line.text, request) and not is_finished(line.text)
        if is_a_list or (len(glosses) > 1 and line in glosses):
            continue
        is_one_of_several_answers = line.is_item and is_finished(line.text) and len(spans) == 1
        if not is_one_of_several_answers:
            line = line.without(
                span for span in spans if _restates(line.part(*span).text, request, best_share)
            )
        if has_word(line.text):
            kept.append(line)
    return (kept + lines[_PIECES_READ:]) or lines  # if nothing else is left, the lists stay


def _pieces(line: Line, request: Request) -> Iterator[Span]:
    """A line's sentences, split at colons, dashes, brackets and a capital after a keyword list."""
    for start, end in line.sentences():
        cuts = {found.end() for found in _PIECE_BREAK.finditer(line.text, start, end)}
        for first, last in keyword_lists(line.text[start:end], request.keywords):
            cuts -= {start + first, start + first - 1}  # a list keeps its label
            if gap := _GAP_BEFORE_A_CAPITAL.match(line.text, start + last, end):
                cuts.add(gap.end())
        yield from pairwise(sorted({start, *cuts, end}))


def _restates(piece: str, request: Request, best_share: float) -> bool:
    """Whether a piece only lists the keywords. The best piece uses `best_share` of them."""
    if not keyword_lists(piece, request.keywords) or share_used(piece, request):
        return False
    talk = talk_in(piece, request)
    is_beside_an_attempt = best_share >= 0.5 and request.one_sentence and not talk.narrates
    is_clearly_talk = talk.evidence > THRESHOLD and len(talk.cues) > 1
    return is_beside_an_attempt or is_clearly_talk or is_echo(piece, request)


def unless_the_prompt(lines: list[Line], request: Request) -> list[Line]:
    """Keep a reply unless it is the whole prompt again. A short one may be returned: "Hello!"."""
    asked = answer_words(request.prompt)
    said = [word for line in lines for word in answer_words(line.text)]
    return [] if said == asked and len(asked) >= _MIN_WORDS_IN_A_COPY else lines
