"""Each chart's data, which assets/charts.js draws with Vega-Lite, and each model's colour."""

import colorsys
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from ctg_tasks.analysis.slices import Lengths
from ctg_tasks.core.json_values import or_null
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import encodable
from ctg_tasks.output.html import cells
from ctg_tasks.output.overview import shown_interval
from ctg_tasks.runs.identity import Identity
from ctg_tasks.stats.estimate import Figure


@dataclass(frozen=True)
class Series:
    """`best` is an x to mark."""

    label: str
    colour: str
    points: Mapping[int, Figure] = field(default_factory=dict)
    best: int | None = None


def line_chart(lines: Sequence[Series], x_name: str, y_name: str, is_rate: bool) -> str:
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
                *(
                    f"95% interval: {bounds}"
                    for bounds in [shown_interval(figure, is_rate)]
                    if bounds
                ),
            ],
        }
        for number, line in enumerate(lines)
        for x, figure in sorted(line.points.items())
    ]
    names = {"x": x_name, "y": y_name, "colours": [line.colour for line in lines]}
    return page_json({"kind": "lines", **names, "rate": is_rate, "points": points})


def length_chart(lengths: Lengths, colour: str) -> str:
    """Each point is the requested length, the produced one, and how many answers have them."""
    points = sorted((*pair, count) for pair, count in lengths.pairs.items())
    return page_json(
        {"kind": "lengths", "range": lengths.requested, "colour": colour, "points": points}
    )


def page_json(value: Any) -> str:
    """It can stand in a script, or in a single-quoted attribute with no further escaping."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Markup(
        encodable(text).translate(
            {ord(character): f"\\u{ord(character):04x}" for character in "&'<>"}
        )
    )


@cache
def library() -> str:
    """Vega-Lite as one script. vl-convert holds its source, so this needs no network."""
    from vl_convert import javascript_bundle

    return javascript_bundle()  # type: ignore[call-arg]


# Hues near Okabe and Ito's, which the colour-blind can tell apart. Further ones fill the gaps.
_HUES = (0.57, 0.07, 0.45, 0.9, 0.13, 0.73)
# "stage1-step1000-tokens5B" is a checkpoint of "stage1".
_PROGRESS = re.compile(r"[-_/]?(?:(?:global_)?step[-_]?\d+|tokens[-_]?[\d.]+[KMBT]?)")


def series_of(identities: Sequence[Identity]) -> dict[Identity, Identity]:
    """Each checkpoint's training run: its identity without the step. Others are their own."""
    series = {
        who: replace(who, step=None, revision=_PROGRESS.sub("", who.revision).strip("-_/"))
        for who in identities
    }
    # Two revisions at one step are different runs, which only their whole names tell apart.
    places = Counter((name, who.step) for who, name in series.items())
    forked = {name for (name, _), count in places.items() if count > 1}
    return {
        who: replace(who, step=None) if name in forked else name for who, name in series.items()
    }


def colours_of(identities: Sequence[Identity]) -> dict[Identity, str]:
    """For each identity and each training run. They all show on white and on black."""
    members: dict[Identity, list[Identity]] = {}
    for who, name in series_of(sorted(identities, key=lambda model: model.sort_key)).items():
        members.setdefault(name, []).append(who)
    colours, hues = {}, list(_HUES)
    for number, (name, steps) in enumerate(members.items()):
        if number >= len(hues):
            low, high = max(pairwise([*sorted(hues), min(hues) + 1]), key=lambda at: at[1] - at[0])
            hues.append((low + high) / 2 % 1)
        hue = hues[number]
        colours[name] = _colour(hue, 0.44 + 0.1 * (number // len(_HUES) % 2))
        for at, who in enumerate(steps if len(steps) > 1 else ()):
            progress = at / (len(steps) - 1) - 0.5
            colours.setdefault(who, _colour(hue + 0.04 + 0.24 * progress, 0.5 - 0.08 * (-1) ** at))
        colours.setdefault(steps[0], colours[name])
    return colours


def _colour(hue: float, lightness: float) -> str:
    return "#" + bytes(round(255 * n) for n in colorsys.hls_to_rgb(hue % 1, lightness, 0.7)).hex()
