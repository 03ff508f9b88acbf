"""How the template writes a figure."""

import math

from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.overview import shown
from ctg_tasks.stats.estimate import Figure

DASH = "–"


def is_defined(figure: Figure | None) -> bool:
    return figure is not None and math.isfinite(figure.value)


def is_rate(metric: str) -> bool:
    return metric not in METRICS or METRICS[metric].is_rate


def is_difference(metric: str) -> bool:
    return metric == "gain" or (metric in METRICS and METRICS[metric].is_difference)


def number(value: float | None, rate: bool = True, signed: bool = False) -> str:
    return DASH if value is None or math.isnan(value) else shown(value, rate, signed)


def shade(value: float) -> str:
    """The CSS classes of a rate or a difference of rates."""
    return f"{'loss' if value < 0 else 'heat'} depth{round(min(1, abs(value)) * 5)}"
