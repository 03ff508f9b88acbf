"""From responses to outcomes to a task's figures. Errors are logged, so that no run is lost.

An answer is sound unless it is junk: unusable, a loop, a word list, filler, not English, or a frame
(wording reused for many prompts). `sound_score` is its credit under the task's main metric, the
`headline`, and is 0 for junk.
"""

import gc
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from tqdm import tqdm

from ctg_tasks.constraints.checking import judge, unusable
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import FRAME, Verdict
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.response import Text
from ctg_tasks.io.files import encodable
from ctg_tasks.metrics.catalog import METRICS, credit_for
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.scoring.early import judged_part, judged_sentences
from ctg_tasks.soundness import Candidate, faults_of
from ctg_tasks.soundness.english import TextToTest
from ctg_tasks.stats.estimate import Estimate, Scale, undefined
from ctg_tasks.tasks.item import JUDGED, Item, constraints_as_json
from ctg_tasks.tasks.shipped.conversations import DISTANCE
from ctg_tasks.text.endings import looks_cut_off
from ctg_tasks.text.words import answer_words

logger = logging.getLogger(__name__)

CHECKER_ERROR = "checker_error"


@contextmanager
def reduced_garbage_collection(objects: int = 100_000) -> Iterator[None]:
    """Run the garbage collector less often. Work on every prompt of a task makes many lasting
    objects, and each burst of them would set off a sweep of the whole heap."""
    usual = gc.get_threshold()
    if usual[0] != 0:  # 0 means that the user has turned collection off
        gc.set_threshold(max(usual[0], objects))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


# Given these answers, it returns the task's others, such as those of other processes.
OtherAnswers = Callable[[list[Candidate]], list[Candidate]]


@reduced_garbage_collection()
def score_responses(
    items: Sequence[Item],
    responses: Sequence[object],
    settings: Settings,
    headline: str = "csr",
    others: OtherAnswers | None = None,
) -> list[Outcome]:
    """Return each item's outcome. A checker that raises gives a verdict flagged CHECKER_ERROR."""
    completions = [Completion.of(response) for response in responses]
    judged: list[tuple[Outcome, Candidate]] = []
    with tqdm(total=len(items), desc="Scoring", delay=3, leave=False) as progress:
        try:
            for pair in _judge_together(items, completions, settings):
                judged.append(pair)
                progress.update()
        except Exception:
            logger.exception("A checker failed. The rest are scored one by one.")
            for index in range(len(judged), len(items)):
                judged.append(_judge_alone(items[index], completions[index], settings))
                progress.update()
    outcomes = [pair[0] for pair in judged]
    candidates = [pair[1] for pair in judged]
    elsewhere = others(candidates) if others else []
    try:
        _add_soundness(outcomes, candidates, elsewhere, headline, settings.english)
    except Exception as error:
        logger.exception("The answers could not be tested for junk.")
        outcomes[0].verdict = _failure(error)  # one is enough for `summarise` to give no scores
    return outcomes


def _add_soundness(
    outcomes: list[Outcome],
    candidates: list[Candidate],
    elsewhere: list[Candidate],
    headline: str,
    english: bool,
) -> None:
    """Gives each outcome its fault, if it is unsound, and its `sound_score`."""
    credit_of = (credit_for(headline) or credit_for("csr")).value  # type: ignore[union-attr]
    credits = [None if CHECKER_ERROR in row.verdict.flags else credit_of(row) for row in outcomes]
    candidates = [
        row._replace(earns=bool(credit)) for row, credit in zip(candidates, credits, strict=True)
    ]
    faults = faults_of(candidates, english, elsewhere)
    for row, credit, fault in zip(outcomes, credits, faults, strict=True):
        row.verdict = replace(row.verdict, soundness=fault)
        if fault == FRAME:  # other kinds of junk were noted as each answer was judged
            row.degenerate = FRAME
        if credit is not None:
            row.sound_score = 0.0 if fault else float(credit)


