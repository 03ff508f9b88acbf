"""What several kinds share: places in a text, partial credit, and counts with their bounds."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Annotated

from pydantic import Field, model_validator

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted, listed_words, ordinal
from ctg_tasks.extraction.reading import answer_with_talk
from ctg_tasks.extraction.response import Text

# A looping response can hold thousands of occurrences, and spans are saved with every sample.
MAX_SPANS = 50


def raw_spans(text: Text, spans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted({text.raw_span(start, end) for start, end in islice(spans, MAX_SPANS)}))


def closeness(distance: int) -> float:
    """Partial credit: 1 on target, then 1/2, 1/3 and so on."""
    return 1 / (1 + distance)


def missing_sentence(text: Text, number: int | str, measured: dict[str, object]) -> Verdict:
    has = counted(len(text.sentences), "sentence")
    reason = f"there is no sentence {number}: the answer has {has}"
    return Verdict(False, 0.0, reason, measured, cause="missing_sentence")


def distinct(words: tuple[str, ...]) -> list[str]:
    return list({word.casefold(): word for word in words}.values())


def absent(words: list[str]) -> str:
    return f"{listed_words(words)} {'is' if len(words) == 1 else 'are'} missing"


def name_of(place: int | str) -> str:
    """Such as "the 2nd", "the last" or "every"."""
    if place == "every":
        return "every"
    return f"the {ordinal(place) if isinstance(place, int) else place}"


def chosen(choice: int | str, available: int) -> list[int]:
    """The numbers, from 1, that a place or "every" picks out of those available."""
    if choice == "every":
        return list(range(1, available + 1))
    number = choice if isinstance(choice, int) else {"first": 1, "last": available}[choice]
    return [number] if 1 <= number <= available else []


def over_sentences(verdicts: list[Verdict]) -> Verdict:
    """One verdict for a rule that each of several sentences must keep."""
    if len(verdicts) == 1:
        return verdicts[0]
    failed = [verdict for verdict in verdicts if not verdict.passed]
    if not failed:
        return Verdict(True, 1.0, f"all {len(verdicts)} sentences keep the rule")
    return replace(failed[0], score=sum(verdict.score for verdict in verdicts) / len(verdicts))


Amount = Annotated[int, Field(ge=0, strict=True)]


class Count(Constraint):
    """A count that must be `exactly` a number, or within `at_least` and `at_most`.

    Its `failure_causes` are those of too few and of too many.
    """

    exactly: Amount | None = None
    at_least: Amount | None = None
    at_most: Amount | None = None

    @model_validator(mode="after")
    def _one_clear_target(self) -> "Count":
        bounded = self.at_least is not None or self.at_most is not None
        if (self.exactly is not None) == bounded:
            raise ConstraintError(("exactly",), "give either exactly, or at_least and/or at_most")
        if self.at_most is not None and (self.at_least or 0) > self.at_most:
            raise ConstraintError(("at_least",), "must not be above at_most")
        return self

    def check_strictly(self, text: Text) -> Verdict:
        """An upper limit also counts what cleanup removed, or a note could hide the excess."""
        verdict, limit = self.check(text), 0 if self.exactly == 0 else self.at_most
        if limit is None or getattr(self, "sentence", None) not in (None, "every"):
            return verdict
        upper = self.model_copy(update={"exactly": None, "at_least": None, "at_most": limit})
        return min(verdict, upper.check(answer_with_talk(text)), key=lambda judged: judged.score)

    def _target(self, noun: str) -> str:
        if self.exactly is not None:
            return f"exactly {counted(self.exactly, noun)}"
        if self.at_most is None:
            return f"at least {counted(self.at_least or 0, noun)}"
        if self.at_least is None:
            return f"at most {counted(self.at_most, noun)}"
        return f"from {self.at_least} to {counted(self.at_most, noun)}"

    def _compare(self, count: int, subject: str, noun: str) -> Verdict:
        if self.exactly is not None:
            distance = abs(count - self.exactly)
        else:
            excess = 0 if self.at_most is None else count - self.at_most
            distance = max(0, (self.at_least or 0) - count, excess)
        reason = f"{subject} {counted(count, noun)}"
        if distance:
            reason += f", not {self._target(noun)}"
        score = 0.0 if distance and not count else closeness(distance)
        too_few, too_many = self.failure_causes
        cause = too_few if count < (self.exactly or self.at_least or 0) else too_many
        measured = {"count": count, "distance": distance}
        return Verdict(distance == 0, score, reason, measured, cause=cause)

    def _around(self, count: int, **fields: object) -> Constraint:
        """This rule with other fields, and with bounds of the same form that the count keeps."""
        slack = max(1, count // 5)
        bounds = {"exactly": count, "at_least": max(0, count - slack), "at_most": count + slack}
        given = {name: bound for name, bound in bounds.items() if getattr(self, name) is not None}
        return self.model_copy(update={**given, **fields})
