"""`--max-cost`: a request is sent only if the money that is left covers the most it can cost."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from itertools import islice
from typing import Any

from ctg_tasks.analysis.cost import most_tokens_in
from ctg_tasks.core.completion import Completion, Usage
from ctg_tasks.core.price import BATCH_SHARE, Price, shown_money
from ctg_tasks.harness.backends.server import FIRST_PROMPTS
from ctg_tasks.harness.reasoning_room import with_room_to_reason
from ctg_tasks.harness.request import TRIES_WHILE_EMPTY, OurRequest, samples_together
from ctg_tasks.runner.model import LoadedModel

# The finish reason of a request that was not sent, or not sent again, for lack of money.
UNPAID = "unpaid"
NOTHING = Usage(0, 0, 0, 0.0)
# A further batch must add this share to the answers, which ends a run within about 20 batches.
_SMALLEST_STEP = 0.05


class Budget:
    """The money for one command. Each model in turn gets an equal share of what is left.

    Cached answers count at what they cost. So a command that is resumed, or repeated with a larger
    budget, stays within the budget over all its runs.

    Attributes:
        spent: A try whose tokens are not reported counts at the most that it could cost.
        lacked: The most that a request could cost which the present share did not cover, or 0.
    """

    _caches_empty_replies = True

    def __init__(self, total: float, price: Price) -> None:
        self.total, self.price = total, price
        self.spent = self.lacked = 0.0
        self._unshared, self._share = total, 0.0
        self._overrun = 1.0  # above 1 if a server has billed more than a request allowed
        self._has_a_bill = False  # of the present model, which would show that

    @property
    def summary(self) -> str:
        return f"Spent {shown_money(self.spent)} of {shown_money(self.total)}."

    def start_share(self, models: int) -> None:
        """Starts the turn of the first of so many models."""
        # What a model that ran out has left stays its own: a larger budget would let it spend that.
        self._unshared += min(self._share, 0) if self.lacked else self._share
        self._share, self.lacked = self._unshared / models, 0.0
        self._unshared -= self._share
        self._has_a_bill = False

    def complete(self, model: LoadedModel, requests: list[OurRequest]) -> list[Completion]:
        """Asks in the given order, until the money runs out. The rest are `UNPAID`."""
        return with_room_to_reason(partial(self._ask, model), requests, model.completer.abilities)

    def _ask(
        self, model: LoadedModel, requests: list[OurRequest], tries: int = TRIES_WHILE_EMPTY
    ) -> list[Completion]:
        """Asks at the requests' present token limits, as many at a time as the money covers."""
        done: list[Completion] = []
        while len(done) < len(requests) and not self.lacked:
            is_trying = model.completer.abilities.is_server and not self._has_a_bill
            end = len(samples_together(requests)[0]) if is_trying else None
            group = self._affordable(model, islice(requests, len(done), end))
            completions = self._pay_for(model, group, tries)
            empty = [
                n
                for n, answer in enumerate(completions)
                if answer.request and answer.is_empty_reply
            ]
            if tries > 1:
                further = self._ask(model, [group[n] for n in empty], tries - 1)
                for n, again in zip(empty, further, strict=True):
                    completions[n] = again.after(completions[n])
                    if again.finish_reason != UNPAID and not again.is_empty_reply:
                        model.lm.cache.add_partial("generate_until", group[n].args, completions[n])
            done += completions
        return _padded(done, len(requests))

    def _affordable(self, model: LoadedModel, requests: Iterable[OurRequest]) -> list[OurRequest]:
        """The first requests, as far as the share would cover them if each filled its limit."""
        group: list[OurRequest] = []
        left, is_server = self._share, model.completer.abilities.is_server
        for request in requests:
            cached = model.lm.cache.get(*request.args)
            most = (
                self._cost(request, cached.usages)
                if cached
                else self._overrun * self._most(request)
            )
            # Samples that a server gives in one reply may have to be asked for again, one by one.
            reserve = 2 * most if is_server and request.is_sampled and not cached else most
            if reserve > max(left, 0):
                if not group and most > left:
                    self.lacked = most
                return group or ([] if self.lacked else [request])
            group.append(request)
            left -= reserve
        return group

    def _pay_for(self, model: LoadedModel, group: list[OurRequest], tries: int) -> list[Completion]:
        """One try for each request. Any further try must be paid for by itself.

        An empty reply is no answer to cache. It is kept under its try, so that a larger budget
        counts it and does not pay for it again.
        """
        cache = model.lm.cache

        def this_try(request: OurRequest) -> tuple[Any, dict[str, Any]]:
            return request.prompt, request.settings | {"tries_left": tries}

        earlier = [
            None if cache.get(*asked.args) else cache.get(*this_try(asked)) for asked in group
        ]
        singles = [copy(request) for request, hit in zip(group, earlier, strict=True) if not hit]
        for request in singles:
            request.reasoning_tokens, request.tries_while_empty = 0, 1
        try:
            new = iter(model.complete(singles))
        except Exception:  # the answers that came before the error were billed
            for request in group:
                if cached := cache.get(*request.args):
                    self._charge(request, cached)
            raise
        completions = [hit or next(new) for hit in earlier]
        for request, completion in zip(group, completions, strict=True):
            self._charge(request, completion)
            if self._caches_empty_replies and completion.request and completion.is_empty_reply:
                cache.add_partial("generate_until", this_try(request), completion)
        return completions

    def _charge(self, request: OurRequest, completion: Completion) -> None:
        cost = self._cost(request, completion.usages)
        self.spent, self._share = self.spent + cost, self._share - cost
        self._has_a_bill = True
        if most := self._cost(request, [Usage(batched=completion.usage.batched)]):
            self._overrun = max(self._overrun, self._cost(request, [completion.usage]) / most)

    def _most(self, request: OurRequest) -> float:
        return self._cost(request, [Usage()])

    def _cost(self, request: OurRequest, usages: Iterable[Usage]) -> float:
        total = 0.0
        for usage in usages:
            sent, generated = usage.prompt_tokens, usage.completion_tokens
            total += (BATCH_SHARE if usage.batched else 1) * self.price.of(
                most_tokens_in(request.prompt) if sent is None else sent,
                request.token_limit if generated is None else generated,
            )
        return total


