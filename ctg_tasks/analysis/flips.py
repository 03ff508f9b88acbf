"""The prompts that two runs of a task really differ on."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from ctg_tasks.runs.samples import Sample
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.flips import changed_prompts


@dataclass(frozen=True)
class Flip:
    """A prompt that one model passed with a sound answer, and the other did not. With several
    samples, one passed it more often than chance explains, and each reason has its count."""

    task: str
    id: str
    prompt: str
    now_passes: bool
    reason_a: str
    reason_b: str


class _Answers(NamedTuple):
    """One run's answers to a prompt."""

    right: list[Sample]
    wrong: list[Sample]

    @property
    def total(self) -> int:
        return len(self.right) + len(self.wrong)

    def reason(self, is_the_better: bool) -> str:
        example = (self.right if is_the_better else self.wrong)[0].outcome.verdict.explanation
        return f"{len(self.right)} of {self.total} right; {example}" if self.total > 1 else example


def flips_between(
    run: TaskRun, samples_a: Iterable[Sample], samples_b: Iterable[Sample], is_sampled: bool
) -> list[Flip]:
    """A control prompt, which does not ask for what is checked, never counts."""
    of_a, of_b = _by_prompt(run, samples_a), _by_prompt(run, samples_b)
    pairs = [(answers, of_b[name]) for name, answers in of_a.items() if name in of_b]
    if not pairs:
        return []
    counts = [(len(a.right), a.total, len(b.right), b.total) for a, b in pairs]
    right_a, total_a, right_b, total_b = zip(*counts, strict=True)
    flips = []
    for a, b in compress(pairs, changed_prompts(right_a, total_a, right_b, total_b, is_sampled)):
        first, now_passes = (a.right or a.wrong)[0], len(b.right) / b.total > len(a.right) / a.total
        reasons = a.reason(not now_passes), b.reason(now_passes)
        flips.append(Flip(run.task, first.outcome.id, first.prompt, now_passes, *reasons))
    return flips


def _by_prompt(run: TaskRun, samples: Iterable[Sample]) -> dict[str, _Answers]:
    answers: dict[str, _Answers] = {}
    for sample in (sample for sample in samples if not sample.outcome.is_control):
        own = answers.setdefault(sample.outcome.id, _Answers([], []))
        (own.wrong if run.failed(sample.outcome) else own.right).append(sample)
    return answers
