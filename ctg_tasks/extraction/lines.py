"""Lines of a response that remember where each of their characters came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from ctg_tasks.core.errors import CTGError
from ctg_tasks.text.endings import is_wrapped
from ctg_tasks.text.matching import Span
from ctg_tasks.text.sentences import line_sentences
from ctg_tasks.text.words import has_word

_LINE = re.compile(r"[^ \n][^\n]*")

# A story is judged without the talk around it. A reply is judged whole, as its reader sees it.
Reading = Literal["story", "reply"]


class Request(NamedTuple):
    """What the model was asked for. In a retry, `prompt` is still the first prompt.

    `relation` names the dependency relation asked for between the keywords, if any. The keywords
    alone may then be a whole answer.
    """

    prompt: str
    keywords: tuple[str, ...]
    one_sentence: bool
    relation: str = ""
    is_retry: bool = False
    is_reply: bool = False
    bans_cover_talk: bool = False

    def read_as(self, reading: str | None) -> "Request":
        """This request in a `Reading`. None is a story in which bans also cover the talk."""
        if reading == "reply":  # its keywords may stand in any of its sentences
            return self._replace(is_reply=True, one_sentence=False)
        if reading not in ("story", None):
            raise CTGError(f'The reading must be "story" or "reply", not {reading!r:.80}.')
        return self if reading else self._replace(bans_cover_talk=True)


@dataclass(slots=True)
class Line:
    """A line without its markup, which the other fields describe.

    `origins[i]` is the offset of `text[i]` in the normalised response.
    """

    text: str
    origins: Sequence[int]
    opens_paragraph: bool = True
    is_item: bool = False  # of a list
    is_ticked: bool = False  # as in "- [x]"
    is_indented: bool = False
    is_heading: bool = False
    is_emphasised: bool = False
    follows_rule: bool = False  # a horizontal rule, such as "---"
    label: str = ""  # such as "Answer: "
    is_outside_body: bool = False  # a reply's subject, greeting, heading or signature

    def sentences(self) -> list[Span]:
        return _sentences(self.text)

    @property
    def first_sentence(self) -> str:
        return self.text[: self.sentences()[0][1]]

    def part(self, start: int, end: int | None = None) -> "Line":
        """A slice of this line, without the spaces around it."""
        piece = self.text[start:end]
        text = piece.strip(" ")
        start += len(piece) - len(piece.lstrip(" "))
        return replace(self, text=text, origins=self.origins[start : start + len(text)])

    def without(self, spans: Iterable[Span]) -> "Line":
        """This line without some sorted spans."""
        return self.replaced((start, end, "") for start, end in spans)

    def replaced(self, changes: Iterable[tuple[int, int, str]]) -> "Line":
        """This line with each sorted span replaced by new text, which must not be longer."""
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
def _sentences(text: str) -> list[Span]:
    return list(line_sentences(text)) or [(0, len(text))]


def split_lines(whole: Line) -> list[Line]:
    lines: list[Line] = []
    end = 0
    for match in _LINE.finditer(whole.text):
        start = match.start()
        text = match[0].rstrip(" ")
        opens_paragraph = not lines or whole.text.count("\n", end, start) > 1
        end = start + len(text)
        is_indented = whole.text.endswith("  ", 0, start)
        lines.append(Line(text, whole.origins[start:end], opens_paragraph, is_indented=is_indented))
    return lines


def without_spans(lines: list[Line], spans_in: Callable[[Line], Iterable[Span]]) -> list[Line]:
    """Cut the spans that `spans_in` finds out of each line, and drop lines with no word left."""
    kept = [line.without(spans_in(line)) for line in lines]
    return lines if kept == lines else [line for line in kept if has_word(line.text)]


def lines_from(lines: list[Line], index: int, offset: int) -> list[Line]:
    """All the text from an offset in the line at `index` onwards."""
    rest = lines[index].part(offset)
    return [rest, *lines[index + 1 :]] if rest.text else lines[index + 1 :]


def join_lines(lines: Sequence[Line]) -> Line:
    """The lines as one text, with a blank line between paragraphs and wrapped lines rejoined."""
    if len(lines) == 1:
        return lines[0]
    pieces: list[str] = []
    origins: list[int] = []
    for index, line in enumerate(lines):
        if index:
            line_break = "\n\n" if line.opens_paragraph else "\n"
            gap = " " if continues(lines[index - 1], line) else line_break
            pieces.append(gap)
            origins += [origins[-1] + 1] * len(gap)
        pieces.append(line.text)
        origins += line.origins
    return Line("".join(pieces), origins)


def continues(previous: Line, line: Line) -> bool:
    """Whether `line` only continues `previous`, which was wrapped in mid-sentence."""
    if line.opens_paragraph or line.is_item or line.is_heading or previous.is_heading:
        return False
    is_body = not (line.is_outside_body or previous.is_outside_body)
    return is_body and is_wrapped(previous.text, line.text)