class BatchBudget(Budget):
    """Under `--batch-api`, where each call of the model may take a day. It asks in large steps."""

    _caches_empty_replies = False  # a batch's own saved answers have them

    def complete(self, model: LoadedModel, requests: list[OurRequest]) -> list[Completion]:
        done: list[Completion] = []
        may_reason = True  # until a step has shown otherwise
        while (rest := requests[len(done) :]) and not self.lacked:
            step = rest[: self._count_covered(model, rest, may_reason) or 1]
            if len(step) < min(len(rest), _SMALLEST_STEP * len(done)):
                self.lacked = self._most(rest[0])
                break
            limits = [request.token_limit for request in step]
            done += super().complete(model, step)
            may_reason = limits != [request.token_limit for request in step]
        return _padded(done, len(requests))

    def _affordable(self, model: LoadedModel, requests: Iterable[OurRequest]) -> list[OurRequest]:
        waiting = list(requests)
        count = self._count_covered(model, waiting, with_second_try=False)
        return waiting[:count] or super()._affordable(model, waiting[:1])  # one is asked directly

    def _count_covered(
        self, model: LoadedModel, requests: list[OurRequest], with_second_try: bool
    ) -> int:
        """How many of the requests the share covers in a batch, if each fills its limit."""
        batched, dearest, samples = 0.0, 0.0, 1
        for count, request in enumerate(requests):
            most = self._most(request)
            if with_second_try and request.reasoning_tokens:
                most = 2 * most + self.price.of(0, request.reasoning_tokens)
            most *= self._overrun
            cached = model.lm.cache.get(*request.args)
            batched += max(BATCH_SHARE * most, self._cost(request, cached.usages) if cached else 0)
            # The dearest prompts are asked directly, and their samples perhaps twice.
            dearest, samples = max(dearest, most), max(samples, request.sample + 1)
            direct = min(count + 1, FIRST_PROMPTS * samples) * dearest * min(samples, 2)
            if batched + direct > self._share:
                return count
        return len(requests)


def _padded(done: list[Completion], count: int) -> list[Completion]:
    return done + [Completion(finish_reason=UNPAID, usage=NOTHING)] * (count - len(done))
