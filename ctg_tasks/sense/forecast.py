"""`ctg judge --dry-run`: what is left to pay, without asking the judge anything."""

import json
from collections.abc import Sequence

from ctg_tasks.analysis.cost import Bill, Forecast, most_tokens_in
from ctg_tasks.core.price import Price
from ctg_tasks.harness.request import TRIES_WHILE_EMPTY
from ctg_tasks.runs.record import total_known
from ctg_tasks.sense.examination import load_cases
from ctg_tasks.sense.model import SPOT_CHECK_STEP, JudgeModel
from ctg_tasks.sense.rubric import REMINDERS, Question
from ctg_tasks.tasks.item import DEFAULT_REASONING_TOKENS


def forecast_for(
    asked: JudgeModel,
    questions: Sequence[Question],
    price: Price | None,
    refresh: bool,
    with_examination: bool,
) -> Forecast:
    """For the examination and these questions. The likely cost is known once a reply is cached."""
    examination = [case.question for case in load_cases()] if with_examination else []
    wanted = list(dict.fromkeys([*examination, *questions]))
    cached = {} if refresh else asked.cached_replies(wanted)
    missing = [question for question in wanted if question not in cached]
    if asked.needs_a_spot_check and not refresh:
        missing += examination[::SPOT_CHECK_STEP]
    unread = [question for question, reply in cached.items() if question.read(reply)[0] is None]

    def bill(sent: float, generated: float) -> Bill:
        return Bill(sent, generated, price.of(sent, generated) if price else None)

    def most_sent(questions: list[Question], attempt: int) -> int:
        turns = ([{"role": "user", "content": question.prompt(attempt)}] for question in questions)
        return sum(most_tokens_in(json.dumps(turn)) for turn in turns)

    # Each attempt may run out while reasoning, and is then asked again with more room.
    tries, most = TRIES_WHILE_EMPTY if asked.engine.backend.is_server else 1, []
    for attempt in range(len(REMINDERS)):
        due = missing + unread if attempt else missing
        generated = len(due) * (2 * asked.token_limit(attempt) + DEFAULT_REASONING_TOKENS)
        most.append(bill(tries * 2 * most_sent(due, attempt), tries * generated))
    usages = [usage for reply in cached.values() for usage in reply.usages]
    sent = total_known([usage.prompt_tokens for usage in usages])
    written = total_known([usage.completion_tokens for usage in usages])
    likely = None if missing else bill(0, 0)
    if missing and sent is not None and written is not None:
        to_send, was_sent = (sum(len(q.prompt()) for q in own) for own in (missing, cached))
        likely = bill(sent * to_send / was_sent, written * len(missing) / len(cached))
    in_one_try = bill(most_sent(missing, 0), len(missing) * asked.token_limit(0))
    return Forecast(len(cached), likely, in_one_try, Bill.total(most))
