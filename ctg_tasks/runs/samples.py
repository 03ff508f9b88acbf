"""Reading a run's samples file, and the estimates that paired tests get from it."""

import itertools
import json
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import numpy as np
from msgspec import convert
from msgspec.json import Decoder

from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.completion import Completion, ServerRequest, Usage, finish_reason_for
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.io.files import MEGABYTE, encodable
from ctg_tasks.metrics.catalog import METRICS, NEURAL, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.metrics.sense import SENSE_METRICS
from ctg_tasks.runs.migrations import VERDICT, tries_of_old, upgraded_verdict
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.judging import reduced_garbage_collection
from ctg_tasks.stats.estimate import Estimate, Figure, Scale, undefined
from ctg_tasks.tasks.item import Example, Item, Message, context_in, messages_in, reading_in

T = TypeVar("T")


@dataclass(slots=True)
class Sample:
    """One row of a samples file, at index `row`: a conversation and its outcome. (The stored key
    "sample" is something else: the number of a repeated answer to one prompt.)"""

    messages: tuple[Message, ...]
    outcome: Outcome
    row: int = 0
    context: tuple[Message, ...] = ()  # the system prompt and the earlier turns

    @property
    def prompt(self) -> str:
        return self.messages[0].content

    @property
    def response(self) -> str:
        return self.outcome.completion.text


@reduced_garbage_collection()
def read_samples(run: TaskRun) -> list[Sample]:
    """All the samples, or an error that names the file: part of one would give wrong figures."""
    samples: dict[tuple[str, int], Sample] = {}
    for row, sample in enumerate(_samples(run)):
        sample.row = row
        samples.setdefault(sample.outcome.key, sample)  # an idle process repeats a prompt
    ids = sorted(dict.fromkeys(name for name, _ in samples))
    expected = run.record.answer_count
    if short_hash(ids) != run.record.prompts or len(samples) - len(ids) != run.record.extra_samples:
        problem = f"is truncated or from another run ({len(samples)} of {expected} answers)"
        raise CTGError(f"{run.samples_path}: {problem}.")
    return list(samples.values())


def samples_at(run: TaskRun, rows: Collection[int]) -> dict[int, Sample]:
    """Only the samples at these rows of the file. A negative row stands for none."""
    found = _samples(run, rows)
    return dict(zip(sorted(row for row in rows if row >= 0), found, strict=True))


def _samples(run: TaskRun, only: Collection[int] | None = None) -> Iterator[Sample]:
    # Most of a row is lm-eval's own record. Decoding only these keys halves the time.
    keys = "doc", "arguments", "resps", "filtered_resps", VERDICT, run.headline
    shape = TypedDict("shape", dict.fromkeys(keys, Any), total=False)  # type: ignore[misc]
    return read_rows(run.samples_path, sample_reader(run), only, shape)


def sample_reader(run: TaskRun) -> Callable[[dict[str, Any]], Sample]:
    """A function that makes a sample from a row of one of the run's files."""
    headline, limits = run.headline, run.record.limits
    drops_reasoning = "think_end_token" in run.job.config.model_args
    return lambda row: _sample(row, upgraded_verdict(row, headline, limits, drops_reasoning))


def items_of(run: TaskRun, samples: Iterable[Sample]) -> list[Item]:
    """The samples' items, as far as scoring needs them: an example has only its answer."""
    rule_of = cache(as_constraint)
    examples = tuple(Example("", a) for a in run.record.examples)
    items = []
    for sample in samples:
        row, rule = sample.outcome, rule_of(sample.outcome.constraint)
        asked = row.id, sample.messages, rule, row.cluster, row.tags, examples
        items.append(Item(*asked, sample=row.sample, context=sample.context, reading=row.reading))
    return items


def read_rows(
    path: Path, read: Callable[[Any], T], only: Collection[int] | None = None, shape: Any = Any
) -> Iterator[T]:
    """What `read` makes of each row of a JSON Lines file, or `only` of those at some indexes.

    A `shape` names the keys to decode. Any damage raises an error that names the line.
    """
    number = 0
    rows = itertools.count()
    decoder = Decoder(shape)
    try:
        # As bytes: text mode and splitlines() also break at characters inside a response.
        with path.open("rb", buffering=MEGABYTE) as file:
            for number, line in enumerate(file, 1):  # noqa: B007  (the error below names it)
                if not line.isspace() and (only is None or next(rows) in only):
                    yield read(_parsed(line, decoder))
    except FileNotFoundError:
        raise CTGError(f"{path}: is missing. Run lm_eval with --log_samples.") from None
    except OSError as error:
        raise CTGError(f"{path}: cannot be read ({error.strerror}).") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CTGError(f"{path}, line {number}: is truncated or damaged.") from None


