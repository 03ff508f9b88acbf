"""Lines of a response that remember where each of their characters came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ctg_tasks.text.phrases import word_set
from ctg_tasks.text.sentence_cues import SENTENCE_STARTERS

_LINE = re.compile(r"[^ \n][^\n]*")
_FINISHED = re.compile(r"""[.!?。।؟][\W_]{0,12}$|[—"]$|--$""")
_CANNOT_END_A_SENTENCE = word_set(
    "a an the of and or but to with from at into my his their its our your whose than"
)
_ENDS_WITH_A_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof)\.$")
_LIST_NUMBER = re.compile(r"\d{1,3}[.)]")
# Lines of verse are rarely this long, and wrapped prose rarely shorter.
_WRAP_WIDTH = 60
SPEAKER = re.compile(r"[\w .()']{1,30}: ")


@dataclass(slots=True)
class Line:
    """`origins[i]` is the offset of `text[i]` in the normalised response."""

    text: str
    origins: Sequence[int]
    opens_paragraph: bool = True
    is_item: bool = False
    is_heading: bool = False
    is_emphasised: bool = False

    def part(self, start: int, end: int | None = None) -> "Line":
        """A slice of this line, without the spaces around it."""
        piece = self.text[start:end]
        text = piece.strip(" ")
        start += len(piece) - len(piece.lstrip(" "))
        return self._with(text, self.origins[start : start + len(text)])

    def without(self, spans: Iterable[tuple[int, int]]) -> "Line":
        """This line less some sorted spans."""
        pieces, done = [], 0
        origins: list[int] = []
        for start, end in spans:
            pieces.append(self.text[done:start])
            origins += self.origins[done:start]
            done = max(done, end)
        if not pieces:
            return self
        origins += self.origins[done:]
        return self._with("".join(pieces) + self.text[done:], origins).part(0)

    def _with(self, text: str, origins: Sequence[int]) -> "Line":
        return Line(
            text,
            origins,
            self.opens_paragraph,
            self.is_item,
            self.is_heading,
            self.is_emphasised,
        )


def split_lines(whole: Line) -> list[Line]:
    """The lines that are not blank."""
    lines: list[Line] = []
    end = 0
    for match in _LINE.finditer(whole.text):
        start, text = match.start(), match[0].rstrip(" ")
        opens_paragraph = not lines or whole.text.count("\n", end, start) > 1
        end = start + len(text)
        lines.append(Line(text, whole.origins[start:end], opens_paragraph))
    return lines


def join_lines(lines: Sequence[Line]) -> Line:
    """One text: paragraphs apart by a blank line, wrapped lines rejoined, the rest as they were."""
    if len(lines) == 1:
        return lines[0]
    pieces: list[str] = []
    origins: list[int] = []
    for index, line in enumerate(lines):
        if index:
            gap = (
                "\n\n"
                if line.opens_paragraph
                else " "
                if continues(lines[index - 1], line)
                else "\n"
            )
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


def is_wrapped(line: str, following: str) -> bool:
    """Whether the break between two adjacent lines plainly falls inside a sentence."""
    if not line or not following:
        return False
    if is_finished(line):
        return _ENDS_WITH_A_TITLE.search(line[-6:]) is not None
    if following[0].islower():
        return not SPEAKER.match(following)
    # Before a capital it takes more, since verse and titles also stop without punctuation.
    if not following[0].isalnum() or _LIST_NUMBER.match(following) or " " not in line:
        return False
    last_word = line.rpartition(" ")[2]
    if last_word in _CANNOT_END_A_SENTENCE:
        return True
    next_word = following.partition(" ")[0].rstrip(",")
    is_name = next_word == "I" or next_word.lower() not in SENTENCE_STARTERS
    is_prose = len(line) >= _WRAP_WIDTH and last_word.isalpha() and last_word.islower()
    return is_prose and is_name and not SPEAKER.match(following)


def is_finished(text: str) -> bool:
    """Whether a text ends with closing punctuation."""
    return _FINISHED.search(text, max(0, len(text) - 14)) is not None


def unwrap(text: str) -> str:
    """A text of the same length, with a space for each line break that only wraps."""
    lines = text.split("\n")
    breaks = (
        " " if is_wrapped(line.strip(), following.strip()) else "\n"
        for line, following in pairwise(lines)
    )
    return "".join(line + gap for line, gap in zip(lines, breaks, strict=False)) + lines[-1]
