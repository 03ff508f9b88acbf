"""A closing list or table in which the model checks its own answer: "- Uses 'dog' ✓"."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import atoms
from ctg_tasks.extraction.reviews import is_a_sentence_or_story
from ctg_tasks.extraction.talk import speaks_of_the_rules, talk_in
from ctg_tasks.text.matching import index_of

_TICK = re.compile(
    r"[✅✓✔☑❌✗✘🟢🔴👍]|(?:[|:→–—-] ?|\()(?:yes|no|met|pass(?:ed)?|ok|true|done)\W*$"
)
_ANNOUNCES_A_CHECK = re.compile(
    r"\b(?:let me|let's) (?:\w+[ -])?(?:verify|check|(?:re)?count)"
    r"(?: (?:th\w+|it|again|each|all|my|to|be|sure|the|words?|sentences?|rules|constraints))*\W*$"
)
_NAMES_A_CHECK = re.compile(r"\b(?:rules?|constraints?|check(?:list)?|verification|compliance)\b")
_COUNTS = re.compile(r"\b(?:sentences?|words?|paragraphs?|count)\b")
_DEMANDS = re.compile(r"\b(?:must|should)\b|^(?:use|include|avoid|keep|write|add|start|end) ")
_NUMBERS = re.compile(r"\d+")
_MAX_HEADING_LENGTH, _MAX_ROW_LENGTH = 100, 400
_MAX_REMARKS_AFTER = 3
_MAX_LINES, _MAX_BLOCKS = 120, 4  # searched in a response, which keeps the time linear


class _Block(NamedTuple):
    """A list or a table from line `start` on, under a `heading` in lower case, if it has one."""

    start: int
    heading: str
    rows: list[Line]


def without_self_check(lines: list[Line], request: Request) -> list[Line]:
    for block in islice(_closing_blocks(lines, request), _MAX_BLOCKS):
        if _is_a_check(block, lines[: block.start], request):
            return lines[: block.start]
    return lines


def _closing_blocks(lines: list[Line], request: Request) -> Iterator[_Block]:
    """The lists and tables that nothing follows but a few remarks, from the top down."""
    for start in range(max(1, len(lines) - _MAX_LINES), len(lines)):
        line, first_row = lines[start], start
        if _is_a_heading(line):
            first_row += 1
        elif not _is_a_row(line) or (_is_a_row(lines[start - 1]) and not line.opens_paragraph):
            continue  # prose, or a later row of a block
        if first_row + 1 < len(lines) and "|" in lines[first_row].text:  # a table's column names
            first_row += 1
        heading = " ".join(line.text for line in lines[start:first_row]).lower()
        body = lines[first_row:]
        rows = body if _ANNOUNCES_A_CHECK.search(heading) else list(takewhile(_is_a_row, body))
        remarks = body[len(rows) :]
        is_at_the_end = len(remarks) <= _MAX_REMARKS_AFTER
        if rows and is_at_the_end and all(_is_a_remark(line.text, request) for line in remarks):
            yield _Block(start, heading, rows)


def _is_a_check(block: _Block, above: list[Line], request: Request) -> bool:
    """Whether most of a block's rows report on the answer above it, or tick something off."""
    if not _holds_an_answer(above, request):
        return False
    heading = block.heading
    answer = " ".join(line.text for line in above)
    rows = [_row_text(row) for row in block.rows]
    is_story = is_a_sentence_or_story(above, request)
    is_named = bool(_ANNOUNCES_A_CHECK.search(heading) or _NAMES_A_CHECK.search(heading))
    is_a_table_of_counts = "|" in heading and _COUNTS.search(" ".join([heading, *rows]))
    if is_a_table_of_counts and (is_named or is_story):
        return True
    used = [keyword for keyword in request.keywords if index_of(answer).find(keyword)]
    # A song repeats its lines too, but not under a heading or a label such as "Sentence 3:".
    quotable = _bare_words(answer) if heading or block.rows[0].label else ""
    reports = {row for row in rows if _is_a_report(row, quotable, used, request, is_story)}
    checked = [row for row in rows if row in reports or _TICK.search(row)]
    # Ticks alone may be an advert's or a list of chores.
    return (is_named or bool(reports)) and len(checked) > len(rows) / 2


def _is_a_report(row: str, answer: str, used: list[str], request: Request, is_story: bool) -> bool:
    """Whether a row ticks off a `used` keyword, speaks of a rule, or quotes from the answer."""
    is_ticked = _TICK.search(row) is not None
    if is_ticked and talk_in(row, request).other_words <= 1 and any(map(index_of(row).find, used)):
        return True
    if speaks_of_the_rules(row, request):
        return is_ticked or is_story or not _DEMANDS.search(row)  # a guide may give such rules
    cells = (_bare_words(cell) for cell in row.split("|"))
    # A cell quotes the answer if it has three words or more, and all stand there in a row.
    return any(len(cell.split()) >= 3 and cell in answer for cell in cells)


def _bare_words(text: str) -> str:
    """The words alone, padded so that `in` matches whole words: "A(1) dog(2)" gives " a dog "."""
    return f" {' '.join(atoms(_NUMBERS.sub(' ', text)))} "


def _row_text(line: Line) -> str:
    return line.text[:_MAX_ROW_LENGTH].lower() + (" ✓" if line.is_ticked else "")


def _is_a_row(line: Line) -> bool:
    text = _row_text(line)
    return line.is_item or "|" in text or _TICK.search(text) is not None


def _is_a_heading(line: Line) -> bool:
    if len(line.text) > _MAX_HEADING_LENGTH:
        return False
    is_set_off = line.is_heading or line.is_emphasised or line.text.endswith(":")
    return is_set_off or _ANNOUNCES_A_CHECK.search(line.text.lower()) is not None


def _holds_an_answer(above: list[Line], request: Request) -> bool:
    """Whether some lines are more than a lead-in and a title. If not, the list is the answer."""
    texts = (line.text for line in above if not (line.is_heading or line.text.endswith(":")))
    return any(talk_in(text, request).evidence < 2 for text in texts)


def _is_a_remark(text: str, request: Request) -> bool:
    """Whether a line has a cue of talk (words to the user), or speaks of the rules."""
    return talk_in(text, request).evidence > 0 or speaks_of_the_rules(text, request)
