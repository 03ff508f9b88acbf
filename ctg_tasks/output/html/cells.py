"""How the template writes a figure."""

import math

from ctg_tasks.io import display
from ctg_tasks.metrics.wording import WORDING
from ctg_tasks.stats.estimate import Figure

DASH = "–"


def is_defined(figure: Figure | None) -> bool:
    return figure is not None and math.isfinite(figure.value)


def is_rate(metric: str) -> bool:
    return metric not in WORDING or WORDING[metric].is_rate


def is_difference(metric: str) -> bool:
    return metric.startswith("delta_") or metric == "gain"


def number(value: float | None, rate: bool = True, signed: bool = False, unit: str = "%") -> str:
    if value is None or math.isnan(value):
        return DASH
    return display.number(100 * value, 1, signed) + unit if rate else display.number(value, 2)


def interval(figure: Figure, rate: bool = True) -> str:
    low, high = (number(each, rate, unit="") for each in (figure.low, figure.high))
    return "" if math.isnan(figure.low) else f"{low} to {high}"


def shade(value: float) -> str:
    """The CSS classes of a rate or a difference of rates."""
    return f"{'loss' if value < 0 else 'heat'} depth{round(min(1, abs(value)) * 5)}"
