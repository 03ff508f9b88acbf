"""What judges of sense said of a saved run. Its file of verdicts has one line for each judge."""

import math
import time
from collections.abc import Iterable
from dataclasses import astuple
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.io.files import read_bytes, write_atomically
from ctg_tasks.metrics.catalog import SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.metrics.sense import SENSE_METRICS, sample_to_judge
from ctg_tasks.runs.record import SavedTask
from ctg_tasks.stats.estimate import Estimate, Figure

VERDICTS_FORMAT = 1
_MOST_MEGABYTES = 200


class Marks(Struct, frozen=True):
    """How a judge did on one part of its examination, whose texts are all `sensible` or all not."""

    part: str
    sensible: bool
    right: int
    wrong: int
    unreadable: int


class Judge(Struct, frozen=True):
    """`model` is a digest of its weights or server and its settings, and `rubric` of our words."""

    name: str
    model: str
    rubric: str
    examination: list[Marks]

    @property
    def label(self) -> str:
        """Equal for two judges exactly if their figures compare."""
        return f"{self.name} #{short_hash([self.model, self.rubric])[:6]}"

    def error_rate(self, sensible: bool) -> float:
        """The share of its readable verdicts on the sensible, or senseless, texts that is wrong."""
        parts = [marks for marks in self.examination if marks.sensible == sensible]
        read = sum(marks.right + marks.wrong for marks in parts)
        return sum(marks.wrong for marks in parts) / read if read else math.nan

    @property
    def summary(self) -> str:
        return (
            f"{self.label}, which in its examination rejected {self.error_rate(True):.0%} of the "
            f"sensible texts and accepted {self.error_rate(False):.0%} of the senseless"
        )


class SenseVerdict(Struct, frozen=True):
    """`sensible` is None if no reply could be read. `answer` is a digest of what was judged."""

    id: str
    sample: int
    answer: str
    sensible: bool | None
    reason: str

    @classmethod
    def on(cls, outcome: Outcome, sensible: bool | None, reason: str) -> "SenseVerdict":
        return cls(*outcome.key, _answer_digest(outcome), sensible, reason)


class Judgement(Struct, dict=True):
    """One judge's reading of one task of a run.

    Attributes:
        run: A digest of the scored run, so that the figures are shown for no other.
        sample_size: How many answers were drawn. Those that earned a score were to be judged.
        unasked: How many of those have no verdict yet, as when the budget ran out.
        results: Each metric's value, interval and standard error, with None for undefined.
    """

    format: int
    judge: Judge
    run: str
    date: float
    sample_size: int
    unasked: int
    results: dict[str, list[float | None]]
    verdicts: list[SenseVerdict]

    @classmethod
    def of(
        cls,
        task: SavedTask,
        judge: Judge,
        outcomes: Iterable[Outcome],
        verdicts: Iterable[SenseVerdict],
        sample_size: int,
    ) -> "Judgement":
        """It keeps only the verdicts on answers that the run still has, and that still score."""
        whole, run = Outcomes(outcomes), run_digest(task)
        given = cls(VERDICTS_FORMAT, judge, run, time.time(), sample_size, 0, {}, list(verdicts))
        sample = sample_to_judge(whole.rows, sample_size)
        estimates = {m: given.estimate(m, whole).widened(task.widening) for m in SENSE_METRICS}
        return msgspec.structs.replace(
            given,
            unasked=sum(given.verdict_on(row) is None for row in sample),
            results={m: list(map(float, astuple(Figure.of(e)))) for m, e in estimates.items()},
            verdicts=list(filter(None, map(given.verdict_on, whole.rows))),
        )

    @cached_property
    def _by_key(self) -> dict[tuple[str, int], SenseVerdict]:
        return {(verdict.id, verdict.sample): verdict for verdict in self.verdicts}

    def verdict_on(self, outcome: Outcome) -> SenseVerdict | None:
        """None if it earned no score, or the judge has not read this very answer."""
        verdict = self._by_key.get(outcome.key) if outcome.sound_score else None
        return verdict if verdict and verdict.answer == _answer_digest(outcome) else None

    def estimate(self, metric: str, outcomes: Outcomes) -> Estimate:
        verdicts = filter(None, map(self.verdict_on, outcomes.rows))
        is_sensible = {(v.id, v.sample): v.sensible for v in verdicts if v.sensible is not None}
        return SENSE_METRICS[metric](outcomes, is_sensible)

    @property
    def figures(self) -> dict[str, Figure]:
        return {
            metric: Figure(*(math.nan if n is None else n for n in self.results[metric]))
            for metric in SENSE_METRICS
        }

    @property
    def unreadable(self) -> int:
        return sum(verdict.sensible is None for verdict in self.verdicts)

    @property
    def counts(self) -> str:
        others = {"left out as unreadable": self.unreadable, "not yet asked": self.unasked}
        parts = [f"{count:,} {what}" for what, count in others.items() if count]
        judged = len(self.verdicts) - self.unreadable
        return ", ".join([f"{judged:,} answer{'' if judged == 1 else 's'} judged", *parts])


def _answer_digest(outcome: Outcome) -> str:
    return short_hash([outcome.answer, outcome.constraint])


def run_digest(task: SavedTask) -> str:
    sound = task.figures.get(SOUND_SCORE, Figure(math.nan))
    return short_hash([task.signature, task.prompts, task.answer_count, sound.value, sound.stderr])


def read_judgements(path: Path) -> list[Judgement]:
    """Every judge's line of the file, or none if there is no file."""
    lines = read_bytes(path, _MOST_MEGABYTES).splitlines() if path.exists() else []
    try:
        found = [msgspec.json.decode(line, type=Judgement) for line in lines if line.strip()]
        if all(one.format <= VERDICTS_FORMAT and one.figures for one in found):
            return found
    except (msgspec.DecodeError, ValueError, LookupError, TypeError):
        pass
    raise CTGError(
        f"{path}: is damaged, or from a newer ctg-tasks. Upgrade, or delete it and judge again."
    )


def save_judgement(path: Path, judgement: Judgement) -> None:
    """Adds it to the file, in the place of any earlier one by the same judge."""
    others = [old for old in read_judgements(path) if old.judge.label != judgement.judge.label]
    write_atomically(path, (msgspec.json.encode(one) + b"\n" for one in [*others, judgement]))
