"""From a raw response to a verdict: the path that every score takes."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, zip_longest
from typing import Any

from ctg_tasks.constraints.base import CAUSES, Constraint, ConstraintLike, as_constraint
from ctg_tasks.core.completion import text_of
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.core.verdict import UNUSABLE, UNUSABLE_FLAGS, Verdict
from ctg_tasks.extraction.lines import Reading, Request
from ctg_tasks.extraction.reading import read, read_for
from ctg_tasks.extraction.response import Text
from ctg_tasks.parsing.parse import parse_many
from ctg_tasks.soundness import Candidate, faults_of

logger = logging.getLogger(__name__)

# Enough answers to keep a parser busy, and few enough that their trees take little memory.
_PARSER_BATCH = 2000


def check(
    constraint: ConstraintLike,
    response: str | None,
    *,
    prompt: str | None = None,
    reading: Reading | None = None,
    cleanup: bool = True,
    parser: str = DEFAULT_PARSER,
    english: bool = True,
) -> Verdict:
    """Check one response against one constraint.

    Args:
        constraint: A `Constraint`, a dict with its `kind` and fields, or that dict as JSON.
        response: What the model wrote. It never causes an error, whatever it holds.
        prompt: What the model was sent. A repeat of it earns nothing, and if it ends in an open
            reasoning tag, the response is reasoning until the tag closes.
        reading: "reply" judges the whole response, as its reader sees it. "story" leaves out the
            talk around the answer, as our tasks do. The default is a story in which a ban also
            covers greetings, headings and notes, unless they talk about the answer itself.
        cleanup: False scores the raw response, even one that is flagged as a refusal or an echo.
        parser: The spaCy pipeline for `relation` constraints.
        english: False leaves the test of English out of the verdict's `sound` and `fault`. Its
            model is loaded only when one of those is read.

    Raises:
        ValueError: The constraint is invalid, or its parser is not installed.
    """
    options: dict[str, Any] = {"cleanup": cleanup, "parser": parser, "english": english}
    return check_many([constraint], [response], prompts=[prompt], reading=reading, **options)[0]


def check_many(
    constraints: Sequence[ConstraintLike],
    responses: Sequence[str | None],
    *,
    prompts: Sequence[str | None] | None = None,
    reading: Reading | None = None,
    cleanup: bool = True,
    parser: str = DEFAULT_PARSER,
    english: bool = True,
) -> list[Verdict]:
    """Check each response against its own constraint, as `check` does, but in batches."""
    if isinstance(constraints, Constraint | Mapping | str):
        raise CTGError("constraints must be a sequence, one a response: [constraint] * N")
    judged = judge(constraints, responses, prompts, cleanup, parser, reading=reading)
    verdicts = with_soundness(judged, cleanup, english)
    for kind in {type(given) for given in responses if given and not text_of(given)}:
        logger.warning("A response of type %s is not text, and counts as empty.", kind.__name__)
    return verdicts


class _LazySoundness:
    """Finds out which answers of a batch are sound (not junk), when the first is asked about.

    The test of English loads a model, which a caller who only reads `passed` should not wait for.
    """

    def __init__(self, cleanup: bool, english: bool) -> None:
        self._cleanup, self._english = cleanup, english
        self._answers: list[tuple[str, Request, Verdict]] = []

    def attach(self, text: Text, verdict: Verdict) -> Verdict:
        """Add an answer to the batch, and return its verdict with a way to look its fault up."""
        index = len(self._answers)
        self._answers.append((text.raw, text.trace.request, verdict))  # a Text is far larger
        return replace(verdict, soundness=partial(self._fault, index))

    def _fault(self, index: int) -> str:
        return self._faults[index] or ""

    @cached_property
    def _faults(self) -> list[str | None]:
        # All get one prompt id, so that none counts as a frame: a wording reused across prompts.
        candidates = []
        for raw, request, verdict in self._answers:
            text = read_for(raw, request, self._cleanup, DEFAULT_PARSER)
            candidate = Candidate.of("", "{}", text, verdict, self._english)
            candidates.append(candidate._replace(earns=True))
        return faults_of(candidates, self._english)


def with_soundness(
    judged: Iterable[tuple[Text, Verdict]], cleanup: bool, english: bool
) -> list[Verdict]:
    """Give each verdict its `sound` and `fault`, which are worked out when first read."""
    soundness = _LazySoundness(cleanup, english)
    return [soundness.attach(text, verdict) for text, verdict in judged]


def judge(
    constraints: Sequence[ConstraintLike],
    responses: Sequence[object],
    prompts: Sequence[Request | str | None] | None = None,
    cleanup: bool = True,
    parser: str = DEFAULT_PARSER,
    strictly: bool = False,
    sentences: Sequence[int | None] = (),
    reading: str | None = "story",
) -> Iterator[tuple[Text, Verdict]]:
    """Find the answer in each response, check it, and yield the answer with its verdict.

    `strictly` uses the checks for rewards. Where `sentences` has a number for a response, only
    that many of its opening sentences are checked, though the whole answer is yielded.
    `reading` applies where a prompt is not already a `Request`.
    """
    prompts = [None] * len(constraints) if prompts is None else prompts
    for name, values in (("responses", responses), ("prompts", prompts)):
        if isinstance(values, str) or len(values) != len(constraints):
            raise CTGError(f"{name} must be a sequence of {len(constraints)}, one a constraint")
    rules = [as_constraint(constraint) for constraint in constraints]
    batch_size = _PARSER_BATCH if any(rule.needs_parser for rule in rules) else 1
    rows = zip_longest(rules, responses, prompts, sentences)
    for _ in range(0, len(rules), batch_size):
        batch = []
        for rule, response, prompt, count in islice(rows, batch_size):
            if not isinstance(prompt, Request):
                prompt = rule.reading_request(prompt).read_as(reading)
            text = read_for(response, prompt, cleanup, parser)
            batch.append((rule, text, text if count is None else text.opening(count)))
        if to_parse := [checked for rule, _, checked in batch if rule.needs_parser]:
            trees = parse_many([checked.answer for checked in to_parse], parser)
            for checked, tree in zip(to_parse, trees, strict=True):
                checked.tree = tree
        for rule, text, checked in batch:
            yield text, _verdict(rule, checked, cleanup, strictly)


def _verdict(rule: Constraint, text: Text, cleanup: bool, strictly: bool) -> Verdict:
    """Check one answer, and add its flags. With `cleanup`, a refusal or the like scores 0."""
    if cleanup and not UNUSABLE_FLAGS.isdisjoint(text.flags):
        return unusable(rule, text, next(flag for flag in UNUSABLE if flag in text.flags))
    verdict = rule.check_strictly(text) if strictly else rule.check(text)
    return replace(verdict, flags=verdict.flags | text.flags) if text.flags else verdict


def unusable(rule: Constraint, text: Text, cause: str) -> Verdict:
    """Fail a response that holds no answer."""
    # A copy of an example or of feedback has no flag yet that makes it unusable. It is an echo.
    flags = text.flags | {"echo"} if UNUSABLE_FLAGS.isdisjoint(text.flags) else text.flags
    # Metrics read `measured`, and checking an empty answer gives it the kind's own keys.
    return _zeroed(rule.check(read("", parser=text.parser)), cause, flags)


def _zeroed(verdict: Verdict, cause: str, flags: frozenset[str]) -> Verdict:
    """Take all credit from a verdict and its parts: an empty answer would pass a ban or a limit."""
    measured = dict(verdict.measured)
    if "distance" in measured:
        measured["distance"] = None
    if "parts_passed" in measured:
        measured["parts_passed"] = 0.0
    parts = tuple(_zeroed(part, cause, flags) for part in verdict.parts)
    return Verdict(False, 0.0, CAUSES[cause], measured, (), flags, parts, cause)
