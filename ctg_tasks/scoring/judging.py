"""From responses to outcomes to a task's figures, in a way that cannot lose a run."""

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
from ctg_tasks.soundness.english import Answer
from ctg_tasks.stats.estimate import Estimate, Scale, undefined
from ctg_tasks.tasks.item import JUDGED, Item, constraints_as_json
from ctg_tasks.text.endings import looks_cut_off
from ctg_tasks.text.words import answer_words

logger = logging.getLogger(__name__)

CHECKER_ERROR = "checker_error"


@contextmanager
def sweeping_seldom(objects: int = 100_000) -> Iterator[None]:
    """For work on every prompt of a task. It makes many lasting objects, and each burst of them
    would set off a sweep of the whole heap, torch's included."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], objects))  # 0 is a user's own "never"
    try:
        yield
    finally:
        gc.set_threshold(*usual)


Judged = tuple[Outcome, Candidate]
Others = Callable[[list[Candidate]], list[Candidate]]


@sweeping_seldom()
def score_responses(
    items: Sequence[Item],
    responses: Sequence[object],
    settings: Settings,
    headline: str = "csr",
    others: Others | None = None,
) -> list[Outcome]:
    """One outcome an item. A checker that raises, such as a team's own, only flags its verdict.

    `others` exchanges these answers for those of the task's other processes.
    """
    judged: list[Judged] = []
    with tqdm(total=len(items), desc="Scoring", delay=3, leave=False) as progress:
        try:
            for pair in _judged(items, responses, settings):
                judged.append(pair)
                progress.update()
        except Exception:
            logger.exception("A checker failed. The rest are scored one by one.")
            for index in range(len(judged), len(items)):
                judged.append(_alone(items[index], responses[index], settings))
                progress.update()
    outcomes, candidates = [pair[0] for pair in judged], [pair[1] for pair in judged]
    elsewhere = others(candidates) if others else []
    try:
        _add_soundness(outcomes, candidates, elsewhere, headline, settings.english)
    except Exception as error:
        logger.exception("The answers' soundness could not be judged.")
        outcomes[0].verdict = _failure(error)
    return outcomes


def _add_soundness(
    outcomes: list[Outcome],
    candidates: list[Candidate],
    elsewhere: list[Candidate],
    headline: str,
    english: bool,
) -> None:
    earned = (credit_for(headline) or credit_for("csr")).value  # type: ignore[union-attr]
    credits = [None if CHECKER_ERROR in row.verdict.flags else earned(row) for row in outcomes]
    candidates = [
        row._replace(earns=bool(credit)) for row, credit in zip(candidates, credits, strict=True)
    ]
    faults = faults_of(candidates, english, elsewhere)
    for row, credit, fault in zip(outcomes, credits, faults, strict=True):
        row.verdict = replace(row.verdict, soundness=fault)
        row.degenerate = FRAME if fault == FRAME else row.degenerate
        row.sound_score = None if credit is None else 0.0 if fault else float(credit)


def _judged(
    items: Sequence[Item], responses: Sequence[object], settings: Settings
) -> Iterator[Judged]:
    rules, requests = [item.constraint for item in items], [item.request for item in items]
    completions = [Completion.of(response) for response in responses]
    parts = list(map(judged_part, completions, requests, (item.tags for item in items)))
    sentences = [judged_sentences(item.constraint, item.tags) for item in items]
    read = judge(rules, parts, requests, settings.cleanup, settings.parser, sentences=sentences)
    constraints = constraints_as_json(items)
    for item, completion, part, (text, verdict) in zip(
        items, completions, parts, read, strict=True
    ):
        if not isinstance(verdict, Verdict):
            raise CTGError(f"check() returned {type(verdict).__name__}, not a Verdict")
        if item.examples and settings.cleanup and _copies(text, [e.answer for e in item.examples]):
            verdict = unusable(item.constraint, text, "copied_example")
        elif item.messages[1:] and settings.cleanup and _copies(text, [item.messages[-1].content]):
            verdict = unusable(item.constraint, text, "echo")
        constraint, cut_off = constraints[id(item.constraint)], part.cut_off
        if cut_off is None:
            cut_off = "unfinished_reasoning" in text.flags or looks_cut_off(
                text.raw, part.token_limit
            )
        is_opening = JUDGED in item.tags and not item.constraint.one_sentence
        candidate = Candidate.of(item.id, constraint, text, verdict, settings.english, is_opening)
        about = constraint, completion, cut_off, candidate.degeneracy
        yield Outcome(item.id, item.cluster, item.tags, verdict, text.answer, *about), candidate


def _copies(text: Text, sources: list[str]) -> bool:
    """Whether half the answer's words are in sentences that a source has too."""
    shown = [f" {' '.join(answer_words(source))} " for source in sources]
    sentences = [answer_words(text.answer[start:end]) for start, end in text.sentences]
    copied = [
        words for words in sentences if any(f" {' '.join(words)} " in example for example in shown)
    ]
    return 2 * sum(map(len, copied)) >= sum(map(len, sentences)) > 0


def _alone(item: Item, response: object, settings: Settings) -> Judged:
    try:
        return next(_judged([item], [response], settings))
    except Exception as error:
        row = Outcome(
            item.id, item.cluster, item.tags, _failure(error), "", "{}", Completion.of(response)
        )
        return row, Candidate(item.id, "{}", Answer(""))


def _failure(error: Exception) -> Verdict:
    reason = f"the checker failed: {error!r:.200}"
    return Verdict(False, 0.0, reason, flags=frozenset({CHECKER_ERROR}))


def with_request_details(
    response: object,
    prompt: object = None,
    token_limit: int | None = None,
    strips_reasoning: bool = False,
) -> Completion:
    """A response as a completion, with what follows from its prompt as sent and from its limit.

    With `think_end_token`, lm-eval `strips_reasoning` that has closed, tag and all. Then only a
    completion that was cut off can still be inside its reasoning.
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
    """Never raises: that would lose the generations. A figure that fails is NaN, and is logged."""
    outcomes = Outcomes(rows, settings)
    estimates = dict.fromkeys(metrics, undefined(Scale.ANY))
    remedy = "Responses logged with --log_samples are kept: mend the cause, then `ctg rescore`."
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
