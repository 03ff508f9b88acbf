"""What `ctg check` found, in the terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ctg_tasks.core.verdict import FAULTS, Verdict, flag_in_words
from ctg_tasks.extraction import response
from ctg_tasks.output.terminal import plain

_MAX_CHARACTERS = 5000
_MOST_REMOVALS = 12
_EXCERPT = 70


def _verdict_line(verdict: Verdict) -> Text:
    """As in `ctg show`, junk fails whatever it obeys."""
    word = plain("PASS", "bold green") if verdict.succeeded else plain("FAIL", "bold red")
    why = verdict.explanation
    if verdict.fault and verdict.usable and not verdict.passed:
        why += f". It scores 0 in any case, since {FAULTS[verdict.fault]}"
    elif verdict.score and not verdict.passed:
        why += f" (partial credit {verdict.score:.2f})"
    return word + plain(f"  {why}")


def show_verdict(out: Console, place: str, reading: response.Text, verdict: Verdict) -> None:
    """Print the verdict, the response and what was removed from it. `place` is its file's line."""
    flags = f"  [{', '.join(map(flag_in_words, sorted(verdict.flags)))}]" if verdict.flags else ""
    if place:
        out.print(plain(place, "dim"), soft_wrap=True)
    out.print(_verdict_line(verdict) + plain(flags, "yellow"), soft_wrap=True)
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
