"""What the kinds that count something share."""

from typing import Annotated

from pydantic import Field, model_validator

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.constraints.evidence import closeness
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted
from ctg_tasks.extraction import Text
from ctg_tasks.extraction.reading import answer_with_talk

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
        return min(verdict, upper.check(answer_with_talk(text)), key=lambda each: each.score)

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
