"""The decision on a checkpoint: one test of the overall score, and one of each headline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ctg_tasks.core.errors import CTGError
from ctg_tasks.stats.estimate import Estimate
from ctg_tasks.stats.paired import difference, one_sided_p

# The chances of a false alarm, which add up to under 5%. Most goes to the overall score, since a
# bad checkpoint is usually a little worse at everything.
OVERALL_ALPHA = 0.03
HEADLINES_ALPHA = 0.01


@dataclass(frozen=True)
class Pair:
    """One figure of two models. `sign` is -1 where less is better."""

    before: Estimate
    after: Estimate
    sign: int = 1

    def p_of_fall(self, tolerance: float = 0.0) -> float:
        """The p-value of a fall by more than `tolerance`."""
        change = difference(self.before, self.after).estimate
        return one_sided_p(replace(change, value=self.sign * change.value + tolerance))

    def p_of_rise(self) -> float:
        return replace(self, sign=-self.sign).p_of_fall()


def check_tolerance(tolerance: float) -> None:
    if not (math.isfinite(tolerance) and 0 <= tolerance < 1):
        raise CTGError(f"The tolerance is a drop from 0 to 1, such as 0.02, and not {tolerance}.")


def overall_fell(overall: Pair, tolerance: float) -> bool:
    return overall.p_of_fall(tolerance) < OVERALL_ALPHA


def fallen_tasks(headlines: Mapping[str, Pair], tolerance: float) -> set[str]:
    level = HEADLINES_ALPHA / len(headlines) if len(headlines) > 1 else OVERALL_ALPHA
    return {task for task, pair in headlines.items() if pair.p_of_fall(tolerance) < level}
