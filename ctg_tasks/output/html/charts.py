"""Each chart's data, which assets/charts.js draws with Vega-Lite, and each model's colour."""

import colorsys
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal
from urllib.parse import urlencode

from markupsafe import Markup

from ctg_tasks.analysis.slices import LengthRange
from ctg_tasks.core.json_values import or_null
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import encodable
from ctg_tasks.output.html import cells
from ctg_tasks.output.overview import shown_interval
from ctg_tasks.runs.identity import Identity
from ctg_tasks.stats.estimate import Figure


def answers_link(**filters: object) -> str:
    """The address of the page's Answers section with these filters set."""
    chosen = {name: printable(value) for name, value in filters.items() if value}
    return f"#answers?{urlencode(chosen)}"


@dataclass(frozen=True)
class Series:
    """`links` leads from an x to its answers, and `best` is an x to mark."""

    label: str
    colour: str
    points: Mapping[Any, Figure]
    links: Mapping[Any, str]
    best: int | None = None


# With "lengths", bars are quartiles and 0 is the aim. With "whole range", the scale goes up
# to 100%, so that two charts compare. With "costs", x is any amount from zero. With "growing", the
# steps of x grow, so small values get more room.
ChartStyle = Literal["lines", "lengths", "whole range", "costs", "growing"]


_MOST_LINES_WITH_BARS = 4


def has_bars(lines: Sequence[Series], style: ChartStyle) -> bool:
    """The bars of many lines would hide each other."""
    is_known = any(math.isfinite(point.low) for line in lines for point in line.points.values())
    return is_known and (style == "costs" or len(lines) <= _MOST_LINES_WITH_BARS)


def line_chart(
    lines: Sequence[Series], x_name: str, y_name: str, is_rate: bool, style: ChartStyle = "lines"
) -> str:
    """Return the chart's JSON."""

    def tooltip(line: Series, x: float, figure: Figure) -> Iterator[str]:
        yield printable(line.label)
        yield f"{x_name}: {cells.amount(x)}"
        yield f"{y_name}: {cells.number(figure.value, is_rate)}"
        if bounds := shown_interval(figure, is_rate):
            yield f"{'Middle half' if style == 'lengths' else '95% confidence interval'}: {bounds}"

    points = [
        {
            "line": number,
            "x": x,
            "range": str(x) if isinstance(x, LengthRange) else None,
            "y": or_null(figure.value),
            "low": or_null(figure.low),
            "high": or_null(figure.high),
            "best": x == line.best,
            "link": line.links.get(x),
            "about": list(tooltip(line, x, figure)),
        }
        for number, line in enumerate(lines)
        for x, figure in sorted(line.points.items())
    ]
    names = {"x": x_name, "y": y_name, "colours": [line.colour for line in lines]}
    looks = {"rate": is_rate, "style": style, "bars": has_bars(lines, style)}
    return page_json({**names, **looks, "points": points})


def page_json(value: Any) -> str:
    """Return JSON that is safe as it is in a script element or a single-quoted attribute."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    for character in "&'<>":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return Markup(encodable(text))


@cache
def vega_lite_script() -> str:
    """Vega-Lite as one script. vl-convert holds its source, so this needs no network."""
    from vl_convert import javascript_bundle

    return javascript_bundle()  # type: ignore[call-arg]


# Most are near Okabe and Ito's, which the colour-blind can tell apart. All show on white and black.
_COLOURS = (
    "#1f7fd0", "#e0561b", "#12a170", "#d457b0", "#c2a000", "#7a4fd6", "#808080", "#28b8d0",
    "#96582e", "#78b428",
)  # fmt: skip
# "stage1-step1000-tokens5B" is a checkpoint of "stage1".
_PROGRESS = re.compile(r"[-_/]?(?:(?:global_)?step[-_]?\d+|tokens[-_]?[\d.]+[KMBT]?)")


def training_runs_of(identities: Sequence[Identity]) -> dict[Identity, Identity]:
    """Map each checkpoint to its training run, which is its identity without the step."""
    runs = {
        model: replace(model, step=None, revision=_PROGRESS.sub("", model.revision).strip("-_/"))
        for model in identities
    }
    # Two revisions at one step are different runs, which only their whole names tell apart.
    uses = Counter((run, model.step) for model, run in runs.items())
    forked = {run for (run, _), count in uses.items() if count > 1}
    return {
        model: replace(model, step=None) if run in forked else run for model, run in runs.items()
    }


def colours_of(identities: Sequence[Identity]) -> dict[Identity, str]:
    """Give each identity a colour, and each training run the colour of its first step. Colours
    are less distinct after the first ten, so the identities of one chart should stand together."""
    runs = training_runs_of(list(dict.fromkeys(identities)))
    colours = {model: _colour(number) for number, model in enumerate(runs)}
    for model, run in runs.items():
        colours.setdefault(run, colours[model])
    return colours


def _colour(number: int) -> str:
    if number < len(_COLOURS):
        return _COLOURS[number]
    # Steps of the golden angle (0.382 of a turn) keep hues far apart. Lightness has three levels.
    hue = (number * 0.381966 + 0.75) % 1  # so that no second green follows the last of the list
    parts = colorsys.hls_to_rgb(hue, 0.4 + 0.08 * (number % 3), 0.6)
    return "#" + bytes(round(255 * part) for part in parts).hex()
