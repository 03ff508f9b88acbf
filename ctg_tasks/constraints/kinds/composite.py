"""Constraints made of other constraints."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ctg_tasks.constraints.base import Constraint, as_constraint
from ctg_tasks.constraints.writing import Draft, ExampleText
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text

Part = Annotated[Constraint, BeforeValidator(as_constraint)]
_MIN_RULES_FOR_BULLETS = 3


class Composite(Constraint):
    """All parts judge the same answer, and each keeps its verdict."""

    parts: Annotated[tuple[Part, ...], Field(min_length=1)]

    @property
    def one_sentence(self) -> bool:
        return all(part.one_sentence for part in self.parts)

    @property
    def keywords(self) -> tuple[str, ...]:
        return tuple(word for part in self.parts for word in part.keywords)

    @property
    def needs_parser(self) -> bool:
        return any(part.needs_parser for part in self.parts)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "parts": [part.to_dict() for part in self.parts]}

    def check(self, text: Text) -> Verdict:
        return self._combine(tuple(part.check(text) for part in self.parts))

    def check_strictly(self, text: Text) -> Verdict:
        return self._combine(tuple(part.check_strictly(text) for part in self.parts))

    def write_into(self, draft: Draft) -> None:
        """Add what each part needs to `draft`, the plan of an answer written for training data."""
        for part in self.parts:
            part.write_into(draft)

    def fitted_to(self, example: ExampleText) -> Constraint:
        """Refit each part so that a few-shot example keeps it. Parts that come out equal merge."""
        fitted = [part.fitted_to(example) for part in self.parts]
        distinct = {repr(part): part for part in fitted}
        return self.model_copy(update={"parts": tuple(distinct.values())})

    @abstractmethod
    def _combine(self, parts: tuple[Verdict, ...]) -> Verdict: ...

    def _clauses(self) -> list[str]:
        return [
            f"({part.describe()})" if isinstance(part, Composite) else part.describe()
            for part in self.parts
        ]


def _measured(parts: tuple[Verdict, ...]) -> dict[str, float]:
    return {"parts_passed": sum(part.passed for part in parts) / len(parts)}


class AllOf(Composite):
    """Every part holds."""

    kind = "all_of"

    def describe(self) -> str:
        return "; ".join(self._clauses())

    def prompt(self) -> str:
        return super().prompt().replace("constraint:", "constraints:", 1)

    def as_rules(self) -> str:
        rules = [part.as_rules() for part in self.parts]
        if len(rules) < _MIN_RULES_FOR_BULLETS:
            return " ".join(rules)
        return "\n- ".join([f"Follow all {len(rules)} of these rules:\n", *rules])

    def _combine(self, parts: tuple[Verdict, ...]) -> Verdict:
        failed = [part for part in parts if not part.passed]
        return Verdict(
            not failed,
            sum(part.score for part in parts) / len(parts),
            "; ".join(part.reason for part in failed) or "every constraint is kept",
            _measured(parts),
            tuple(sorted({span for part in failed or parts for span in part.spans})),
            parts=parts,
            cause=failed[0].cause if failed else "",
        )


class AnyOf(Composite):
    """At least one part holds."""

    kind = "any_of"

    def describe(self) -> str:
        return ", or ".join(self._clauses())

    def _combine(self, parts: tuple[Verdict, ...]) -> Verdict:
        best = max(parts, key=lambda part: (part.passed, part.score))
        failure = f"none of the alternatives is kept; in the closest, {best.reason}"
        reason = best.reason if best.passed else failure
        return replace(
            best, reason=reason, measured=_measured(parts), flags=frozenset(), parts=parts
        )
