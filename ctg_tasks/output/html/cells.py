"""How the templates write a figure, and which answers it links to."""

import math

import numpy as np

from ctg_tasks.analysis.slices import analysis_named
from ctg_tasks.constraints.base import CAUSES
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.explanations import CUT_OFF, DEGENERATE, NOT_USABLE, SENSELESS, SENSIBLE
from ctg_tasks.output.overview import shown
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.shipped.conversations import CHANGED, DISTANCES

DASH = "–"
# What a prompt's samples may have in common. answers.js has the same words.
ALWAYS_RIGHT, UNRELIABLE, NEVER_RIGHT = "always right", "unreliable", "never right"
EVER_RIGHT = "right at least once"
_FILTERS = {
    "invalid_rate": {"outcome": NOT_USABLE},
    "cut_off_rate": {"outcome": CUT_OFF},
    "degenerate_rate": {"outcome": DEGENERATE},
    "sense_rate": {"outcome": SENSIBLE},
    "sensible_score": {"outcome": SENSELESS},
    "old_rule_rate": {"reason": CAUSES["old_rule"], "slice": analysis_named("fate").label(CHANGED)},
    **{f"score_at_{n}": {"slice": analysis_named("distance").label(n)} for n in DISTANCES},
    "pass_all": {"reliability": ALWAYS_RIGHT},
    "pass_any": {"reliability": EVER_RIGHT},
    "unreliable_rate": {"reliability": UNRELIABLE},
}


def is_defined(figure: Figure | None) -> bool:
    return figure is not None and math.isfinite(figure.value)


def is_rate(metric: str) -> bool:
    return metric not in METRICS or METRICS[metric].is_rate


def is_difference(metric: str) -> bool:
    return metric == "gain" or (metric in METRICS and METRICS[metric].is_difference)


def number(value: float | None, rate: bool = True, signed: bool = False) -> str:
    return DASH if value is None or math.isnan(value) else shown(value, rate, signed)


def amount(value: float | None) -> str:
    """A count or a cost, with three significant digits if it is small."""
    if value is None:
        return DASH
    return (
        f"{value:,.0f}"
        if value >= 100
        else np.format_float_positional(float(f"{value:.3g}"), trim="-")
    )


def shade(value: float) -> str:
    """The CSS classes that colour a rate or a difference of rates, in depths from 0 to 5."""
    return f"{'loss' if value < 0 else 'heat'} depth{round(min(1, abs(value)) * 5)}"


def filters_behind(metric: str) -> dict[str, str]:
    """The filters that show the answers which the metric counts, if any do."""
    return _FILTERS.get(metric, {})


def outcome_of_doubt(kind: str) -> str:
    """The outcome filter that shows the answers which a trust warning of this kind is about."""
    return {"unusable": NOT_USABLE, "degenerate": DEGENERATE}.get(kind, CUT_OFF)
