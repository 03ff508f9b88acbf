"""A model's overall score, and when it cannot be trusted."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.scoring.trust import MORE_TOKENS
from ctg_tasks.tasks.roles import Role

HIGH_SHARE = 0.25
RATES = ("invalid_rate", "degenerate_rate", "cut_off_rate")
_A_SCORE = 0.1
_UNTEMPLATED = "Add --apply_chat_template, or --num_fewshot 3 for a base model."


def score_columns(roles: Mapping[str, Role]) -> list[tuple[str, str]]:
    """The tasks and headline metrics whose mean is a model's score.

    Control tasks, and headlines of which more is not better, count only when there is no other.
    """
    columns = [(task, role.headline) for task, role in roles.items()]
    columns = [column for column in columns if not roles[column[0]].control_of] or columns
    return [column for column in columns if METRICS[column[1]].higher_is_better] or columns[:1]


class TrustWarning(NamedTuple):
    """`share` of the answers to the task of this `title` are of this `kind`. None has more."""

    kind: str
    share: float
    title: str
    remedy: str

    def __str__(self) -> str:
        finding = f"{self.share:.0%} of the answers in {self.title} are {self.kind}."
        return f"{finding} {self.remedy}".rstrip()


def trust_warnings(
    tasks: Sequence[tuple[Role, Mapping[str, float]]], is_bare: bool
) -> list[TrustWarning]:
    """From each task's figures. `is_bare`: the prompts had no chat template and no examples."""
    found = []
    is_hollow = 2 * sum(figures.get("degenerate_rate", 0) for _, figures in tasks) >= len(tasks)
    for role, figures in tasks:
        unusable, degenerate, cut_off = (figures.get(name, 0.0) for name in RATES)
        is_starved = cut_off > max(unusable / 2, degenerate)
        # A model may tell one story for every length. That misleads only if it earns a score.
        matters = is_hollow or cut_off >= HIGH_SHARE or figures.get(role.headline, 0) >= _A_SCORE
        for kind, share, counted in (
            ("unusable", unusable, unusable),
            ("degenerate", degenerate, degenerate * matters),
            # Loops and unfinished reasoning are cut off too, and each has its own warning.
            ("cut off", cut_off, cut_off - max(degenerate, unusable)),
        ):
            if counted >= HIGH_SHARE:
                found.append(
                    TrustWarning(kind, share, role.title, _remedy(kind, is_bare, is_starved))
                )
    worst: dict[str, TrustWarning] = {}
    for doubt in sorted(found, key=lambda doubt: -doubt.share):
        worst.setdefault(doubt.kind, doubt)
    return list(worst.values())


def _remedy(kind: str, is_bare: bool, is_starved: bool) -> str:
    if kind == "degenerate":
        read = "Read some in the report before you use the score."
        return f"They loop, list words or share one frame. {_UNTEMPLATED if is_bare else read}"
    if kind == "cut off" or (is_starved and not is_bare):
        return f"Raise the token limit with {MORE_TOKENS}."
    check = "Check the token limit and the system instruction, and read some in the report."
    return f"They are empty, refusals or echoes. {_UNTEMPLATED if is_bare else check}"
