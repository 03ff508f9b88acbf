"""Charts, as SVG images. No user's text enters one: legends and captions are HTML."""

import base64
import io
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ctg_tasks.report.lengths import Lengths
from ctg_tasks.runs.task_run import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which the colour-blind can tell apart. report.css repeats them.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#444444")
MARKERS = "os^DvP"
MARKER_GLYPHS = "●■▲◆▼✚"

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ctg",  # the same runs give the same page
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8c959f",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eaeef2",
    "xtick.color": "#57606a",
    "ytick.color": "#57606a",
}


@dataclass(frozen=True)
class Line:
    """Lines with one `number` have one colour all through the page."""

    number: int
    label: str
    points: Mapping[int, Figure]

    @property
    def style(self) -> int:
        return self.number % len(COLOURS)


@dataclass(frozen=True)
class Chart:
    image: str
    description: str
    lines: Sequence[Line] = ()


def line_charts(lines: Sequence[Line], x_name: str, y_name: str, apart: bool) -> list[Chart]:
    """As many charts, on the same axes, as keep colours distinct.

    `apart` moves each line a little sideways, so that intervals do not hide each other.
    """
    points = [point for line in lines for point in line.points.items()]
    bounds = [
        v for _, each in points for v in (each.value, each.low, each.high) if not math.isnan(v)
    ]
    if not bounds:
        return []
    xs, y_range = sorted({x for x, _ in points}), (min(0, *bounds), max(0.1, *bounds))
    batches: dict[int, list[Line]] = {}
    for line in lines:
        batches.setdefault(line.number // len(COLOURS), []).append(line)
    charts = []
    for batch in batches.values():
        with _axes(4.5, 2.7, x_name, y_name) as axes:
            for place, line in enumerate(batch):
                _draw_line(axes, line, 0.06 * (place - (len(batch) - 1) / 2) if apart else 0)
            axes.set_xlim(*_padded(xs[0], xs[-1], 0.5))
            axes.set_ylim(*_padded(*y_range, 0))
            _tick_whole_numbers(axes, xs)
            charts.append(Chart(_image(axes), f"{y_name} against {x_name}", batch))
    return charts


def _draw_line(axes: "Axes", line: Line, shift: float) -> None:
    """NaN leaves a gap in the line."""
    xs, figures = zip(*((x + shift, line.points[x]) for x in sorted(line.points)), strict=True)
    colour, marker = COLOURS[line.style], MARKERS[line.style]
    lows, highs = [each.low for each in figures], [each.high for each in figures]
    axes.vlines(xs, lows, highs, color=colour, alpha=0.45, linewidth=1.2)
    axes.plot(xs, [each.value for each in figures], color=colour, marker=marker, markersize=4)


def _padded(low: float, high: float, least: float) -> tuple[float, float]:
    margin = max(least, 0.04 * (high - low))
    return low - margin, high + margin


def _tick_whole_numbers(axes: "Axes", xs: Sequence[int]) -> None:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    most = 14 if xs[-1] - xs[0] <= 12 else 6
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    axes.xaxis.set_major_locator(locator)
    if xs[-1] >= 100_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    else:
        axes.ticklabel_format(axis="x", useOffset=False)


def length_chart(lengths: Lengths, number: int) -> Chart:
    """Dots grow with their count. Triangles on the top edge stand for longer sentences."""
    shortest, longest = lengths.requested
    top = math.ceil(1.6 * longest)
    counts: Counter[tuple[int, int]] = Counter()
    for (requested, produced), count in lengths.pairs.items():
        counts[requested, min(produced, top + 1)] += count
    alike: dict[tuple[str, float], list[tuple[int, int]]] = {}
    for spot, count in counts.items():
        marker, width = "^" if spot[1] > top else "o", min(3.5 * math.sqrt(count), 13)
        alike.setdefault((marker, width), []).append(spot)
    colour = COLOURS[number % len(COLOURS)]
    with _axes(2.8, 2.6, "requested words", "produced words") as axes:
        x_range = _padded(shortest, longest, 1)
        axes.plot(x_range, x_range, color="#8c959f", linestyle="--", linewidth=0.8)
        # `scatter` would write every dot's outline in full, and this writes each size once.
        for (marker, width), spots in alike.items():
            xs, ys = zip(*spots, strict=True)
            axes.plot(xs, ys, marker, markersize=width, markeredgewidth=0, color=colour, alpha=0.55)
        axes.set_xlim(*x_range)
        axes.set_ylim(0, (top + 1) * 1.05)
        axes.locator_params(integer=True, nbins=6)
        return Chart(_image(axes), "produced against requested length")


@contextmanager
def _axes(width: float, height: float, x_name: str, y_name: str) -> Iterator["Axes"]:
    """Without pyplot, and whatever the caller's style is, which is put back afterwards."""
    import matplotlib.figure  # late: it takes half a second
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE]):
        figure = matplotlib.figure.Figure(figsize=(width, height))
        # Fixed margins, in inches: a layout engine would draw every chart twice.
        figure.subplots_adjust(0.6 / width, 0.48 / height, 1 - 0.12 / width, 1 - 0.08 / height)
        axes = figure.add_subplot()
        axes.set_xlabel(x_name)
        axes.set_ylabel(y_name)
        yield axes


def _image(axes: "Axes") -> str:
    figure, svg = axes.get_figure(), io.BytesIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(svg, format="svg", metadata=no_metadata)  # type: ignore[union-attr]
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
