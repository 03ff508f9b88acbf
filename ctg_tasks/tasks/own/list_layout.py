"""The entries of a list as typed or pasted, without headings and markers (numbers, bullets)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ctg_tasks.core.errors import CTGError
from ctg_tasks.text.characters import CIRCLED_NUMBERS

_WORDS = r"(?:(?:key ?)?words|word ?list)"
_LIST_NAME = rf"\b(?:{_WORDS}|list|vocab(?:ulary)?|terms|phrases|nouns|verbs|adjectives|adverbs)\b"
_PLAIN_TITLE = re.compile(rf"(?:(?:my|our|the|list of) )*(?:{_WORDS}|(?:key)?word)", re.I)
_NAMES_A_LIST = re.compile(_LIST_NAME, re.I)
# "Words: " or "Our nouns: ", before the entries on the same line.
_LABEL = re.compile(rf"^[\w* ]{{0,40}}(?:\b{_WORDS}|{_LIST_NAME}(?=.*[,;]))\** ?[:=]\** +", re.I)
_MARKDOWN_HEADING = re.compile(r"#+(?: .*)?")
_HEADING = re.compile(r".*[:：][*_]*|\[[^][,;]+\]|[-=]{2,9} ?\w.*[-=]{2}")
_BOLD = re.compile(r"\*\*[^*]+\*\*")
_UNDERLINE = re.compile(r"[|: ]*[-=]{3}[-=|: ]*")
# A code fence, a horizontal rule, or a bracket of a JSON or Python list.
_DIVIDER = re.compile(rf"(?:```|~~~) ?\w*|{_UNDERLINE.pattern}|[-*_ ]{{3,}}|(?:\w+ ?= ?)?\[|\]")

_CHECK_BOX = r"\[[ xX]?\](?!\S)"
_BULLET = rf"[-*+–—>](?!\S)|o\t|[•◦▪▫■□‣⁃●○·➢➤►→☐☑☒✓✔✅\uf0b7\uf0a7]\ufe0f?|{_CHECK_BOX}"
_LETTER = r"(?:[A-Za-z]|[ivx]{2,6}|[IVX]{2,6})"
_NUMBER = (
    rf"[(\[]?(?:\d{{1,6}}|{_LETTER})\.?[)\]](?!\S)|\d{{1,6}}(?:[.:](?!\S)|\t)"
    rf"|\(?\d{{1,6}}\)(?=[^\W\d])|[{CIRCLED_NUMBERS}]"
)
_MARKER = re.compile(rf"(?:(?:{_BULLET})\s*){{0,3}}(?:{_NUMBER}|{_BULLET})(?:\s*{_CHECK_BOX})?")
# These also begin real entries, such as "A. Lincoln", "3.x", "3 - way" and "-ing".
_DOUBTFUL_MARKER = re.compile(
    rf"(?P<letter>{_LETTER})\.\s|(?:\d{{1,6}}(?:\.| ?[-–] )|[-*+])(?=[^\W\d])"
)
_COUNTING_STARTS = (["a", "b"], ["i", "ii"], ["1", "2"], ["01", "02"], ["0", "1"], ["1.1", "1.2"])
_SEPARATOR = r"[;\t]|,(?!\d)|,(?=\d+[.)] )|(?<!\S)\|(?!\S)|\s(?=• )"
_NEXT_NUMBER = r"\s(?=\(?(?:\d{1,3}|[b-z])[.)] )"
_QUOTED = r'`[^`]+`|(?<![^\s,;])"[^"]+"|“[^“”]+”'
# A list in brackets, or in the quotes that a spreadsheet puts around a cell.
_ENCLOSED_LINE = re.compile(r'\[.*\]|"[^",;]*[,;][^"]*"')
_WRAPPED = re.compile(r"(\*{1,3}|_(?!_)|')(?P<inner>.+)\1|[‘«](?P<quoted>.+)[’»]")
_NOTE = re.compile(r"\S(?::| [-–—=]| ->) \S|\S \([^()]+\)$")


@dataclass(frozen=True)
class ListEntry:
    """A line or cell of a list. `marker` is the number or bullet that was taken off its text."""

    where: str
    text: str
    indent: int = 0
    follows_gap: bool = False
    follows_heading: bool = False
    marker: str = ""

    def __str__(self) -> str:
        return f"{self.marker} {self.text}".strip()[:80]

    def error(self, problem: str) -> CTGError:
        remedy = "To keep an entry exactly as it is, put it in `backticks`."
        return CTGError(f'{self.where}: "{self}" {problem} {remedy}')


def _with_next(entries: Sequence[ListEntry]) -> Iterator[tuple[ListEntry, ListEntry]]:
    """Pair each entry with the one below it, and the last with an empty entry."""
    return zip(entries, [*entries[1:], ListEntry("", "")], strict=False)


def unquoted(text: str) -> str:
    """Strip an entry of a trailing comma, and of the quotes or emphasis around it."""
    text = text.strip().rstrip(",;").strip().strip('"“”„')
    wrapped = _WRAPPED.fullmatch(text)
    return (wrapped["inner"] or wrapped["quoted"]).strip('"“”').rstrip(",") if wrapped else text


def without_headings(lines: Sequence[ListEntry]) -> list[ListEntry]:
    """Drop blank lines, fences, rules, and the headings that are written as such: "Nouns:"."""
    kept: list[ListEntry] = []
    follows_gap, follows_heading, has_headings = True, False, False
    all_are_bold = all(_BOLD.fullmatch(line.text) for line in lines if line.text[:1].strip("#"))
    for line, below in _with_next(lines):
        text = line.text
        is_underlined = follows_gap and _UNDERLINE.fullmatch(below.text) and not _MARKER.match(text)
        is_bold_title = _BOLD.fullmatch(text) and text[2].isupper() and not all_are_bold
        is_markdown = _MARKDOWN_HEADING.fullmatch(text)
        if not text or _DIVIDER.fullmatch(text):
            follows_gap = True
        elif is_markdown or is_underlined or is_bold_title or _HEADING.fullmatch(text):
            if not (is_markdown or follows_gap or has_headings or _MARKER.match(below.text)):
                raise line.error("may be a heading. If it is one, put a blank line above it.")
            follows_gap = follows_heading = has_headings = True
        else:
            kept.append(replace(line, follows_gap=follows_gap, follows_heading=follows_heading))
            follows_gap = follows_heading = False
    return kept


def split_line(line: ListEntry, separator: str = _SEPARATOR) -> list[ListEntry]:
    """Split a line such as "Words: cat, dog, and fish" or "1. cat 2. dog" into its entries."""
    text = _LABEL.sub("", line.text)
    marker = _MARKER.match(text)
    if not marker and _ENCLOSED_LINE.fullmatch(text):
        text = text[1:-1]
    if marker or text.startswith("a. "):
        separator += f"|{_NEXT_NUMBER}"
    # A tab or a number may follow a marker without starting a second entry.
    start, cells = 0, []
    quoted_or_separator = re.compile(f"{_QUOTED}|(?P<separator>{separator})")
    for found in quoted_or_separator.finditer(text, marker.end() + 1 if marker else 0):
        if found["separator"]:
            cells.append(text[start : found.start()].strip())
            start = found.end()
    cells = [cell for cell in [*cells, text[start:].strip()] if cell]
    if len(cells) > 1:
        if re.match(r"\w.*: ", cells[0]) and not marker:
            raise line.error("may start with a heading. If so, put that on a line of its own.")
        if re.match(r"(?!and |or )\w.* (?:and|or) ", cells[-1]):
            raise line.error("may end in two entries. If so, put a comma between them.")
        cells[-1] = re.sub(r"^(?:and|or) ", "", cells[-1])
    first = [replace(line, text=cell) for cell in cells[:1]]
    return first + [ListEntry(line.where, cell, line.indent) for cell in cells[1:]]


def without_markers(entries: Sequence[ListEntry]) -> list[ListEntry]:
    """Take off numbers, bullets and check boxes, and drop the titles above marked entries."""
    entries = [_split_marker(entry, _MARKER) for entry in entries]
    if _have_doubtful_markers([entry for entry in entries if not entry.marker]):
        entries = [_split_marker(entry, _DOUBTFUL_MARKER) for entry in entries]
    marked = [entry for entry in entries if entry.marker]
    if not marked:
        return entries
    if len(marked) == 1 and re.match(r"\d+[.:] [A-Z]", str(marked[0])):  # such as "1. FC Köln"
        raise marked[0].error("is the only entry with a number. Remove the number.")
    for entry, below in _with_next(entries):
        if entry.marker and below.marker and below.indent > entry.indent + 1:
            raise entry.error("has a list under it. End it with a colon, or indent them alike.")
        if not entry.marker and not _heads_marked_entries(entry, below):
            remedy = "Mark every entry or none, and end a heading with a colon."
            raise entry.error(f'has no number or bullet, unlike "{marked[0]}". {remedy}')
    return [entry for entry in marked if entry.text]


def _split_marker(entry: ListEntry, pattern: re.Pattern[str]) -> ListEntry:
    marker = pattern.match(unquoted(entry.text))
    if entry.marker or not marker:
        return entry
    return replace(entry, marker=marker[0].strip(), text=marker.string[marker.end() :].strip())


def _have_doubtful_markers(entries: list[ListEntry]) -> bool:
    """Whether most entries start with what may be a marker, and any letters among those count up.

    Raise if they count up but could also be quantities ("1 day") or initials ("A. Lincoln").
    """
    texts = [unquoted(entry.text) for entry in entries]
    majority = max(2, len(entries) // 2 + 1)
    markers = [marker for text in texts if (marker := _DOUBTFUL_MARKER.match(text))]
    if len(markers) < majority:
        numbers = [number for text in texts if (number := re.match(r"([\d.]*\d)\.? ", text))]
        if len(numbers) >= majority and [number[1] for number in numbers[:2]] in _COUNTING_STARTS:
            first = entries[texts.index(numbers[0].string)]
            raise first.error('may be numbered. If so, write "1." or remove the numbers.')
        return False
    letters = [marker["letter"].lower() for marker in markers if marker["letter"]]
    if letters and letters[:2] not in _COUNTING_STARTS:
        return False
    if re.match(r"A\. [A-Z]", markers[0].string):
        first = entries[texts.index(markers[0].string)]
        raise first.error('may be lettered or a name. If it is lettered, write "A)".')
    return True


def _heads_marked_entries(entry: ListEntry, below: ListEntry) -> bool:
    """Whether an unmarked line is a title, and not an entry that has lost its marker."""
    if not below.marker:
        return False
    starts_counting = re.fullmatch(r"\W*(?:0*1|[aAiI①])\W*", below.marker)
    is_only_capital = entry.text[:1].isupper() and below.text.islower()
    stands_out = is_only_capital or _NAMES_A_LIST.search(entry.text) or below.follows_gap
    return bool(entry.follows_gap and (starts_counting or stands_out))


def without_titles(entries: Sequence[ListEntry]) -> list[ListEntry]:
    """Drop a title such as "Keywords" from an unmarked list, and raise for what only may be one."""
    blocks: list[list[ListEntry]] = []
    for entry in entries:
        if entry.follows_gap or not blocks:
            blocks.append([])
        blocks[-1].append(entry)
    if len(blocks) == len(entries) > 1:  # blank lines between all entries set none apart
        blocks = [list(entries)]
    all_are_headed = len(blocks) > 1 and all(map(_starts_with_only_capital, blocks))
    kept = []
    for block in blocks:
        title = unquoted(block[0].text)
        stands_alone = len(block) == 1 and block is not blocks[-1]
        names_a_list = _NAMES_A_LIST.search(title) and (title[:1].isupper() or stands_alone)
        is_set_apart = all_are_headed or (stands_alone and title[:1].isupper())
        is_plain_title = _PLAIN_TITLE.fullmatch(title) and block is blocks[0]
        if block[0].marker or block[0].follows_heading or title.startswith("`"):
            kept += block
        elif (is_plain_title and title[0].isupper()) or (names_a_list and is_set_apart):
            kept += block[1:]
        elif is_plain_title or names_a_list or is_set_apart:
            raise block[0].error("may be a heading. If it is one, end it with a colon.")
        else:
            kept += block
    return kept


def _starts_with_only_capital(block: list[ListEntry]) -> bool:
    """Whether only the first entry has a capital, as in "Animals", "cat", "dog"."""
    return block[0].text[:1].isupper() and all(entry.text.islower() for entry in block[1:])


def refuse_notes(entries: Sequence[ListEntry]) -> None:
    """Raise if most entries look like "invoice - a bill". A few may be real, like "a - b"."""
    noted = [entry for entry in entries if _NOTE.search(entry.text) and entry.text[-1] != "`"]
    if len(noted) > max(1, len(entries) // 2):
        raise noted[0].error('may be a word and a note. Start each note with " # ".')
