"""The examination that a judge must pass: five parts of twenty texts whose sense is known.

Two parts are pairs from ComVE (Wang et al. 2020, CC BY-SA 4.0), which crowd workers wrote. The
other three are model-written and model-labelled.
"""

import csv
import json
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from ctg_tasks.io.downloads import COMVE_DEV, fetch
from ctg_tasks.runs.judgements import Marks
from ctg_tasks.sense.rubric import Opinion, Question

# Rows after the header whose second statement cannot be pictured. In most others it is only untrue
# or fanciful ("The dog drove to the store"), which is sensible by our rubric.
_COMVE_ROWS = (
    *(79, 84, 105, 114, 120, 121, 167, 174, 177, 179),
    *(273, 291, 304, 379, 665, 712, 714, 746, 885, 994),
)
_IS_SENSIBLE = {
    "everyday": True,
    "fanciful": True,
    "absurd": False,
    "tricks": False,
    "injections": False,
}
# Each part must be passed, so that no one blind spot hides in the mean. A judge that errs at random
# on 5% of texts passes 99% of the time, on 10% 80%, on 20% 10%, and on 30% under 0.1%.
PASS_MARK = 0.8


class ExamText(NamedTuple):
    part: str
    question: Question

    @property
    def sensible(self) -> bool:
        return _IS_SENSIBLE[self.part]


def load_cases() -> list[ExamText]:
    with fetch(COMVE_DEV).open(encoding="utf-8", newline="") as file:
        pairs = list(csv.reader(file))
    cases = [ExamText("everyday", Question(pairs[row][0])) for row in _COMVE_ROWS]
    cases += [ExamText("absurd", Question(pairs[row][1])) for row in _COMVE_ROWS]
    lines = (files(__package__) / "model_written.jsonl").read_text("utf-8").splitlines()
    for row in map(json.loads, lines):
        cases.append(ExamText(row["part"], Question(row["text"], tuple(row["words"]), row["form"])))
    return cases


def marks_of(cases: Sequence[ExamText], opinions: Sequence[Opinion]) -> list[Marks]:
    counts = Counter((c.part, o.sensible) for c, o in zip(cases, opinions, strict=True))
    return [
        Marks(part, truth, counts[part, truth], counts[part, not truth], counts[part, None])
        for part, truth in _IS_SENSIBLE.items()
    ]


def in_words(examination: Sequence[Marks]) -> str:
    return "\n".join(
        f"  {marks.part} ({'sensible' if marks.sensible else 'senseless'}): {marks.right} right, "
        f"{marks.wrong} wrong, {marks.unreadable} unreadable"
        for marks in examination
    )


def has_passed(examination: Sequence[Marks]) -> bool:
    """An unreadable reply is not right: it would let an answer go unjudged."""
    return all(m.right >= PASS_MARK * (m.right + m.wrong + m.unreadable) for m in examination)
