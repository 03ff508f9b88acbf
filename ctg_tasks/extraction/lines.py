"""Lines of a response that remember where each of their characters came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ctg_tasks.text.endings import is_wrapped
from ctg_tasks.text.sentences import line_sentences

_LINE = re.compile(r"[^ \n][^\n]*")


class Request(NamedTuple):
    """What the response was asked for. `relation` is the plain name of one between the keywords,
    which may then be a whole answer by themselves. In a retry, `prompt` is still the first one."""

    prompt: str
    keywords: tuple[str, ...]
    one_sentence: bool
    relation: str = ""
    is_retry: bool = False


@dataclass(slots=True)
class Line:
    """`origins[i]` is the offset of `text[i]` in the normalised response."""

    text: str
    origins: Sequence[int]
    opens_paragraph: bool = True
    is_item: bool = False
    is_ticked: bool = False  # an item whose box is, as in "- [x]"
    is_indented: bool = False
    is_heading: bool = False
    is_emphasised: bool = False
    follows_rule: bool = False
    label: str = ""

    def sentences(self) -> list[tuple[int, int]]:
        return _sentences(self.text)

    @property
    def opening(self) -> str:
        return self.text[: self.sentences()[0][1]]

    def part(self, start: int, end: int | None = None) -> "Line":
        """A slice of this line, without the spaces around it."""
        piece = self.text[start:end]
        text = piece.strip(" ")
        start += len(piece) - len(piece.lstrip(" "))
        return replace(self, text=text, origins=self.origins[start : start + len(text)])

    def without(self, spans: Iterable[tuple[int, int]]) -> "Line":
        """This line less some sorted spans."""
        return self.replaced((start, end, "") for start, end in spans)

    def replaced(self, changes: Iterable[tuple[int, int, str]]) -> "Line":
        """This line with other text, which is no longer, for each of some sorted spans."""
        pieces, done = [], 0
        origins: list[int] = []
        for start, end, new in changes:
            pieces.append(self.text[done:start] + new)
            origins += self.origins[done : start + len(new)]
            done = max(done, end)
        if not pieces:
            return self
        text, origins = "".join(pieces) + self.text[done:], [*origins, *self.origins[done:]]
        return replace(self, text=text, origins=origins).part(0)


@lru_cache(maxsize=256)
def _sentences(text: str) -> list[tuple[int, int]]:
    return list(line_sentences(text)) or [(0, len(text))]


def split_lines(whole: Line) -> list[Line]:
    """The lines that are not blank."""
    lines: list[Line] = []
    end = 0
    for match in _LINE.finditer(whole.text):
        start, text = match.start(), match[0].rstrip(" ")
        opens_paragraph = not lines or whole.text.count("\n", end, start) > 1
        end = start + len(text)
        is_indented = whole.text.endswith("  ", 0, start)
        lines.append(Line(text, whole.origins[start:end], opens_paragraph, is_indented=is_indented))
    return lines


def join_lines(lines: Sequence[Line]) -> Line:
    """One text: paragraphs apart by a blank line, wrapped lines rejoined, the rest as they were."""
    if len(lines) == 1:
        return lines[0]
    pieces: list[str] = []
    origins: list[int] = []
    for index, line in enumerate(lines):
        if index:
            gap = " " if continues(lines[index - 1], line) else "\n" * (1 + line.opens_paragraph)
            pieces.append(gap)
            origins += [origins[-1] + 1] * len(gap)
        pieces.append(line.text)
        origins += line.origins
    return Line("".join(pieces), origins)


def continues(previous: Line, line: Line) -> bool:
    """Whether a line is the wrapped rest of the one before."""
    if line.opens_paragraph or line.is_item or line.is_heading or previous.is_heading:
        return False
    return is_wrapped(previous.text, line.text)
