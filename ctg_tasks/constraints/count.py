"""The base class of the kinds that count something."""

from typing import Annotated, ClassVar

from pydantic import Field, model_validator

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.constraints.verdicts import closeness
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted
from ctg_tasks.extraction.reading import answer_with_talk
from ctg_tasks.extraction.response import Text

Bound = Annotated[int, Field(ge=0, strict=True)]


class Count(Constraint):
    """A count of `unit`s that must be `exactly` a number, or within `at_least` and `at_most`.

    A subclass lists two `failure_causes`: first for too few, then for too many.
    """

    unit: ClassVar[str]
    exactly: Bound | None = None
    at_least: Bound | None = None
    at_most: Bound | None = None

    @model_validator(mode="after")
    def _validate_bounds(self) -> "Count":
        is_exact = self.exactly is not None
        is_range = self.at_least is not None or self.at_most is not None
        if is_exact == is_range:
            raise ConstraintError(("exactly",), "give either exactly, or at_least and/or at_most")
        if self.at_most is not None and (self.at_least or 0) > self.at_most:
            raise ConstraintError(("at_least",), "must not be above at_most")
        return self

    def describe(self) -> str:
        return f"it must have {self._describe_bounds()}"

    def check_strictly(self, text: Text) -> Verdict:
        """Check any upper limit on the remarks that cleanup removed too: they could hide excess."""
        verdict = self.check(text)
        limit = self.at_most if self.exactly is None else self.exactly
        counts_in_one_sentence = getattr(self, "sentence", None) not in (None, "every")
        if limit is None or counts_in_one_sentence:
            return verdict
        upper = self.model_copy(update={"exactly": None, "at_least": None, "at_most": limit})
        return min(verdict, upper.check(answer_with_talk(text)), key=lambda judged: judged.score)

    def _describe_bounds(self) -> str:
        if self.exactly is not None:
            return f"exactly {counted(self.exactly, self.unit)}"
        if self.at_most is None:
            return f"at least {counted(self.at_least or 0, self.unit)}"
        if self.at_least is None:
            return f"at most {counted(self.at_most, self.unit)}"
        return f"from {self.at_least} to {counted(self.at_most, self.unit)}"

    def _check_count(self, count: int, reason_opening: str = "the answer has") -> Verdict:
        """Judge a count against the bounds. A count of 0 that fails gets no partial credit."""
        low = (self.at_least or 0) if self.exactly is None else self.exactly
        high = self.at_most if self.exactly is None else self.exactly
        distance = max(0, low - count, 0 if high is None else count - high)
        reason = f"{reason_opening} {counted(count, self.unit)}"
        if distance:
            reason += f", not {self._describe_bounds()}"
        score = 0.0 if distance > 0 and count == 0 else closeness(distance)
        too_few, too_many = self.failure_causes
        cause = too_few if count < low else too_many
        measured = {"count": count, "distance": distance}
        return Verdict(distance == 0, score, reason, measured, cause=cause)

    def _with_bounds_around(self, count: int, **fields: object) -> Constraint:
        """Copy this rule with new `fields`, and move the bounds that it has to fit `count`."""
        slack = max(1, count // 5)
        bounds = {"exactly": count, "at_least": max(0, count - slack), "at_most": count + slack}
        given = {name: bound for name, bound in bounds.items() if getattr(self, name) is not None}
        return self.model_copy(update={**given, **fields})
