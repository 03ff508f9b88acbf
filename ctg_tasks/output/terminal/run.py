"""What `ctg run` prints beside the leaderboard: a dry run's plan, and the tokens spent."""

from collections.abc import Mapping

from ctg_tasks.analysis.cost import DETECTS_LEGEND, Cost
from ctg_tasks.analysis.rows import Row
from ctg_tasks.output.terminal import console, plain, say, table
from ctg_tasks.runs.record import total_known


def show_plan(
    costs: Mapping[str, Cost], cached: Mapping[str, Mapping[str, int]], retries: int
) -> None:
    """`costs` are by task, and `cached` has each model's counts by task."""
    out = console()
    total = Cost.of_all(costs.values())
    for model, counts in cached.items():
        rows = [(task, cost, counts.get(task, 0)) for task, cost in costs.items()]
        rows.append(("all", total, sum(counts.values())))
        cells = [
            [name, f"{cost.prompts:,}", f"{count:,}", f"{cost.tokens:,}", cost.detects]
            for name, cost, count in rows
        ]
        out.print(plain(model, "bold"))
        out.print(table(["task", "prompts", "cached", "tokens at most", "detects"], cells), "")
    if retries:
        out.print(plain(total.with_retries(retries)))
    out.print(plain(DETECTS_LEGEND, "dim"))


def say_tokens_spent(row: Row) -> None:
    generated = total_known([run.record.tokens for run in row.runs.values()])
    sent = total_known([run.record.prompt_tokens for run in row.runs.values()])
    if generated is not None:
        ending = "" if sent is None else f", and was sent {sent:,}"
        say(f"{row.identity.label} generated {generated:,} tokens{ending}.")
