"""What `ctg check` found, in the terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ctg_tasks.core.verdict import FAULTS, Verdict
from ctg_tasks.extraction import response
from ctg_tasks.output.terminal import plain

_MAX_CHARACTERS = 5000
_MOST_REMOVALS = 12
_EXCERPT = 70


def _verdict_line(verdict: Verdict) -> Text:
    word = plain("PASS", "bold green") if verdict.passed else plain("FAIL", "bold red")
    return word + plain(f"  score {verdict.score:.2f}  {verdict.reason}")


def show_verdict(out: Console, place: str, reading: response.Text, verdict: Verdict) -> None:
    """Print the verdict, the response and what was removed from it. `place` is its file's line."""
    flags = f"  [{', '.join(sorted(verdict.flags))}]" if verdict.flags else ""
    if place:
        out.print(plain(place, "dim"), soft_wrap=True)
    out.print(_verdict_line(verdict) + plain(flags, "yellow"), soft_wrap=True)
    if verdict.fault and verdict.usable:
        unsound = f" ({verdict.fault}): {FAULTS[verdict.fault]}, so its sound score is 0"
        out.print(plain("UNSOUND", "bold red") + plain(unsound), soft_wrap=True)
    for part in verdict.parts:
        out.print(Padding.indent(_verdict_line(part), 2))
    out.print(plain("  ") + _highlighted(reading.raw, verdict, out.is_terminal), soft_wrap=True)
    for removal in reading.removed[:_MOST_REMOVALS]:
        excerpt = " ".join(removal.text.split())
        excerpt = excerpt if len(excerpt) <= _EXCERPT else f"{excerpt[:_EXCERPT]}..."
        line = f'  removed ({removal.step}): "{excerpt}", as {removal.reason}'
        out.print(plain(line, "dim"), soft_wrap=True)
    if (more := len(reading.removed) - _MOST_REMOVALS) > 0:
        out.print(plain(f"  and {more:,} more, which --format json lists", "dim"))


def _highlighted(raw: str, verdict: Verdict, in_colour: bool) -> Text:
    """The response with its deciding words marked: in reverse video, or in a pipe by [[…]]."""
    shown, position = Text(), 0
    for start, end in verdict.spans:
        start = max(start, position)
        if start < end <= _MAX_CHARACTERS:
            words = raw[start:end]
            shown += plain(raw[position:start])
            shown += plain(words if in_colour else f"[[{words}]]", "reverse")
            position = end
    cut = f" ... ({len(raw):,} characters)" if len(raw) > _MAX_CHARACTERS else ""
    return shown + plain(raw[position:_MAX_CHARACTERS] + cut)
