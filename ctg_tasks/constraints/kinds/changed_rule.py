"""A rule that was replaced or withdrawn in the course of a conversation."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from ctg_tasks.constraints.kinds.composite import Composite, Part
from ctg_tasks.core.verdict import Verdict


class ChangedRule(Composite):
    """`parts` are the old rule and the new one. The new one must hold, and the old one must not.

    With no new one, the rule was withdrawn, and any answer passes. Either way, the verdict's
    `measured["old_rule"]` says whether the old rule is still followed.
    """

    kind = "changed_rule"
    failure_causes = {"old_rule": "the old rule is still followed"}
    parts: Annotated[tuple[Part, ...], Field(min_length=1, max_length=2)]

    def describe(self) -> str:
        old, *new = self._clauses()
        return ", and ".join([*new, f"the rule that {old} no longer holds"])

    def _combine(self, parts: tuple[Verdict, ...]) -> Verdict:
        old, *new = parts
        measured = {"old_rule": old.passed}
        still_followed = f"the old rule is still followed: {old.reason}"
        if not new:
            reason = still_followed if old.passed else "the old rule is no longer followed"
            return Verdict(True, 1.0, reason, measured)
        if old.passed:
            return Verdict(False, 0.0, still_followed, measured, old.spans, cause="old_rule")
        return replace(new[0], measured={**new[0].measured, **measured})