def _parsed(line: bytes, decoder: "Decoder[Any]") -> Any:
    try:
        return decoder.decode(line)
    except ValueError:
        return json.loads(line)  # unlike msgspec, it takes NaN and an escaped lone surrogate


_TRIES = tuple[Usage, ...]
_parse_tags = lru_cache(maxsize=4096)(json.loads)


def _sample(row: dict[str, Any], fields: dict[str, Any]) -> Sample:
    doc, generation = row["doc"], fields["generation"]
    outcome = Outcome(
        id=doc["id"],
        cluster=doc["cluster"],
        tags=_parse_tags(doc["tags"]),
        verdict=Verdict.from_dict(fields),
        answer=row["filtered_resps"][0],
        constraint=doc["constraint"],
        completion=_completion(encodable(row["resps"][0][0]), generation),
        cut_off=generation["cut_off"],
        degenerate=generation["degenerate"],
        sound_score=fields[SOUND_SCORE],
        sample=doc.get("sample", 0),
        reading=reading_in(doc),
    )
    return Sample(messages_in(doc), outcome, context=context_in(doc))


def _completion(text: str, generation: dict[str, Any]) -> Completion:
    """Reads back what the writer's `_generation_fields` saved."""
    server = generation.get("server", {})
    ending = None if generation["estimated"] else finish_reason_for(generation["cut_off"])
    tries = convert(generation.get("tries") or tries_of_old(generation), _TRIES, strict=False)
    return Completion(
        text=text,
        reasoning=server.get("reasoning"),
        finish_reason=server.get("finish_reason") or ending,
        usage=tries[-1],
        discarded=tries[:-1],
        token_limit=generation["limit"],
        starts_in_reasoning=generation["in_reasoning"],
        refused=server.get("refused", False),
        request=ServerRequest(server["sent"], server["rejected"]) if server else None,
        ended_early="ended_early" in generation,
    )


def estimate_of(run: TaskRun, metric: str, outcomes: Outcomes | None) -> Estimate:
    """The figure with the part of its error that each cluster of related prompts causes, which a
    paired test needs. Without usable `outcomes`, tests against it are unpaired."""
    if run.judgement and metric in SENSE_METRICS:
        if outcomes is not None:
            return run.judgement.estimate(metric, outcomes).widened(run.record.widening)
        judged = max(2, len({verdict.id for verdict in run.judgement.verdicts}))
        count = min(judged, run.record.clusters[SOUND_SCORE]) or 1
        return unpaired(f"{run.path}{run.task}", run.figures[metric], count, judged, Scale.RATE)
    figure, clusters = run.figures[metric], run.record.clusters[metric]
    if not clusters:
        return undefined(Scale.ANY)
    if influence := run.record.influence.get(metric):  # saved for a neural metric
        parts = np.array(list(influence.values()))
        saved = Estimate(figure.value, list(influence), parts, Scale.ANY, run.record.size)
        return saved.widened(run.record.widening)
    if outcomes is not None and metric not in NEURAL:
        estimate = METRICS[metric].compute(outcomes)
        # A whole run's samples must give the saved figure. A part of them is expected to differ.
        is_part = len(outcomes.rows) < run.record.answer_count
        contradicts = abs(estimate.value - figure.value) > 1e-9
        if is_part or not contradicts:
            return estimate.widened(run.record.widening)
    scale = METRICS[metric].scale
    return unpaired(f"{run.path}{run.task}", figure, clusters, run.record.size, scale)


def estimates_of(run: TaskRun, metrics: Iterable[str]) -> dict[str, Estimate]:
    """Reads the run's samples, and raises if they are missing or damaged."""
    outcomes = Outcomes(sample.outcome for sample in read_samples(run))
    return {metric: estimate_of(run, metric, outcomes) for metric in metrics}


def unpaired(name: str, figure: Figure, count: int, size: int, scale: Scale) -> Estimate:
    """An estimate with the figure's error, spread over `count` clusters that only `name` has."""
    digest = short_hash([name])
    parts = np.full(count, figure.stderr / count**0.5)
    return Estimate(figure.value, [f"{digest}#{n}" for n in range(count)], parts, scale, size)
