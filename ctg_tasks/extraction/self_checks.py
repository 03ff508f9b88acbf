"""A closing check of the rules, as a list or a table. It is no part of the answer."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import atoms
from ctg_tasks.extraction.reviews import is_a_story
from ctg_tasks.extraction.talk import ANNOUNCES_A_CHECK, speaks_of_the_rules, talk_in
from ctg_tasks.text.endings import SPEAKER, is_finished
from ctg_tasks.text.matching import index_of

_TICK = re.compile(
    r"[✅✓✔☑❌✗✘🟢🔴👍]|(?:[|:→–—-] ?|\()(?:yes|no|met|pass(?:ed)?|ok|true|done)\W*$"
)
_NAMES_A_CHECK = re.compile(r"\b(?:rules?|constraints?|check(?:list)?|verification|compliance)\b")
_COUNTS = re.compile(r"\b(?:sentences?|words?|paragraphs?|count)\b")
_DEMANDS = re.compile(r"\b(?:must|should)\b|^(?:use|include|avoid|keep|write|add|start|end) ")
_QUOTED_WORD = re.compile(r'"[\w-]{1,30}[,.]?"')
_NUMBERS = re.compile(r"\d+")
_LONGEST_HEADING, _LONGEST_ROW = 100, 400
_MOST_LINES, _MOST_LINES_AFTER, _MOST_BLOCKS = 120, 3, 4


class _Block(NamedTuple):
    """Rows from line `start` on, under a `heading` in lower case, which may be empty."""

    start: int
    heading: str
    rows: list[Line]


def without_self_check(lines: list[Line], request: Request) -> list[Line]:
    """The lines above a check that nothing follows but a remark or two."""
    for block in islice(_closing_blocks(lines, request), _MOST_BLOCKS):
        if _is_a_check(block, lines[: block.start], request):
            is_introduced = block.start > 1 and lines[block.start - 1].text.endswith(":")
            return lines[: block.start - 1 if is_introduced else block.start]
    return lines


def _closing_blocks(lines: list[Line], request: Request) -> Iterator[_Block]:
    for start in range(max(1, len(lines) - _MOST_LINES), len(lines)):
        line, end = lines[start], start
        if _is_a_heading(line):
            end += 1
        elif not _is_a_row(line) or (_is_a_row(lines[start - 1]) and not line.opens_paragraph):
            continue
        if end + 1 < len(lines) and "|" in lines[end].text:  # a table's own row of headings
            end += 1
        heading, body = " ".join(line.text for line in lines[start:end]).lower(), lines[end:]
        rows = body if ANNOUNCES_A_CHECK.search(heading) else list(takewhile(_is_a_row, body))
        remarks = body[len(rows) :]
        is_at_the_end = len(remarks) <= _MOST_LINES_AFTER
        if rows and is_at_the_end and all(_is_a_remark(line.text, request) for line in remarks):
            yield _Block(start, heading, rows)


def _is_a_check(block: _Block, above: list[Line], request: Request) -> bool:
    if not _holds_an_answer(above, request):
        return False
    _, heading, rows = block
    answer = " ".join(line.text for line in above)
    used = [keyword for keyword in request.keywords if index_of(answer).find(keyword)]
    # A song repeats its lines too, but not under a heading or a label such as "Sentence 3:".
    repeatable = _spaced(answer) if heading or rows[0].label else ""
    is_story = request.one_sentence or is_a_story(above, request)
    texts = [row.text[:_LONGEST_ROW].lower() + (" ✓" if row.is_ticked else "") for row in rows]
    reports = [_reports_on(text, repeatable, used, request, is_story) for text in texts]
    ticks = [_TICK.search(text) is not None for text in texts]
    is_named = bool(ANNOUNCES_A_CHECK.search(heading) or _NAMES_A_CHECK.search(heading))
    is_a_table_of_counts = "|" in heading and _COUNTS.search(" ".join([heading, *texts]))
    if is_a_table_of_counts and (is_named or is_story):
        return True
    checked = sum(report or tick for report, tick in zip(reports, ticks, strict=True))
    # Ticks alone may be an advert's or a list of chores.
    return (is_named or any(reports)) and checked > len(rows) / 2


def _reports_on(row: str, answer: str, used: list[str], request: Request, is_story: bool) -> bool:
    """Whether a row says what the answer has, or gives back one of its sentences."""
    is_ticked = _TICK.search(row) is not None
    says_little_else = talk_in(row, request).unusual <= 1
    if is_ticked and says_little_else and any(map(index_of(row).find, used)):
        return True
    may_quote_a_rule = not request.prompt and _QUOTED_WORD.search(row)
    if may_quote_a_rule or speaks_of_the_rules(row, request):
        return is_ticked or is_story or not _DEMANDS.search(row)  # a guide may give such rules
    cells = (_spaced(cell) for cell in row.split("|"))
    return any(cell.count(" ") > 3 and cell in answer for cell in cells)


def _spaced(text: str) -> str:
    """The words, with a space around each, and without the numbers that may count them."""
    return f" {' '.join(atoms(_NUMBERS.sub(' ', text)))} "


def _is_a_row(line: Line) -> bool:
    text = line.text[:_LONGEST_ROW].lower()
    is_a_count = SPEAKER.match(text) and text.rstrip(" words.").endswith(tuple("0123456789"))
    return line.is_item or "|" in text or bool(is_a_count or _TICK.search(text))


def _is_a_heading(line: Line) -> bool:
    text = line.text
    is_set_off = line.is_heading or line.is_emphasised or text.endswith(":")
    is_bare = not (line.is_item or is_finished(text) or _TICK.search(text.lower()[1:]))
    is_named = is_bare and _NAMES_A_CHECK.search(text.lower()) is not None
    is_announced = ANNOUNCES_A_CHECK.search(text[:_LONGEST_HEADING].lower()) is not None
    return len(text) <= _LONGEST_HEADING and (is_set_off or is_named or is_announced)


def _holds_an_answer(above: list[Line], request: Request) -> bool:
    """Under nothing but a lead-in or a title, a list is the answer, whatever it says."""
    told = (line.text for line in above if not (line.is_heading or line.text.endswith(":")))
    return any(talk_in(text, request).evidence < 2 for text in told)


def _is_a_remark(text: str, request: Request) -> bool:
    return talk_in(text, request).evidence > 0 or speaks_of_the_rules(text, request)
