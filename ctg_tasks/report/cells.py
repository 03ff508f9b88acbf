"""How the template writes a figure."""

import math

from ctg_tasks.files import display
from ctg_tasks.runs.task_run import Figure

DASH = "–"
SHADES = 10
_NOT_RATES = ("avg_sentences", "pearson", "pbleu", "pbleurt", "perplexity")


def is_defined(figure: Figure | None) -> bool:
    return figure is not None and math.isfinite(figure.value)


def is_difference(name: str) -> bool:
    return name.startswith("delta_") or name.endswith(" gain")


def number(value: float | None, digits: int = 3, signed: bool = False) -> str:
    return DASH if value is None or math.isnan(value) else display.number(value, digits, signed)


def interval(figure: Figure, digits: int = 3) -> str:
    if math.isnan(figure.low):
        return ""
    return f"[{number(figure.low, digits)}, {number(figure.high, digits)}]"


def shade(value: float) -> str:
    """The CSS class of a rate or a difference of rates."""
    return f"{'loss' if value < 0 else 'heat'}{round(min(1, abs(value)) * SHADES)}"


def bar(figure: Figure | None) -> tuple[str, str, str] | None:
    """Where the low end, the value and the high end of a rate lie on a bar from 0 to 1."""
    if figure is None or not 0 <= figure.value <= 1:
        return None
    low, value, high = (
        f"{min(1, max(0, figure.value if math.isnan(each) else each)):.1%}"
        for each in (figure.low, figure.value, figure.high)
    )
    return low, value, high


def are_rates(columns: list[tuple[str, str]]) -> bool:
    """Whether the (task, metric) columns belong on a bar from 0 to 1."""
    return not any(is_difference(name) or name in _NOT_RATES for _, name in columns)
