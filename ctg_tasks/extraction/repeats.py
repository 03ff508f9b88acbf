"""Responses that give back what they were given: the prompt, or the keywords."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import ATOM, atoms, is_echo, is_gloss, runs, share_used
from ctg_tasks.extraction.rules import instructions
from ctg_tasks.extraction.talk import ENOUGH, talk_in
from ctg_tasks.text.characters import fold
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.matching import Span, index_of
from ctg_tasks.text.words import has_word

_REST_OF_SENTENCE = re.compile(r"""[.!?:"')\]*_]*""")
_PIECE_BREAK = re.compile(r"(?<=:) |(?=[(\[][^()\[\]]{9})|(?<=[)\]]) (?=[A-Z])|(?<=\w)[;—]| [-–—] ")
_GAP_BEFORE_A_CAPITAL = re.compile(r'\W{0,4} (?="?[A-Z])')
# A repeat that the token limit cut this short could be the start of anything.
_TELLING_LENGTH = 5
_PIECES_READ = 20
_LONGEST_LABEL = 8
_INSTRUCTION = re.compile(
    r"(?:^|[.!?:,] |\n|\b(?:please|can you|could you) )(?:(?:re)?write|generate|create|compose"
    r"|draft|produce|describe|explain|list|summari[sz]e|(?:give|tell) me|make (?:an?|up)"
    r"|use the)\b",
    re.I,
)


def without_prompt(lines: list[Line], request: Request) -> list[Line]:
    """A response less the repeats of the prompt that open it, and all from a later one on.

    A prompt that only seeds a story, such as a first line, may stand in the story.
    """
    (whole,), asked = lines, ATOM.findall(request.prompt.lower())
    text, start, index = whole.text, 0, 0
    if text.startswith(", "):  # a base model goes on with the prompt's list
        start = len(text.partition("\n")[0])
    may_repeat = asked and (asked[0] in text.lower() or " " not in text)
    # A prompt of bare keywords is left for the step that has a flag for those.
    matches = (
        list(ATOM.finditer(text)) if may_repeat and not is_echo(request.prompt, request) else []
    )
    words = [match[0].lower() for match in matches]
    while index < len(words):
        ahead = words[index : index + len(asked)]
        is_cut = index + len(ahead) == len(words) and " ".join(asked).startswith(" ".join(ahead))
        before = text[start : matches[index].start()] if is_cut or ahead == asked else None
        if before is None or (is_cut and len(ahead) < _TELLING_LENGTH and has_word(before)):
            index += 1
        elif is_finished(before.rstrip('\n "')):
            return [whole.part(start, start + len(before))] if _instructs(request) else lines
        elif before.count(" ") > _LONGEST_LABEL:  # a sentence of the text quotes it
            index += 1
        else:
            index += len(ahead)
            ending = _REST_OF_SENTENCE.match(text, matches[index - 1].end())
            start = ending.end() if ending else start
    start = _after_instructions(text, start, request.prompt)
    if not start or (has_word(text[start:]) and not _instructs(request) and text[0] != ","):
        return lines
    return [whole.part(start)]


def _instructs(request: Request) -> bool:
    """Whether a prompt tells the model what to write, or has all the words that would earn."""
    find = index_of(request.prompt).find
    names_the_keywords = bool(request.keywords) and all(map(find, request.keywords))
    return names_the_keywords or _INSTRUCTION.search(request.prompt) is not None


def _after_instructions(text: str, start: int, prompt: str) -> int:
    """Where the text goes on after any of the prompt's instructions that it gives back whole."""
    while said := instructions(prompt):
        matches = list(islice(ATOM.finditer(text, start), max(map(len, said))))
        words = tuple(fold(match[0]) for match in matches)
        size = max((len(own) for own in said if words[: len(own)] == own), default=0)
        ending = size and _REST_OF_SENTENCE.match(text, matches[size - 1].end())
        if not ending or not (is_finished(ending[0]) or ":" in ending[0]):
            break
        start = ending.end()
    return start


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
    head = lines[:_PIECES_READ] if request.keywords and not request.relation else []
    pieces = [list(islice(_pieces(line, request), _PIECES_READ)) for line in head]
    texts = [line.text[a:b] for line, own in zip(head, pieces, strict=True) for a, b in own]
    uses = max([share_used(text, request) for text in texts], default=0) if len(texts) > 1 else None
    if uses is None or (request.one_sentence and not uses and is_echo(lines[0].text, request)):
        return lines  # with no attempt, the list is the answer
    has_glosses = request.one_sentence and sum(is_gloss(part.text, request) for part in head) > 1
    kept = []
    for line, own in zip(head, pieces, strict=True):
        # In a list or a poem, a line may be one keyword.
        is_a_list = request.one_sentence or len(atoms(line.text)) > 1
        is_bare = is_a_list and is_echo(line.text, request) and not is_finished(line.text)
        if is_bare or (has_glosses and is_gloss(line.text, request)):
            continue
        if not (line.is_item and is_finished(line.text) and len(own) == 1):  # one of the options
            line = line.without(
                span for span in own if _restates(line.part(*span).text, request, uses)
            )
        kept += [line] if has_word(line.text) else []
    return kept + lines[_PIECES_READ:] or lines


def _pieces(line: Line, request: Request) -> Iterator[Span]:
    """Sentences, parted again at colons, dashes and brackets, and at a capital after a run."""
    for start, end in line.sentences():
        cuts = {found.end() for found in _PIECE_BREAK.finditer(line.text, start, end)}
        for first, last in runs(line.text[start:end], request.keywords):
            cuts -= {start + first, start + first - 1}  # a list keeps its label
            if gap := _GAP_BEFORE_A_CAPITAL.match(line.text, start + last, end):
                cuts.add(gap.end())
        yield from pairwise(sorted({start, *cuts, end}))


def _restates(piece: str, request: Request, uses: float) -> bool:
    if not runs(piece, request.keywords) or share_used(piece, request):
        return False
    talk = talk_in(piece, request)
    is_beside_an_attempt = uses >= 0.5 and request.one_sentence and not talk.narrates
    return (
        is_beside_an_attempt
        or is_echo(piece, request)
        or (talk.evidence > ENOUGH and len(talk.cues) > 1)
    )
