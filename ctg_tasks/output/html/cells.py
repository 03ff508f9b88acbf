"""How the templates write a figure, and which answers it links to."""

import math

from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.explanations import CUT_OFF, NOT_USABLE, UNSOUND
from ctg_tasks.output.overview import shown
from ctg_tasks.stats.estimate import Figure

DASH = "–"
_OUTCOMES = {"invalid_rate": NOT_USABLE, "cut_off_rate": CUT_OFF, "degenerate_rate": UNSOUND}


def is_defined(figure: Figure | None) -> bool:
    return figure is not None and math.isfinite(figure.value)


def is_rate(metric: str) -> bool:
    return metric not in METRICS or METRICS[metric].is_rate


def is_difference(metric: str) -> bool:
    return metric == "gain" or (metric in METRICS and METRICS[metric].is_difference)


def number(value: float | None, rate: bool = True, signed: bool = False) -> str:
    return DASH if value is None or math.isnan(value) else shown(value, rate, signed)


def shade(value: float) -> str:
    """The CSS classes that colour a rate or a difference of rates, in depths from 0 to 5."""
    return f"{'loss' if value < 0 else 'heat'} depth{round(min(1, abs(value)) * 5)}"


def outcome_behind(metric: str) -> str:
    """The outcome filter that shows the answers which the metric counts, or "" if none does."""
    return _OUTCOMES.get(metric, "")


def outcome_of_doubt(kind: str) -> str:
    """The outcome filter that shows the answers which a trust warning of this kind is about."""
    return {"unusable": NOT_USABLE, "degenerate": UNSOUND}.get(kind, CUT_OFF)
