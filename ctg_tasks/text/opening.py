"""The top of a response: preambles, refusals, and reasoning that has no tag."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ctg_tasks.text import asides, refusals
from ctg_tasks.text.lines import Line, is_finished
from ctg_tasks.text.markup import without_markers
from ctg_tasks.text.repeats import atoms, is_echo
from ctg_tasks.text.sentences import line_sentences
from ctg_tasks.text.titles import is_title
from ctg_tasks.text.words import has_word

# No preamble or refusal is longer, and the bounds keep the work linear.
_MAX_LINES = 12
_MAX_SENTENCES = 8
_MAX_CHARACTERS = 600

_HANDOVER = re.compile(r":(?![\d/])|(?<= be) (?=\")|(?<= is) (?=\"[A-Z]\S* \S+ \S)")
_FINAL_ANSWER = re.compile(
    r"(?:so,? )?(?:the |my )?final (?:answer|sentence|story|version)(?: is| would be)?:", re.I
)


def lowered_sentences(text: str) -> Iterator[tuple[int, int, str]]:
    """Each sentence of a line: its start, its end, and its opening in lower case."""
    for start, end in line_sentences(text):
        yield (
            start,
            end,
            text[start : min(end, start + _MAX_CHARACTERS)].lower().replace("i\u0307", "i"),
        )


def without_preamble(lines: list[Line], keywords: Sequence[str]) -> list[Line]:
    """The lines from where the answer starts. Titles are looked past, and stay."""
    titles: list[Line] = []
    for index, line in enumerate(lines[:_MAX_LINES]):
        rest = lines[index + 1 :]
        if cut := _preamble_end(line.text):
            line = without_markers(line.part(cut))
            titles.clear()
            if not has_word(line.text):
                continue
        if rest and is_title(line, rest[0], at_top=True):
            titles.append(line)
        elif not (rest and _is_keyword_list(line, rest, keywords)):
            return [*titles, line, *rest]
    return titles + lines[_MAX_LINES:]


def _is_keyword_list(line: Line, rest: list[Line], keywords: Sequence[str]) -> bool:
    """The keywords, copied out above an answer."""
    return (
        is_echo(atoms(line.text), keywords)
        and not is_finished(line.text)
        and not is_echo(atoms(rest[-1].text), keywords)
    )


def _preamble_end(text: str) -> int:
    """How much of a line is preamble."""
    cut, in_preamble = 0, True
    for start, end, sentence in islice(lowered_sentences(text), _MAX_SENTENCES):
        handover = _HANDOVER.search(text, start, start + len(sentence))
        if in_preamble and asides.restates_the_task(sentence):
            cut = end
        elif handover and _hands_over(sentence[: handover.start() - start].rstrip(), in_preamble):
            # "...with the keywords: a, b, c:" ends at its last colon.
            return (
                end
                if sentence.endswith(":")
                and end == len(text)
                and '"' not in text[handover.end() : handover.end() + 2]
                or sentence.endswith('":')
                else _after_keyword_list(text, handover, end)
            )
        elif in_preamble and asides.is_preamble(sentence):
            cut = end
        else:
            in_preamble = False
    return cut


def _after_keyword_list(text: str, handover: re.Match[str], end: int) -> int:
    listed = re.compile(
        r"""(?: ["']?[\w-]+,?["']?,){2,}(?: and)? ["']?[\w-]+[.:"']{0,2}(?= [A-Z"]|$)"""
    ).match(text, handover.end(), handover.end() + _MAX_CHARACTERS)
    names_words = text.endswith(("words", "concepts", "order"), 0, handover.start())
    return listed.end() if listed and names_words else handover.end()


def _hands_over(lead: str, in_preamble: bool) -> bool:
    if in_preamble:
        return asides.introduces(lead)
    # After other text it takes more, since a narrator may say "here is the plan:".
    return (
        asides.offers_an_answer(lead)
        and (
            asides.is_preamble(lead)
            or asides.talks_of_the_task(lead)
            and not asides.is_remark(lead)
        )
        and "another" not in lead
    )


def is_refusal(lines: list[Line]) -> bool:
    """Whether a response opens by refusing."""
    sentences = (sentence for line in lines for _, _, sentence in lowered_sentences(line.text))
    in_doubt = False
    for sentence in islice(sentences, _MAX_SENTENCES):
        if refusals.refuses(sentence):
            return True
        if refusals.may_refuse(sentence):
            in_doubt = True
        elif not (asides.is_offer(sentence) or asides.is_preamble(sentence)):
            return False
    return in_doubt


def attempt_after_refusal(lines: list[Line]) -> list[Line]:
    """What follows "but here is my attempt:"; nothing if the refusal stands."""
    for index, line in enumerate(lines[:_MAX_LINES]):
        for start, _, sentence in islice(lowered_sentences(line.text), _MAX_SENTENCES):
            lead, colon, _ = sentence.partition(":")
            if (
                colon
                and asides.offers_an_answer(lead)
                and not (refusals.refuses(lead) and " but " not in lead[20:])
            ):
                first = without_markers(line.part(start + len(lead) + 1))
                return [first] * has_word(first.text) + lines[index + 1 :]
    return []


def is_deliberation(lines: list[Line]) -> bool:
    """Whether a response opens by thinking aloud, and not just for a line before the answer."""
    opening = lines[0].text[:_MAX_CHARACTERS].lower()
    return asides.deliberates(opening) and (
        opening.startswith("thinking") or not (opening.endswith(":") and ". " not in opening)
    )


def answer_after_deliberation(lines: list[Line]) -> list[Line]:
    """What follows the thinking; nothing if it never plainly ends."""
    for index in range(len(lines) - 1, 0, -1):
        if label := _FINAL_ANSWER.match(lines[index].text):
            first = lines[index].part(label.end())
            return [first] * has_word(first.text) + lines[index + 1 :]
    last = lines[-1]
    if (
        len(lines) > 1
        and is_finished(last.text)
        and (last.is_item or len(lines) == 2)
        and not re.search(r"\b(?:I|[Ll]et me|[Mm]aybe|[Ww]ait)\b", last.text)
    ):
        return [last]
    return []
