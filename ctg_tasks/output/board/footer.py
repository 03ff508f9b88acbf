"""Telling a table's own rows from the totals, notes and further tables under them.

A new row a little too high does no harm, so in doubt a row counts as part of the footer.
"""

import re
from collections.abc import Sequence
from itertools import accumulate

from ctg_tasks.output.board.cells import CellNumber, count_filled, number_in

# As in "Average (all)" or "Grand total", but not "Mean-Teacher".
_TOTAL = re.compile(
    r"(?:grand |macro[ -]?|weighted )?"
    r"(?:(?:sub)?total|sum|overall|average|avg|mean|median|std|stdev|m(?:ax|in)(?:imum)?|best)s?"
    r"\.?(?:$|[ :(])",
    re.I,
)
_NOTE = re.compile(
    r"(?:note|source|legend|(?:last )?updated)s?\b(?!-)|[\w ]+:(?: |$)|[*#†‡(]", re.I
)
_PROSE = re.compile(r"\b[A-Za-z]+ [a-z]+ [a-z]+\b")
# As in "org/model-7b (4bit)" or "llama3:8b", but not a capitalised word such as "Confidential".
_MODEL_ID = re.compile(r"(?![A-Z][a-z]+$)[\w./-]+(?::\w\S*)?(?: \(.*\))?")
_COUNT_OF_THINGS = re.compile(r"[\d.,]+ [^\W\d]{2}")  # such as "3 seeds"
_Figures = dict[int, CellNumber]  # a row's numbers by column


def is_footer_label(name: str) -> bool:
    return bool(_TOTAL.match(name) or _NOTE.match(name))


def model_rows(rows: Sequence[list[str]], key_index: int) -> list[int]:
    """Return the indices of the rows that are models, down to the first totals. A row without
    figures is a note, unless it follows the models and is named like one."""
    named: dict[int, str] = {}
    figures: dict[int, _Figures] = {}
    follows_gap = False
    for index, cells in enumerate(rows):
        name = "".join(cells[key_index : key_index + 1]).strip()
        filled = count_filled(cells)
        own_figures = _figures_in(cells, key_index)
        # After a blank row, a header or a label with one value starts something else.
        starts_other = follows_gap and filled > 1 and (filled == 2 or not own_figures)
        if named and (_TOTAL.match(name) or starts_other):
            break
        follows_gap = bool(named) and (not filled or (follows_gap and filled == 1))
        if name and not is_footer_label(name):
            named[index] = name
            if own_figures:
                figures[index] = own_figures
    if not figures:
        return [index for index, name in named.items() if not _PROSE.search(name)]
    # Drop unlabelled totals from the end, then take in models that have no figures yet.
    while _sums_up(named[last := max(figures)], figures[last], list(figures.values())[:-1]):
        del figures[last], named[last]
    while _MODEL_ID.fullmatch(named.get(last + 1, "")):
        last += 1
    return [index for index in named if index <= last]


def _figures_in(cells: list[str], key_index: int) -> _Figures:
    return {
        index: number
        for index, cell in enumerate(cells)
        if index != key_index and not _COUNT_OF_THINGS.match(cell) and (number := number_in(cell))
    }


def _sums_up(name: str, figures: _Figures, above: list[_Figures]) -> bool:
    """Whether a row, in any language, holds sums or means of the rows above. Typed totals are not
    updated, so they may stand for only the first of those rows."""

    def is_total(column: int, figure: CellNumber) -> bool:
        values = [row[column].value for row in above if column in row]
        sums = list(accumulate(values))
        means = [total / count for count, total in enumerate(sums, 1)]
        rounding = 0.501 / 10**figure.decimals  # half of the last digit shown
        is_tie = figure.value in values  # then it is more likely a model with an equal score
        return not is_tie and any(abs(figure.value - t) < rounding for t in sums[1:] + means[1:])

    is_worded = not re.search(r"[\d/_-]", name)  # most models' names have a digit, / _ or -
    return is_worded and all(is_total(column, figure) for column, figure in figures.items())
