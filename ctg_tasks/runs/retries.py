"""A run's further turns. They have a file of their own, so the run itself stays a plain one.

A failed prompt is retried in two arms: `feedback` says why it was wrong, and `control` does not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ctg_tasks.core.completion import Completion, Usage
from ctg_tasks.core.errors import CTGError
from ctg_tasks.runs.samples import Sample, items_of, read_rows, read_samples, sample_reader
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.runs.writer import ScoredTask, sample_rows, write_rows
from ctg_tasks.scoring.feedback import ARMS
from ctg_tasks.scoring.judging import CHECKER_ERROR, score_responses
from ctg_tasks.soundness import Candidate
from ctg_tasks.soundness.english import TextToTest
from ctg_tasks.tasks.item import Item

RETRIES_FORMAT = 2


class Turn(NamedTuple):
    """One arm's answers in one turn, by id, and the prompts that had outgrown the context."""

    answers: dict[str, Sample]
    outgrown: list[str]


@dataclass
class Retries:
    """`first` has the run's own samples, and `arms` each arm's turns from the second on."""

    run: TaskRun
    first: dict[str, Sample]
    arms: dict[str, list[Turn]] = field(default_factory=lambda: {arm: [] for arm in ARMS})

    @classmethod
    def of(cls, run: TaskRun, samples: Sequence[Sample] | None = None) -> "Retries":
        """The run's first turn, with any further turns that were saved."""
        if run.record.extra_samples:
            raise CTGError(f"{run.task} cannot be retried: it has several answers to a prompt.")
        retries = cls(run, {s.outcome.id: s for s in samples or read_samples(run)})
        if run.retries_path.exists():
            retries._read()
        return retries

    @property
    def count(self) -> int:
        """The number of further turns that both arms have had."""
        return min(map(len, self.arms.values()))

    @property
    def usages(self) -> list[Usage]:
        """What the further turns took."""
        turns = (turn for own in self.arms.values() for turn in own)
        samples = (sample for turn in turns for sample in turn.answers.values())
        return [usage for sample in samples for usage in sample.outcome.completion.usages]

    def history(self, arm: str) -> Iterator[tuple[dict[str, Sample], Turn]]:
        """For each turn, yield every prompt's latest answer, and that turn's own answers. A retry
        is left out if re-scoring has made the answer before it pass."""
        latest = self.first
        yield latest, Turn(latest, [])
        for answers, outgrown in self.arms[arm]:
            due = {name for name, sample in latest.items() if self._is_due(sample)}
            answers = {name: sample for name, sample in answers.items() if name in due}
            latest = latest | answers
            yield latest, Turn(answers, [name for name in outgrown if name in due])

    def due(self, arm: str) -> list[Sample]:
        """The failed answers to retry next, but for conversations that outgrew the context."""
        ended = {name for turn in self.arms[arm] for name in turn.outgrown}
        return [s for name, s in self._latest(arm).items() if self._is_due(s) and name not in ended]

    def add(
        self, arm: str, items: Sequence[Item], responses: Sequence[Completion], outgrown: list[str]
    ) -> None:
        """Scores the responses, and adds them as the arm's next turn."""
        record = self.run.record
        asked = {item.id for item in items}
        # Wording reused for many prompts scores 0, so the answers not retried are compared too.
        kept = (s.outcome for name, s in self._latest(arm).items() if name not in asked)
        others = [
            Candidate(row.id, row.constraint, TextToTest(row.answer if row.verdict.usable else ""))
            for row in kept
        ]
        outcomes = score_responses(
            items, responses, record.scoring_settings, record.role.headline, lambda _: others
        )
        if errors := [row for row in outcomes if CHECKER_ERROR in row.verdict.flags]:
            row = errors[0]
            raise CTGError(f"{record.name} cannot be retried: on {row.id}, {row.verdict.reason}.")
        samples = map(Sample, (item.messages for item in items), outcomes)
        self.arms[arm].append(Turn({s.outcome.id: s for s in samples}, outgrown))

    def rescored(self, run: TaskRun) -> "Retries":
        """The same turns after the first turn of `run`, under its settings and its reading."""
        again = Retries.of(run)
        for arm, turns in self.arms.items():
            for answers, outgrown in turns:
                responses = [sample.outcome.completion for sample in answers.values()]
                items = [
                    replace(item, reading=again.first[item.id].outcome.reading)
                    for item in items_of(run, answers.values())
                ]
                again.add(arm, items, responses, outgrown)
        return again

    def save(self) -> None:
        """The first line lists each turn's prompts, and the rest are as in a samples file."""
        turns, rows = [], list[dict[str, Any]]()
        for arm, own in self.arms.items():
            for number, (answers, outgrown) in enumerate(own, 2):
                which = {"arm": arm, "turn": number}
                turns.append({**which, "asked": list(answers), "outgrown": outgrown})
                items = items_of(self.run, answers.values())
                scored = ScoredTask(self.run.record, items, [s.outcome for s in answers.values()])
                rows += ({**which, **row} for row in sample_rows(scored))
        header = {"format_version": RETRIES_FORMAT, "turns": turns}
        write_rows(self.run.retries_path, [header, *rows])

    def _read(self) -> None:
        path, sample_of = self.run.retries_path, sample_reader(self.run)
        listed: list[list[str]] = []

        def add_row(row: dict[str, Any]) -> None:
            if "turns" in row:  # the first line
                for turn in row["turns"]:
                    self.arms[turn["arm"]].append(Turn({}, turn["outgrown"]))
                    listed.append(turn["asked"])
            else:
                sample = sample_of(row)
                self.arms[row["arm"]][row["turn"] - 2].answers[sample.outcome.id] = sample

        if next(read_rows(path, lambda row: row["format_version"] > RETRIES_FORMAT), False):
            raise CTGError(f"{path}: was written by a newer ctg-tasks. Upgrade to read it.")
        list(read_rows(path, add_row))  # through read_rows, so that an error names its line
        found = [list(turn.answers) for turns in self.arms.values() for turn in turns]
        if not listed or found != listed:
            raise CTGError(f"{path}: is truncated. Delete it, and run with --retries again.")

    def _latest(self, arm: str) -> dict[str, Sample]:
        return list(self.history(arm))[-1][0]

    def _is_due(self, sample: Sample) -> bool:
        """Whether the answer failed. A prompt that does not count in the score is never due."""
        return sample.outcome.sound_score is not None and self.run.failed(sample.outcome)
