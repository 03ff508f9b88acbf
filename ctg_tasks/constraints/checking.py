"""From a raw response to a verdict: the path that every score takes."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, starmap, zip_longest

from ctg_tasks.constraints.base import CAUSES, Constraint, ConstraintLike, as_constraint
from ctg_tasks.core.completion import text_of
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.core.verdict import UNUSABLE, UNUSABLE_FLAGS, Verdict
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.reading import read, read_for
from ctg_tasks.extraction.response import Text
from ctg_tasks.parsing.parse import parse_many
from ctg_tasks.soundness import Candidate, faults_of

logger = logging.getLogger(__name__)

# Enough to keep a parser busy, and few enough that their words and trees never add up.
_BATCH = 2000


def check(
    constraint: ConstraintLike,
    response: str | None,
    *,
    prompt: str | None = None,
    cleanup: bool = True,
    parser: str = DEFAULT_PARSER,
    english: bool = True,
) -> Verdict:
    """Check one response against one constraint.

    Args:
        constraint: A `Constraint`, a dict with its `kind` and fields, or that dict as JSON.
        response: What the model wrote. No response raises an error.
        prompt: What the model was sent. A repeat of it earns nothing, and if it ends in an open
            reasoning tag, the response is reasoning until the tag closes.
        cleanup: False scores the raw response, and flags then zero nothing.
        parser: The spaCy pipeline for `relation` constraints.
        english: False leaves the test of English out of the verdict's `sound` and `fault`. Its
            model is loaded only when one of those is read.

    Raises:
        ValueError: The constraint is invalid, or its parser is not installed.
    """
    return check_many(
        [constraint], [response], prompts=[prompt], cleanup=cleanup, parser=parser, english=english
    )[0]


def check_many(
    constraints: Sequence[ConstraintLike],
    responses: Sequence[str | None],
    *,
    prompts: Sequence[str | None] | None = None,
    cleanup: bool = True,
    parser: str = DEFAULT_PARSER,
    english: bool = True,
) -> list[Verdict]:
    """`check` for sequences of equal length, in batches. Each verdict is that of `check`."""
    if isinstance(constraints, Constraint | Mapping | str):
        raise CTGError("constraints must be a sequence, one a response: [constraint] * N")
    judged = judge(constraints, responses, prompts, cleanup, parser)
    verdicts = with_soundness(judged, cleanup, english)
    for kind in {type(given) for given in responses if given and not text_of(given)}:
        logger.warning("A response of type %s is not text, and counts as empty.", kind.__name__)
    return verdicts


class _Faults:
    """Those of several answers, each on its own, found together when the first is asked for."""

    def __init__(self, cleanup: bool, english: bool) -> None:
        self._cleanup, self._english = cleanup, english
        self._answers: list[tuple[str, Request, Verdict]] = []

    def add(self, text: Text, verdict: Verdict) -> Verdict:
        self._answers.append((text.raw, text.trace.request, verdict))  # a Text is far larger
        return replace(verdict, soundness=partial(self.of, len(self._answers) - 1))

    def of(self, number: int) -> str:
        return self._all[number] or ""

    @cached_property
    def _all(self) -> list[str | None]:
        # As answers to one prompt, in which no frame can show.
        candidates = []
        for raw, request, verdict in self._answers:
            text = read_for(raw, request, self._cleanup, DEFAULT_PARSER)
            candidate = Candidate.of("", "{}", text, verdict, self._english)
            candidates.append(candidate._replace(earns=True))
        return faults_of(candidates, self._english)


def with_soundness(
    judged: Iterable[tuple[Text, Verdict]], cleanup: bool, english: bool
) -> list[Verdict]:
    return list(starmap(_Faults(cleanup, english).add, judged))


def judge(
    constraints: Sequence[ConstraintLike],
    responses: Sequence[object],
    prompts: Sequence[Request | str | None] | None = None,
    cleanup: bool = True,
    parser: str = DEFAULT_PARSER,
    strictly: bool = False,
    sentences: Sequence[int | None] = (),
) -> Iterator[tuple[Text, Verdict]]:
    """Each response as it was read, with its verdict on any so many first `sentences`."""
    prompts = [None] * len(constraints) if prompts is None else prompts
    for name, values in (("responses", responses), ("prompts", prompts)):
        if isinstance(values, str) or len(values) != len(constraints):
            raise CTGError(f"{name} must be a sequence of {len(constraints)}, one a constraint")
    rules = [as_constraint(constraint) for constraint in constraints]
    batch = _BATCH if any(rule.needs_parser for rule in rules) else 1
    rows = zip_longest(rules, responses, prompts, sentences)
    while waiting := [
        (rule, text, text if count is None else text.opening(count))
        for rule, response, prompt, count in islice(rows, batch)
        for request in [prompt if isinstance(prompt, Request) else rule.reading_request(prompt)]
        for text in [read_for(response, request, cleanup, parser)]
    ]:
        if batch > 1 and (texts := [part for rule, _, part in waiting if rule.needs_parser]):
            trees = parse_many([text.answer for text in texts], parser)
            for text, tree in zip(texts, trees, strict=True):
                text.tree = tree
        for rule, text, part in waiting:
            yield text, _verdict(rule, part, cleanup, strictly)


def _verdict(rule: Constraint, text: Text, cleanup: bool, strictly: bool) -> Verdict:
    if cleanup and not UNUSABLE_FLAGS.isdisjoint(text.flags):
        return unusable(rule, text, next(flag for flag in UNUSABLE if flag in text.flags))
    verdict = rule.check_strictly(text) if strictly else rule.check(text)
    return replace(verdict, flags=verdict.flags | text.flags) if text.flags else verdict


def unusable(rule: Constraint, text: Text, cause: str) -> Verdict:
    """The verdict on no answer. It is an `echo` unless the text has another such flag."""
    flags = text.flags | {"echo"} if UNUSABLE_FLAGS.isdisjoint(text.flags) else text.flags
    # Checking an empty answer gives the measurements of "nothing was written".
    return _zeroed(rule.check(read("", parser=text.parser)), cause, flags)


def _zeroed(verdict: Verdict, cause: str, flags: frozenset[str]) -> Verdict:
    """Silence keeps a ban or an upper limit, but earns nothing for it."""
    measured = dict(verdict.measured)
    for name, nothing in (("distance", None), ("parts_passed", 0.0)):
        if name in measured:
            measured[name] = nothing
    parts = tuple(_zeroed(part, cause, flags) for part in verdict.parts)
    return Verdict(False, 0.0, CAUSES[cause], measured, (), flags, parts, cause)
