"""Writing to the terminal. Users' text is never read as markup or obeyed as a control code."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import write_atomically

_MOST_SKIPPED = 20
_WIDEST_WORD = 20  # a heading's word up to this long is never broken


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text, keep="\n"), style)


def say(message: str) -> None:
    """Progress and problems go to standard error, so that results can be piped."""
    print(printable(message, keep="\n\t"), file=sys.stderr)


def say_skipped(problems: Sequence[str]) -> None:
    for problem in problems[:_MOST_SKIPPED]:
        say(f"Skipped {printable(problem)}")
    if len(problems) > _MOST_SKIPPED:
        say(f"Skipped {len(problems) - _MOST_SKIPPED} more files.")


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for header in headers:
        longest_word = max(map(cell_len, header.split()), default=0)
        grid.add_column(plain(header), overflow="fold", min_width=min(longest_word, _WIDEST_WORD))
    for row in rows:
        grid.add_row(*map(plain, row))
    return grid


def emit(text: str, output: Path | None) -> None:
    """Write a command's result to the file, or else to standard output, whole or with an error."""
    if output is not None:
        write_atomically(output, text.encode())
        say(f"Wrote {output}")
        return
    unwritten = memoryview(text.encode())
    try:
        sys.stdout.flush()
        while unwritten:  # an unbuffered stream may take only a part, and raise nothing
            unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CTGError(f"The output is incomplete ({error.strerror}). Check the disk.") from None
