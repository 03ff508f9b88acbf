"""The data of each chart. assets/charts.js draws it with Vega-Lite."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from markupsafe import Markup

from ctg_tasks.files.display import printable
from ctg_tasks.report import cells
from ctg_tasks.report.lengths import Lengths
from ctg_tasks.runs.task_run import Figure
from ctg_tasks.scoring.summary import or_null


@dataclass(frozen=True)
class Line:
    """`best` is an x to mark."""

    label: str
    colour: str
    points: Mapping[int, Figure] = field(default_factory=dict)
    best: int | None = None


def line_chart(lines: Sequence[Line], x_name: str, y_name: str, is_rate: bool) -> str:
    points = [
        {
            "line": number,
            "x": x,
            "y": or_null(figure.value),
            "low": or_null(figure.low),
            "high": or_null(figure.high),
            "best": x == line.best,
            "about": [
                printable(line.label),
                f"{x_name}: {x:,}",
                f"{y_name}: {cells.number(figure.value, is_rate)}",
                *(f"95% interval: {each}" for each in [cells.interval(figure, is_rate)] if each),
            ],
        }
        for number, line in enumerate(lines)
        for x, figure in sorted(line.points.items())
    ]
    names = {"x": x_name, "y": y_name, "colours": [line.colour for line in lines]}
    return _json({"kind": "lines", **names, "rate": is_rate, "points": points})


def length_chart(lengths: Lengths, colour: str) -> str:
    """Each point is the requested length, the produced one, and how many answers have them."""
    points = sorted((*pair, count) for pair, count in lengths.pairs.items())
    return _json(
        {"kind": "lengths", "range": lengths.requested, "colour": colour, "points": points}
    )


def _json(value: Any) -> str:
    """It can stand in a single-quoted attribute, where escaping its quotes would double it."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return Markup(text.translate({ord(each): f"\\u{ord(each):04x}" for each in "&'<>"}))


@cache
def library() -> str:
    """Vega-Lite as one script. vl-convert holds its source, so this needs no network."""
    from vl_convert import javascript_bundle

    return javascript_bundle()  # type: ignore[call-arg]
