"""A model's overall score, and when it cannot be trusted."""

from collections.abc import Mapping
from typing import NamedTuple

from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.scoring.diagnosis import MORE_TOKENS
from ctg_tasks.suites.roles import Role

HIGH_SHARE = 0.25
_KINDS = {"invalid_rate": "unusable", "degenerate_rate": "degenerate", "cut_off_rate": "cut off"}
_UNTEMPLATED = "Add --apply_chat_template, or --num_fewshot 3 for a base model."


def score_columns(roles: Mapping[str, Role]) -> list[tuple[str, str]]:
    """The tasks and headline metrics whose mean is a model's score.

    Control tasks, and headlines of which more is not better, count only when there is no other.
    """
    columns = [(task, role.headline) for task, role in roles.items()]
    columns = [column for column in columns if not roles[column[0]].control_of] or columns
    return [column for column in columns if METRICS[column[1]].higher_is_better] or columns[:1]


class Doubt(NamedTuple):
    """`share` of the answers to `task` are of this `kind`. No other task has more."""

    kind: str
    share: float
    task: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.share:.0%} of the answers to {self.task} are {self.kind}. {self.remedy}"


def doubts_about(rates: Mapping[str, Mapping[str, float]], is_bare: bool) -> list[Doubt]:
    """From each task's figures. `is_bare`: the prompts had no chat template and no examples."""
    worst: dict[str, Doubt] = {}
    for task, figures in rates.items():
        shares = {kind: figures.get(metric, 0.0) for metric, kind in _KINDS.items()}
        is_starved = shares["cut off"] > max(shares["unusable"], 2 * shares["degenerate"]) / 2
        # Loops and unfinished reasoning are cut off too, and each has its own warning.
        shares["cut off"] -= max(shares["degenerate"], shares["unusable"])
        for kind, share in shares.items():
            if share >= HIGH_SHARE:
                share = figures["cut_off_rate"] if kind == "cut off" else share
                doubt = Doubt(kind, share, task, _remedy(kind, is_bare, is_starved))
                worst[kind] = max(worst.get(kind, doubt), doubt, key=lambda each: each.share)
    return sorted(worst.values(), key=lambda doubt: -doubt.share)


def _remedy(kind: str, is_bare: bool, is_starved: bool) -> str:
    if kind == "degenerate":
        read = "Read some in `ctg report`."
        return f"They loop, list words or share one frame. {_UNTEMPLATED if is_bare else read}"
    if kind == "cut off" or (is_starved and not is_bare):
        return f"Raise the token limit with {MORE_TOKENS}."
    check = "Check the system instruction and the token limit, and read some in `ctg report`."
    return f"They are empty, refusals or echoes. {_UNTEMPLATED if is_bare else check}"
