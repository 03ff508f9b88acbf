"""The figures of retries, as a verdict, as the cells of a table and as JSON."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from ctg_tasks.analysis.retrying import TurnFigures
from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.output.overview import shown, shown_interval, shown_points
from ctg_tasks.output.tables import figure_fields
from ctg_tasks.scoring.feedback import CONTROL, FEEDBACK
from ctg_tasks.stats.estimate import ROUNDING_ERROR, Figure

HEADERS = (
    *("Try", "Feedback", "Prompts asked", "Score", "Feedback helped by", "Rules lost"),
    *("Total tokens", "Out of context"),
)
LEGEND = (
    "Each wrong answer is tried again in two ways: with feedback that says what was wrong, and "
    "without, where the model only hears that it was wrong. The score counts each prompt's latest "
    'answer, and the leaderboard only the first try. "Feedback helped by" is the gap between the '
    "two ways, in points, with its 95% confidence interval. Where a prompt has several rules, "
    '"Rules lost" is the share of those that the last answer kept and this one breaks. "Out of '
    'context" counts the conversations that grew too long for the model.'
)
_FEEDBACK = {"": "", FEEDBACK: "with", CONTROL: "without"}


def verdict(rows: Sequence[TurnFigures]) -> str:
    """Whether feedback helped by the last try. `rows` are one model's, and the last of them are
    those of all its tasks together, if it has several."""
    last = next((row for row in reversed(rows) if row.gain), None)
    if last is None or last.gain is None or math.isnan(last.gain.value):
        return "No retry was scored, so the effect of feedback is unknown."
    gain, size = last.gain, f"{abs(100 * last.gain.value):.1f} points"
    after = "After 1 retry" if last.turn == 2 else f"After {last.turn - 1} retries"
    interval = shown_interval(gain)
    how_sure = f"95% confidence interval {interval}" if interval else "too few prompts to test"
    if gain.low > 0 or gain.high < 0:
        effect = f"helped by {size}" if gain.low > 0 else f"did harm by {size}"
        return f"{after}, feedback {effect}, compared with a plain retry ({how_sure})."
    gap = f"{size} {'higher' if gain.value > 0 else 'lower'} with feedback than with"
    if abs(gain.value) < ROUNDING_ERROR:
        gap = "the same with feedback as with"
    return (
        f"{after}, it is not clear that feedback helps: the score is {gap} a plain retry, which is "
        f"within noise ({how_sure})."
    )


def cells_of(row: TurnFigures) -> list[str]:
    """The cells under `HEADERS`. The first turn belongs to no arm, and has nothing to break."""
    gain = ""
    if row.gain:
        gain = f"{shown_points(row.gain.value, signed=True)} ({shown_interval(row.gain)})"
    return [
        *(str(row.turn), _FEEDBACK[row.arm], f"{row.asked:,}", shown(row.score.value)),
        gain.removesuffix(" ()"),
        shown(row.broke.value) if row.arm else "",
        "-" if row.tokens is None else f"{row.tokens:,}",
        f"{row.outgrown:,}" if row.arm else "",
    ]


def retries_as_json(rows: Iterable[TurnFigures]) -> list[dict[str, Any]]:
    return [
        {
            name: figure_fields(value) if isinstance(value, Figure) else value
            for name, value in vars(row).items()
        }
        | asdict(row.model)
        | {"format_version": TABLE_FORMAT}
        for row in rows
    ]