def _judge_together(
    items: Sequence[Item], completions: Sequence[Completion], settings: Settings
) -> Iterator[tuple[Outcome, Candidate]]:
    """Each item's outcome, still without its soundness, and what is needed to judge that."""
    rules = [item.constraint for item in items]
    requests = [item.request for item in items]
    parts = list(map(judged_part, completions, requests, [item.tags for item in items]))
    sentences = [judged_sentences(item.constraint, item.tags) for item in items]
    read = judge(rules, parts, requests, settings.cleanup, settings.parser, sentences=sentences)
    constraints = constraints_as_json(items)
    for item, whole, part, (text, verdict) in zip(items, completions, parts, read, strict=True):
        if not isinstance(verdict, Verdict):
            raise CTGError(f"check() returned {type(verdict).__name__}, not a Verdict")
        if settings.cleanup and (cause := _cause_if_copied(item, text)):
            verdict = unusable(item.constraint, text, cause)
        cut_off = part.cut_off
        if cut_off is None:
            is_reasoning = "unfinished_reasoning" in text.flags
            cut_off = is_reasoning or looks_cut_off(text.raw, part.token_limit)
        constraint = constraints[id(item.constraint)]
        is_opening = JUDGED in item.tags and not item.one_sentence
        candidate = Candidate.of(item.id, constraint, text, verdict, settings.english, is_opening)
        outcome = Outcome(
            id=item.id,
            cluster=item.cluster,
            tags=item.tags,
            verdict=verdict,
            answer=text.answer,
            constraint=constraint,
            completion=whole,
            cut_off=cut_off,
            degenerate=candidate.degeneracy,
            sample=item.sample,
            reading=item.reading,
        )
        repeated_request = item.prompt if DISTANCE in item.tags else ""
        yield outcome, candidate._replace(sample=item.sample, repeated_request=repeated_request)


def _cause_if_copied(item: Item, text: Text) -> str | None:
    """The cause of failure of an answer that copies an example, or the feedback that it got."""
    # A reply may well share an example's stock phrases.
    examples = [example.answer for example in item.examples] if item.reading == "story" else []
    if examples and _copies(text, examples):
        return "copied_example"
    is_retry = len(item.messages) > 1
    return "echo" if is_retry and _copies(text, [item.messages[-1].content]) else None


def _copies(text: Text, sources: list[str]) -> bool:
    """Whether at least half the answer's words are in sentences that a source has too."""
    padded = [f" {' '.join(answer_words(source))} " for source in sources]
    copied = total = 0
    for start, end in text.sentences:
        words = answer_words(text.answer[start:end])
        total += len(words)
        if any(f" {' '.join(words)} " in source for source in padded):
            copied += len(words)
    return total > 0 and copied / total >= 0.5


def _judge_alone(
    item: Item, completion: Completion, settings: Settings
) -> tuple[Outcome, Candidate]:
    try:
        return next(_judge_together([item], [completion], settings))
    except Exception as error:
        row = Outcome(item.id, item.cluster, item.tags, _failure(error), "", completion=completion)
        row.sample, row.reading = item.sample, item.reading
        return row, Candidate(item.id, "{}", TextToTest(""), sample=item.sample)


def _failure(error: Exception) -> Verdict:
    reason = f"the checker failed: {error!r:.200}"
    return Verdict(False, 0.0, reason, flags=frozenset({CHECKER_ERROR}))


def with_request_details(
    response: object,
    prompt: object = None,
    token_limit: int | None = None,
    strips_reasoning: bool = False,
) -> Completion:
    """Make a completion of the response, with its token limit and whether it starts in reasoning.

    It does if its prompt opens a reasoning tag. But if lm-eval `strips_reasoning` that has closed
    (with `think_end_token`), only a completion that was cut off can still be inside it.
    """
    completion = Completion.of(response)
    in_reasoning, cut_off = completion.starts_in_reasoning, completion.cut_off
    if in_reasoning is None:
        in_reasoning = isinstance(prompt, str) and opens_reasoning(prompt)
        if in_reasoning and strips_reasoning:
            in_reasoning = (
                looks_cut_off(completion.text, token_limit) if cut_off is None else cut_off
            )
    # Samples files are strict UTF-8.
    text = encodable(completion.text)
    return completion.replace(text=text, starts_in_reasoning=in_reasoning, token_limit=token_limit)


class Summary(NamedTuple):
    outcomes: Outcomes
    estimates: dict[str, Estimate]


def summarise(
    task: str, rows: Iterable[Outcome], metrics: Sequence[str], settings: Settings
) -> Summary:
    """A task's figures. One that fails is NaN and is logged: raising would lose the generations."""
    outcomes = Outcomes(rows, settings)
    estimates = dict.fromkeys(metrics, undefined(Scale.ANY))
    remedy = "Responses logged with --log_samples are kept: fix the cause, then `ctg rescore`."
    if failed := [row for row in outcomes.rows if CHECKER_ERROR in row.verdict.flags]:
        cause = f"{len(failed)} responses, first {failed[0].id}, {failed[0].verdict.reason}"
        logger.error("%s has no scores. On %s. %s", task, cause, remedy)
        return Summary(outcomes, estimates)
    for name in metrics:
        try:
            estimates[name] = METRICS[name].compute(outcomes)
        except Exception:
            logger.exception("%s: %s could not be computed. %s", task, name, remedy)
    return Summary(outcomes, estimates)
