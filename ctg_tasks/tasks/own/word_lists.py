"""Word lists: the paper's, and a team's own."""

import re
from pathlib import Path

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import read_text
from ctg_tasks.io.records import read_records

MAX_MEGABYTES = 20
_COLUMNS = ("word", "words", "keyword", "keywords")
_SEPARATORS = re.compile(r"[;\t]|,(?!\d)")
# A spreadsheet's last row, such as "Total: 99 words".
_TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum)(?: words)?\b[\W\d]*(?:words\W*)?", re.I)


def read_word_list(path: Path) -> list[str]:
    """Read the distinct words or phrases of a text file, or of a table's `word` column."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx")
    entries = _table_entries(path) if is_table else _text_entries(path)
    where, last = next((entry for entry in reversed(entries) if entry[1].strip()), ("", ""))
    if _TOTAL.fullmatch(last.strip()) and not re.fullmatch("[a-z]+", last.strip()):
        remedy = "Remove it. If it is one of the words, move it up or write it in lower case."
        raise CTGError(f'{where}: "{last.strip()}" looks like a row of totals. {remedy}')
    distinct: dict[str, str] = {}
    for where, entry in entries:
        word = " ".join(entry.replace("\u200b", "").replace("\ufeff", "").split()).strip('"“”')
        if word and not any(character.isalnum() for character in word):
            raise CTGError(f"{where}: {word!r:.80} is not a word. Remove it.")
        if word:
            distinct.setdefault(word.casefold(), word)
    if not distinct:
        raise CTGError(f"{path}: has no words. Write one word or phrase a line.")
    return list(distinct.values())


def _text_entries(path: Path) -> list[tuple[str, str]]:
    """Read a text file's entries, without # comments, each after its location for messages."""
    lines = [
        (f"{path}, line {number}", [cell for cell in _SEPARATORS.split(text) if cell.strip()])
        for number, line in enumerate(read_text(path, MAX_MEGABYTES).split("\n"), 1)
        if (text := re.sub(r"(^|\s)#.*", "", line).strip())
    ]
    for where, cells in lines:
        # One line of many words is a list; many such lines may be a table of words and notes.
        if len(cells) > 1 and len(lines) > 1:
            remedy = 'Write one word or phrase a line, or use a .csv file with a "word" column.'
            raise CTGError(f"{where}: has {len(cells)} entries. {remedy}")
    return [(where, cell) for where, cells in lines for cell in cells]


def _table_entries(path: Path) -> list[tuple[str, str]]:
    """Read the cells of a table's word column, each after its location for messages."""
    expected = 'a column named "word"'
    entries = []
    for record in read_records(
        path, lambda columns: any(name in columns for name in _COLUMNS), expected, MAX_MEGABYTES
    ):
        word = next((record.fields[name] for name in _COLUMNS if name in record.fields), None)
        if not isinstance(word, str):
            raise CTGError(f"{record.where}: needs {expected} that holds text.")
        entries.append((record.where, word))
    return entries
