"""What several constraints share in turning measurements into a verdict."""

from collections.abc import Iterable
from itertools import islice

from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted
from ctg_tasks.extraction import Text

# A looping response can hold thousands of occurrences, and spans are saved with every sample.
MAX_SPANS = 50


def raw_spans(text: Text, spans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted({text.raw_span(start, end) for start, end in islice(spans, MAX_SPANS)}))


def closeness(distance: int) -> float:
    """Partial credit: 1 on target, then 1/2, 1/3 and so on."""
    return 1 / (1 + distance)


def missing_sentence(text: Text, number: int | str, measured: dict[str, object]) -> Verdict:
    has = counted(len(text.sentences), "sentence")
    return Verdict(False, 0.0, f"there is no sentence {number}: the answer has {has}", measured)
