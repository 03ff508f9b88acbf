"""The model that judges: any back end of `ctg run`, behind the same cache and budget."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from more_itertools import chunked

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.harness.backends.chat import completions_url
from ctg_tasks.harness.options import DEFAULT_TASKS, Options
from ctg_tasks.harness.patches.decoding import pinned_date
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.runner.budget import UNPAID, Budget
from ctg_tasks.runner.engine import Engine
from ctg_tasks.runner.model import LoadedModel
from ctg_tasks.runner.sources import fingerprint
from ctg_tasks.runs.identity import printable_settings, without_secrets
from ctg_tasks.runs.judgements import Judge
from ctg_tasks.sense.examination import (
    PASS_MARK,
    ExamText,
    has_passed,
    in_words,
    load_cases,
    marks_of,
)
from ctg_tasks.sense.rubric import REMINDERS, RUBRIC_DIGEST, UNREADABLE, Opinion, Question
from ctg_tasks.tasks.item import DEFAULT_REASONING_TOKENS

# For each try. A judge that is seen to reason gets room for that as well.
_TOKEN_LIMITS = (200, 400, 1600)
# A budget may end anywhere, so under it further tries are paid for after so many questions.
_QUESTIONS_UNDER_A_BUDGET = 64
SPOT_CHECK_STEP = 5  # so about twenty texts
# A judge that errs at random on 5% of texts loses more than this 1% of the time.
_MOST_LOST_IN_A_SPOT_CHECK = 3


class JudgeModel:
    """The arguments are those of `judge`. Replies are cached in the folder `caches`."""

    def __init__(
        self,
        name: str,
        caches: Path,
        base_url: str | None = None,
        backend: str | None = None,
        model_args: Mapping[str, Any] | None = None,
        gen_kwargs: Mapping[str, Any] | None = None,
        batch_size: int | None = None,
    ) -> None:
        self._options = Options(DEFAULT_TASKS, gen_kwargs=gen_kwargs, batch_size=batch_size)
        arguments = dict(model_args or {})
        if base_url:
            arguments["base_url"] = completions_url(base_url)  # one spelling, so one judge
        self.name, self.engine = without_secrets(name), Engine(backend, arguments, batch_size)
        self.source = self.engine.source(name)
        self.is_identified = self.engine.identifies(self.source)
        weights = fingerprint(self.source, caches / "digests")
        settings = sorted(printable_settings(self._options.gen_kwargs).items())
        self.digest = short_hash([weights, *self.engine.cache_key(name), settings])
        self.cache = caches / self.digest
        self.label = Judge(self.name, self.digest, RUBRIC_DIGEST, []).label
        self.needs_a_spot_check = bool(self.cache_files) and not self.is_identified
        self.budget: Budget | None = None
        self.sent = self.generated = 0  # tokens, as far as the back end reports them

    @property
    def cache_files(self) -> list[Path]:
        return list(self.cache.parent.glob(f"{self.digest}_rank*"))

    def cached_replies(self, questions: Sequence[Question]) -> dict[Question, Completion]:
        """The replies to first tries that are cached. It loads no weights."""
        if not self.cache_files:
            return {}
        replies = self.engine.backend.cached_answers_to(
            lambda abilities: [self.request(abilities, question, 0) for question in questions],
            self.source.model_args,
            self.cache,
        )
        return {q: reply for q, reply in zip(questions, replies, strict=True) if reply}

    def forget(self) -> None:
        for file in self.cache_files:
            file.unlink()
        self.needs_a_spot_check = False

    @contextmanager
    def load(self) -> Iterator[LoadedModel]:
        arguments = self.source.model_args
        with self.engine.backend.load(
            self.engine.placement | arguments, arguments, self.cache, seeded=False
        ) as lm:
            yield LoadedModel(
                self.name, lm, self._options, self.digest, self.is_identified, lambda: None
            )

    def token_limit(self, attempt: int) -> int:
        return int(self._options.gen_kwargs.get("max_gen_toks", _TOKEN_LIMITS[attempt]))

    def request(self, abilities: Abilities, question: Question, attempt: int) -> OurRequest:
        prompt = question.prompt(attempt)
        if template := abilities.apply_chat_template:
            with pinned_date():
                prompt = template([{"role": "user", "content": prompt}])
        greedy = {"until": [], "do_sample": False, "temperature": 0.0}
        settings = greedy | {"max_gen_toks": self.token_limit(attempt)} | self._options.gen_kwargs
        if settings["do_sample"]:
            settings.setdefault("seed", attempt)
        request = OurRequest("generate_until", {}, (prompt, settings), 0, ("judge", 0, 1))
        request.reasoning_tokens = DEFAULT_REASONING_TOKENS
        request.gives_up_at = request.token_limit
        return request

    def ask(self, model: LoadedModel, questions: Iterable[Question]) -> dict[Question, Opinion]:
        """An opinion on each question, but for those that the budget did not cover."""
        opinions: dict[Question, Opinion] = {}
        size = _QUESTIONS_UNDER_A_BUDGET if self.budget else None
        for due in chunked(dict.fromkeys(questions), size):
            for attempt in range(len(REMINDERS)):
                for question, reply in self._replies(model, due, attempt).items():
                    opinions[question] = question.read(reply)
                    if reply.finish_reason == UNPAID:
                        del opinions[question]
                due = [question for question in due if opinions.get(question) == UNREADABLE]
        return opinions

    def _replies(
        self, model: LoadedModel, questions: list[Question], attempt: int
    ) -> dict[Question, Completion]:
        """A question that is too long for the context gets an empty reply: lm-eval would cut it."""
        abilities, fitting = model.completer.abilities, {}
        for question in questions:
            request = self.request(abilities, question, attempt)
            room = abilities.room_after(request.prompt)
            if room is None or room >= request.token_limit:
                fitting[question] = request
        requests = list(fitting.values())
        if self.budget and requests:
            replies = self.budget.complete(model, requests)
        else:
            replies = model.completer.complete(requests)
        for usage in (usage for reply in replies for usage in reply.usages):
            self.sent += usage.prompt_tokens or 0
            self.generated += usage.completion_tokens or 0
        return dict.fromkeys(questions, Completion()) | dict(zip(fitting, replies, strict=True))

    def examine(self, model: LoadedModel) -> Judge:
        """Raises if it fails, or if it is a server that no longer answers as it did."""
        cases = load_cases()
        if self.budget:
            self.budget.start_share(1)
        opinions = self._ask_all(model, [case.question for case in cases])
        judge = Judge(self.name, self.digest, RUBRIC_DIGEST, marks_of(cases, opinions))
        if not has_passed(judge.examination):
            if not self.is_identified:  # a better model may be served under this name next
                model.lm.cache.forget_used()
            raise CTGError(
                f"{self.name} failed its examination, so it judges nothing. It needs "
                f"{PASS_MARK:.0%} right in each part:\n{in_words(judge.examination)}\n"
                "Use a stronger model."
            )
        if self.needs_a_spot_check:
            right = [c for c, o in zip(cases, opinions, strict=True) if o.sensible == c.sensible]
            self._spot_check(model, right[::SPOT_CHECK_STEP])
        return judge

    def _spot_check(self, model: LoadedModel, cases: list[ExamText]) -> None:
        """Asks again what it once got right, since a server's name may stand for other weights."""
        again = self._ask_all(model, [case.question._replace(salt=time.time()) for case in cases])
        lost = sum(o.sensible != c.sensible for c, o in zip(cases, again, strict=True))
        if lost > _MOST_LOST_IN_A_SPOT_CHECK:
            raise CTGError(
                f"{self.name} now fails {lost} of {len(cases)} texts that it got right in its "
                "examination. If the server has other weights, give them another name, or judge "
                "all the runs again with --refresh."
            )

    def _ask_all(self, model: LoadedModel, questions: list[Question]) -> list[Opinion]:
        opinions = self.ask(model, questions)
        if len(opinions) < len(questions):
            raise CTGError(
                "The budget ran out in the examination. With a larger --max-cost, the replies so "
                "far are not paid for again."
            )
        return [opinions[question] for question in questions]
