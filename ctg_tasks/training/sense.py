"""A judge of sense as a second reward, in the forms that TRL and verl call."""

import logging
import threading
import weakref
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from more_itertools import iter_except

from ctg_tasks.extraction.lines import Request
from ctg_tasks.sense.model import JudgeModel
from ctg_tasks.sense.rubric import Opinion, Question
from ctg_tasks.training.rewards import compute_score, reward

logger = logging.getLogger(__name__)

# TRL would add None as 0. At half, an answer that confuses the judge never beats a sensible one.
_SHARE_PAID = {True: 1.0, False: 0.0, None: 0.5}


class SenseReward:
    """What `reward` pays, if a judge finds the answer sensible, and otherwise 0.

    So a sensible text that ignores its constraint earns nothing, and is not sent to the judge.
    The judge is examined at once. It is named as in `ctg_tasks.judge`, with `base_url`, `backend`,
    `model_args`, `gen_kwargs` and `batch_size`.

    Attributes:
        judge: Its name and examination.
        unreadable: How many answers got half, since the judge's replies could not be read.
    """

    def __init__(self, model: str, **options: Any) -> None:
        self.__name__ = "sense_reward"  # under which TRL logs it
        resources = ExitStack()
        weakref.finalize(self, resources.close)
        # Each process has a cache of its own, which would otherwise grow with every training run.
        caches = Path(resources.enter_context(TemporaryDirectory(prefix="ctg-judge-")))
        self._asked = JudgeModel(model, caches, **options)
        self._model = resources.enter_context(self._asked.load())
        self.judge = self._asked.examine(self._model)
        self.unreadable = 0
        self._waiting = deque[Question]()
        self._lock = threading.Lock()

    def __call__(self, completions: Any, constraint: Any, **kwargs: Any) -> list[float | None]:
        """For TRL. It takes the arguments of `reward`."""
        if kwargs.get("trainer_state") is not None:
            kwargs["trainer_state"] = self  # or `reward` would remember each answer twice
        return reward(completions, constraint, _weigh=self._weigh, **kwargs)

    def compute_score(self, *args: Any, **kwargs: Any) -> float:
        """For verl. It takes the arguments of `compute_score`."""
        return compute_score(*args, _weigh=self._weigh, **kwargs)

    def _weigh(self, answers: list[str], requests: list[Request]) -> list[float]:
        questions = list(map(Question.about, answers, requests))
        opinions = self._opinions(questions)
        verdicts = [opinions[question].sensible for question in questions]
        if None in verdicts:
            self.unreadable += verdicts.count(None)
            logger.warning("%d answers so far had no readable verdict: half pay.", self.unreadable)
        return [_SHARE_PAID[verdict] for verdict in verdicts]

    def _opinions(self, questions: list[Question]) -> dict[Question, Opinion]:
        """verl calls from many threads. One asks for all that wait, which then find it cached."""
        self._waiting.extend(questions)
        with self._lock:
            waiting = iter_except(self._waiting.popleft, IndexError)
            return self._asked.ask(self._model, [*questions, *waiting])
