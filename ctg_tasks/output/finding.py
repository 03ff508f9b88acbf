"""The answers of one or two models that match what a reader asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from tqdm import tqdm

from ctg_tasks.analysis.rows import preference
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.output.answers import badges_of, outcomes_of, reasons_of
from ctg_tasks.runs.samples import Sample, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.tasks.catalog import Catalog


class FoundAnswer(NamedTuple):
    run: TaskRun
    sample: Sample


Found = tuple[FoundAnswer, ...]
"""Each model's answer to one prompt."""


@dataclass(frozen=True)
class Wanted:
    """`outcome` and `reason` are about the last model. `text` may be in any one's answer."""

    task: str = ""
    outcome: str = ""
    reason: str = ""
    text: str = ""
    flipped: bool = False

    def fits(self, found: Found) -> bool:
        (run, sample), text = found[-1], self.text.casefold()
        if self.outcome and self.outcome not in outcomes_of(run, sample.outcome):
            return False
        if self.reason and self.reason.casefold() not in _why(found[-1]):
            return False
        if self.flipped and not run.flipped(*(answer.sample.outcome for answer in found)):
            return False
        return not text or any(
            text in f"{a.sample.outcome.id}\n{a.sample.prompt}\n{a.sample.response}".casefold()
            or text in _why(a)
            for a in found
        )


def _why(answer: FoundAnswer) -> str:
    outcome = answer.sample.outcome
    said = [*reasons_of(answer.run, outcome), *badges_of(outcome), outcome.verdict.explanation]
    return "\n".join(said).casefold()


def find_answers(models: Sequence[Sequence[TaskRun]], wanted: Wanted) -> Iterator[Found]:
    """Of the prompts that every model was asked."""
    shared = set.intersection(*({run.task for run in runs} for runs in models))
    is_paired = False
    for task in tqdm(_chosen(shared, wanted.task, models[0]), "Reading", delay=2, leave=False):
        choices = product(*([run for run in runs if run.task == task] for runs in models))
        runs = min(choices, key=lambda r: (len({n.conditions for n in r}), *map(preference, r)))
        first, *others = (
            {(s.outcome.id, s.prompt): FoundAnswer(run, s) for s in read_samples(run)}
            for run in runs
        )
        for key, answer in first.items():
            if not answer.sample.outcome.is_control and all(key in other for other in others):
                is_paired, found = True, (answer, *(other[key] for other in others))
                yield from [found] * wanted.fits(found)
    if not is_paired:
        raise CTGError("The two runs share no prompt. Show each by itself.")


def _chosen(tasks: set[str], asked: str, runs: Sequence[TaskRun]) -> list[str]:
    """By a task's or a group's name, or by a title."""
    chosen, catalog = set[str](), Catalog()
    for name in filter(None, map(str.strip, asked.split(","))):
        own = {r.task for r in runs if name.casefold() in (r.task, r.record.role.title.casefold())}
        own |= {d.name for d in catalog.definitions(name)} if name in catalog.files else {name}
        if not own & tasks:
            raise CTGError(f'Not every run has the task "{name}". {suggest(name, tasks)}')
        chosen |= own & tasks
    return sorted(chosen or tasks)
