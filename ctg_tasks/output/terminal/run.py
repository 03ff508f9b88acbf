"""What `ctg run` prints beside the leaderboard: a dry run's plan, and what a run spent."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from ctg_tasks.analysis.cost import DETECTS_LEGEND, Bill, Cost, Forecast, spending_of
from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.price import Price, shown_money
from ctg_tasks.output.terminal import console, plain, say, table
from ctg_tasks.runs.retries import Retries

_TRIES_LEGEND = (
    '"At most" is the worst case: every answer fills its token limit, and is asked again as often '
    "as it can be, for unfinished reasoning, empty replies and --retries. With --max-cost, a run "
    "stops at that amount."
)
_HOW_TO_LEARN = "For the likely cost, first run this with --limit 10 instead of --dry-run."


def show_plan(costs: Mapping[str, Cost], forecasts: Mapping[str, Mapping[str, Forecast]]) -> None:
    """`costs` are by task, and `forecasts` by model and task."""
    out = console()
    for model, own in forecasts.items():
        rows = [(task, cost, [own[task]]) for task, cost in costs.items()]
        rows.append(("all", Cost.of_all(costs.values()), list(own.values())))
        cells = [
            [
                name,
                f"{cost.prompts:,}",
                f"{sum(part.cached for part in parts):,}",
                f"{sum(part.most.generated for part in parts):,.0f}",
                cost.detects,
            ]
            for name, cost, parts in rows
        ]
        out.print(plain(model, "bold"))
        out.print(table(["task", "prompts", "cached", "tokens at most", "detects"], cells), "")
        show_totals(own.values(), _HOW_TO_LEARN)
    out.print(plain(f"{_TRIES_LEGEND} {DETECTS_LEGEND}", "dim"))


def show_totals(forecasts: Collection[Forecast], how_to_learn: str) -> None:
    likely = [part.likely for part in forecasts if part.likely]
    is_known = len(likely) == len(forecasts)
    totals = {"likely": Bill.total(likely)} if is_known else {}
    if not is_known:
        totals["one try each, at the limit"] = Bill.total(
            [part.most_in_one_try for part in forecasts]
        )
    totals["at most"] = Bill.total([part.most for part in forecasts])
    headers = ["still to pay", "tokens sent", "generated"]
    headers += [] if totals["at most"].money is None else ["money"]
    rows = [
        [
            name,
            f"{sent:,.0f}",
            f"{generated:,.0f}",
            *([] if money is None else [shown_money(money)]),
        ]
        for name, (sent, generated, money) in totals.items()
    ]
    console().print(table(headers, rows), "")
    if not is_known:
        console().print(plain(how_to_learn))


def say_spending(row: Row) -> None:
    spent = spending_of(run.record for run in row.runs.values())
    parts = []
    if spent.tokens is not None:
        reasoning = f" ({spent.reasoning_tokens:,} of reasoning)" if spent.reasoning_tokens else ""
        sent = "" if spent.prompt_tokens is None else f", and was sent {spent.prompt_tokens:,}"
        parts.append(f"{row.identity.label} generated {spent.tokens:,} tokens{reasoning}{sent}.")
    if spent.seconds is not None:
        whose = "That" if parts else row.identity.label
        parts.append(f"{whose} took {timedelta(seconds=round(spent.seconds))}.")
    if price := next(iter(row.runs.values())).record.scoring_settings.price:
        parts.append(_money_spent(row, spent.money, price))
    if parts:
        say(" ".join(parts))


def _money_spent(row: Row, money: float | None, price: Price) -> str:
    if money is None:
        return "Its cost is unknown, since the back end did not report every answer's tokens."
    retries = [Retries.of(run) for run in row.runs.values() if run.retries_path.exists()]
    usages = [usage for of_task in retries for usage in of_task.usages]
    more = sum(price.of(used.prompt_tokens or 0, used.completion_tokens or 0) for used in usages)
    ending = f", and its retries {shown_money(more)} more" if retries else ""
    return f"It cost {shown_money(money)}{ending}."
