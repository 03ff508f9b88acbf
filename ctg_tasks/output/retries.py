"""The figures of retries, as the cells of a table and as JSON."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ctg_tasks.analysis.retrying import TurnFigures
from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.output.overview import shown, shown_interval
from ctg_tasks.output.tables import figure_fields
from ctg_tasks.stats.estimate import Figure

HEADERS = ("Turn", "Told", "Asked", "Score", "Gain from why", "Broke", "Tokens", "Too long")
LEGEND = (
    "Score counts each prompt's latest answer, and only turn 1 is ranked. The gain is that of "
    "being told why over being told only that it was wrong, with its 95% interval. Broke is the "
    "share of kept constraints that a retry lost. Too long: the conversation outgrew the context."
)
_TOLD = {"": "", "feedback": "why", "control": "wrong"}


def cells_of(row: TurnFigures) -> list[str]:
    """The cells under `HEADERS`. The first turn belongs to no arm, and has nothing to break."""
    gain = f"{shown(row.gain.value, signed=True)} ({shown_interval(row.gain)})" if row.gain else ""
    return [
        *(str(row.turn), _TOLD[row.arm], f"{row.asked:,}", shown(row.score.value)),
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
