"""How the templates write a figure, and which answers it links to."""

import math
import re
from collections.abc import Collection

import numpy as np
from markupsafe import Markup

from ctg_tasks.analysis.slices import LengthRange
from ctg_tasks.io.display import printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.explanations import SENSIBLE
from ctg_tasks.output.overview import shown, shown_points
from ctg_tasks.stats.estimate import Figure

DASH = "–"
# What a prompt's samples may have in common. answers.js has the same words.
ALWAYS_RIGHT, UNRELIABLE, NEVER_RIGHT = "always right", "unreliable", "never right"
EVER_RIGHT = "right at least once"
_FILTERS = {
    "sense_rate": {"outcome": SENSIBLE},
    "pass_all": {"reliability": ALWAYS_RIGHT},
    "pass_any": {"reliability": EVER_RIGHT},
    "unreliable_rate": {"reliability": UNRELIABLE},
}


def is_defined(figure: Figure | None) -> bool:
    return figure is not None and math.isfinite(figure.value)


def is_rate(metric: str) -> bool:
    return metric not in METRICS or METRICS[metric].is_rate


def says_nothing(share: Figure) -> bool:
    """Whether it has no interval, or one from 0% to 100%."""
    return math.isnan(share.low) or (share.low, share.high) == (0, 1)


def value_of(metric: str, value: float, rate: bool) -> str:
    """A difference of shares is in points. A gain has a sign, but on a loss + would mislead."""
    known = METRICS.get(metric)
    if metric == "gain" or (known and known.is_difference):
        return f"{shown_points(value, signed=not known or bool(known.higher_is_better))} points"
    return number(value, rate)


def number(value: float | None, rate: bool = True) -> str:
    return DASH if value is None or math.isnan(value) else shown(value, rate)


def amount(value: float | None) -> str:
    """A count or a cost, with three significant digits if it is small."""
    if value is None:
        return DASH
    if isinstance(value, LengthRange):
        return str(value)
    return (
        f"{value:,.0f}"
        if value >= 100
        else np.format_float_positional(float(f"{value:.3g}"), trim="-")
    )


def shade(value: float) -> str:
    """The CSS classes that colour a rate or a difference of rates, in depths from 0 to 5."""
    return f"{'loss' if value < 0 else 'heat'} depth{round(min(1, abs(value)) * 5)}"


def filters_behind(metric: str, shares: Collection[str] = ()) -> dict[str, str]:
    """The filters that show just what the metric counts, if it counts answers or prompts. `shares`
    are the run's metrics that are a share of its answers."""
    return {"metric": metric} if metric in shares else _FILTERS.get(metric, {})


def with_code(text: str) -> Markup:
    """Our notes put backticks round commands, for the terminal."""
    parts = enumerate(re.split(r"`([^`]+)`", printable(text)))
    return Markup().join(Markup("<code>%s</code>") % part if at % 2 else part for at, part in parts)
