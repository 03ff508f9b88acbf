"""`--dry-run`: the likely cost and the most that it can be, without asking the model anything."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ctg_tasks.analysis.cost import Bill, Forecast, most_tokens_in
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.price import BATCH_SHARE
from ctg_tasks.harness.request import TRIES_WHILE_EMPTY
from ctg_tasks.runner.runner import Runner
from ctg_tasks.runs.identity import known_model_args, public_settings, weights_name
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.record import SavedTask, total_known
from ctg_tasks.runs.writer import folder_name
from ctg_tasks.scoring.feedback import ARMS
from ctg_tasks.tasks.item import Item, as_messages

# Up to four prompts go before a batch at the full price, and a model that reasons takes three.
_MOST_DIRECT_PROMPTS = 12


def forecasts_for(runner: Runner, model: str) -> dict[str, Forecast]:
    """A forecast for each task."""
    cached, earlier = runner.cached_answers(model), _earlier_runs(runner, model)
    forecasts = {}
    for name, task in runner.tasks.items():
        known, answers = cached.get(name, {}), range(task.suite.samples)
        in_one_try, most = [], []
        for item in task.suite.items[: runner.options.limit]:
            first, with_all_tries, of_retries = _bounds(runner, task, item)
            missing = sum((item.id, sample) not in known for sample in answers)
            in_one_try += [first] * missing
            most += [with_all_tries] * missing + of_retries
        usual = _mean_of_run(task, earlier) or _mean_of(known.values())
        likely = _total(runner, [usual] * len(in_one_try)) if usual else None
        direct = _MOST_DIRECT_PROMPTS * task.suite.samples
        forecasts[name] = Forecast(
            len(known), likely, _total(runner, in_one_try, direct), _total(runner, most, direct)
        )
    return forecasts


def _total(runner: Runner, bills: list[Bill], direct: int = 0) -> Bill:
    """Their sum, with its money. Of a run in batches, so many are asked directly."""
    total, price = Bill.total(bills), runner.options.settings.price
    if price is None:
        return total
    amounts = sorted((price.of(bill.sent, bill.generated) for bill in bills), reverse=True)
    share = BATCH_SHARE if runner.engine.batch_api else 1
    return total._replace(money=sum(amounts[:direct]) + share * sum(amounts[direct:]))


def _bounds(runner: Runner, task: Any, item: Item) -> tuple[Bill, Bill, list[Bill]]:
    """The most that an answer takes in one try, the most in all its tries, and each retry's."""
    messages = as_messages(item, instruction=runner.options.system_instruction)
    sent = most_tokens_in(json.dumps(messages, ensure_ascii=False))
    # One that runs out while it reasons is asked again, and both tries are paid for.
    usual = task.limits.of(item.tags)
    limits = [usual, usual + task.room_to_reason] if task.room_to_reason else [usual]
    # A server is asked again for an empty reply, and for samples that came back all the same.
    on_a_server = TRIES_WHILE_EMPTY + (task.suite.samples > 1)
    tries = limits * (on_a_server if runner.engine.backend.is_server else 1)
    # Each retry adds an answer, and feedback that may name every rule in the prompt.
    turns = [
        Bill(len(tries) * (sent + retry * (max(limits) + sent)), sum(tries))
        for retry in range(runner.retries + 1)
    ]
    return Bill(sent, usual), turns[0], turns[1:] * len(ARMS)


def _earlier_runs(runner: Runner, model: str) -> list[SavedTask]:
    """The saved tasks of this model, with these arguments, in the output folder."""
    arguments = known_model_args(runner.engine.source(model).model_args)
    with suppress(CTGError):
        runs = load_runs(runner.output / folder_name(weights_name(arguments))).runs
        by_age = sorted(runs, key=lambda run: run.recency)
        return [run.record for run in by_age if run.job.config.model_args == arguments]
    return []


def _mean_of_run(task: Any, earlier: list[SavedTask]) -> Bill | None:
    """The tokens of an answer in the newest run of the task that was asked in the same way."""
    for record in reversed(earlier):
        is_alike = _way_of_asking(record) == _way_of_asking(task.record_as_asked())
        is_alike &= record.samples <= task.suite.samples  # more would share their prompt's cost
        if is_alike and record.prompt_tokens is not None and record.tokens is not None:
            count = record.answer_count
            return Bill(record.prompt_tokens / count, record.tokens / count)
    return None


def _way_of_asking(task: SavedTask) -> object:
    """What decides an answer's cost. Sampling changes it too little to count."""
    generation = public_settings(task.generation)
    return task.name, task.limits, len(task.examples), generation.get("reasoning_effort")


def _mean_of(completions: Collection[Completion]) -> Bill | None:
    usages = [usage for completion in completions for usage in completion.usages]
    sent = total_known([usage.prompt_tokens for usage in usages])
    generated = total_known([usage.completion_tokens for usage in usages])
    if sent is None or generated is None:
        return None
    return Bill(sent / len(completions), generated / len(completions))
