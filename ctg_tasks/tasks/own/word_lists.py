"""Word lists: the paper's, and a team's own."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ctg_tasks.constraints.base import findable_keyword
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import read_text
from ctg_tasks.io.records import read_records
from ctg_tasks.tasks.own.list_layout import (
    ListEntry,
    refuse_notes,
    split_line,
    unquoted,
    without_headings,
    without_markers,
    without_titles,
)

MAX_MEGABYTES = 20
ONE_WORD_FIELDS = ("word", "before", "after")
_COLUMNS = ("word", "words", "keyword", "keywords")
_COMMENT = re.compile(r"(?:^|\s)(?:#|// |<!--).*")
# Any other line break in a cell only wraps a phrase.
_BREAK_BEFORE_MARKER = re.compile(r"\n(?= *(?:\(?\w{1,3}[.)]|[-*•]) )")
# A spreadsheet's last row, such as "Total: 99 words".
TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum)(?: words)?\b[\W\d]*(?:words\W*)?", re.I)


def read_word_list(path: Path) -> list[str]:
    """Read the distinct words or phrases of a text file, or of a table's `word` column."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx")
    entries = _table_entries(path) if is_table else _text_entries(path)
    if not (words := _words(entries)):
        raise CTGError(f"{path}: has no words. Write one word or phrase a line.")
    last = entries[-1]
    if TOTAL.fullmatch(last.text) and not (re.fullmatch("[a-z]+", last.text) or last.marker):
        remedy = "Remove it. If it is one of the words, move it up or write it in lower case."
        raise CTGError(f'{last.where}: "{last}" looks like a row of totals. {remedy}')
    refuse_notes(entries)
    distinct: dict[str, str] = {}
    for word in words:
        distinct.setdefault(word.casefold(), word)
    return list(distinct.values())


def words_in_cell(cell: str, where: str, separator: str = r"[,;|]") -> list[str]:
    """Read the words that were typed into one cell of an item file, on one line or several."""
    lines = [_entry(where, line) for line in cell.split("\n")]
    if len(lines) > 1:
        lines = without_headings(lines)
    entries = [entry for line in lines for entry in split_line(line, separator)]
    return [word.strip("'") for word in _words(without_markers(entries))]


def is_text_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(member, str) for member in value)


def unmarked_words(words: Sequence[str], where: str) -> list[str]:
    """Take any numbers or bullets off words that are already apart, as in a YAML list."""
    entries = without_markers([ListEntry(where, word) for word in words])
    has_layout = any(entry.marker or entry.text.startswith("`") for entry in entries)
    return _words(entries) if has_layout else list(words)


def _entry(where: str, line: str) -> ListEntry:
    line = line.replace("\u200b", "").replace("\ufeff", "")
    margin = line.removesuffix(line.lstrip())
    return ListEntry(where, line.strip(), indent=len(margin.expandtabs()))


def _words(entries: Sequence[ListEntry]) -> list[str]:
    """Unquote each entry, and raise for one that no answer could match."""
    words = []
    for entry in entries:
        if word := " ".join(unquoted(entry.text).strip("`").split()):
            try:
                words.append(findable_keyword(word))
            except ValueError as error:
                raise CTGError(f"{entry.where}: {error}") from None
    return words


def _text_entries(path: Path) -> list[ListEntry]:
    """Read a text file that has one entry a line, or all its entries on one line."""
    lines = []
    for number, line in enumerate(read_text(path, MAX_MEGABYTES).split("\n"), 1):
        # A line that is all comment counts as a heading, as it is in Markdown.
        text = "#" if _COMMENT.fullmatch(line.strip()) else _COMMENT.sub("", line)
        lines.append(_entry(f"{path}, line {number}", text))
    entries = [entry for line in without_headings(lines) for entry in split_line(line)]
    entries = without_titles(without_markers(entries))
    entries_by_line = Counter(entry.where for entry in entries)
    for where, count in entries_by_line.items():
        # One line of many words is a list; many such lines may be a table of words and notes.
        if count > 1 and len(entries_by_line) > 1:
            remedy = (
                "Write one word or phrase a line, in `backticks` if it holds a comma, "
                'or use a .csv file with a "word" column.'
            )
            raise CTGError(f"{where}: has {count} entries. {remedy}")
    return entries


def _table_entries(path: Path) -> list[ListEntry]:
    expected = 'a column named "word"'
    cells = []
    for record in read_records(
        path, lambda columns: any(name in columns for name in _COLUMNS), expected, MAX_MEGABYTES
    ):
        word = next((record.fields[name] for name in _COLUMNS if name in record.fields), None)
        if not isinstance(word, str):
            raise CTGError(f"{record.where}: needs {expected} that holds text.")
        cells += [_entry(record.where, line) for line in _BREAK_BEFORE_MARKER.split(word)]
    return without_markers(without_headings(cells))
