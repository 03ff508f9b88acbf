"""Conversations for a model that has no system role, or whose turns must alternate."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.chat_template import ChatTemplate, Messages

logger = logging.getLogger(__name__)

_GREETING = "Hello."


def _alternating(keeps_system: bool, messages: Messages) -> Messages:
    """Makes the user and the assistant take turns, from the user on, and loses no text."""
    opening = messages[:1] if keeps_system and messages[0]["role"] == "system" else []
    turns: Messages = []
    for message in messages[len(opening) :]:
        role = "assistant" if message["role"] == "assistant" else "user"
        if not turns and role == "assistant":
            turns.append({"role": "user", "content": _GREETING})
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n\n{message['content']}"
        else:
            turns.append({**message, "role": role})
    return opening + turns


class Form(NamedTuple):
    rewrite: Callable[[Messages], Messages]
    change: str = ""  # what a user is told


# The forms that a conversation is tried in, from the one that changes least.
FORMS = (
    Form(lambda messages: messages),
    Form(partial(_alternating, True), "needs turns that alternate, so some are joined"),
    Form(partial(_alternating, False), "has no system role, so that prompt opens the first turn"),
)


def taking_any_roles(template: ChatTemplate) -> ChatTemplate:
    """The template, given each conversation in the first form of which it keeps every turn.

    A template may raise for a role, or drop it in silence, and lm-eval drops a system prompt that
    raises. So each sequence of roles is tried once, with marks in place of its texts.
    """
    warn_once = cache(logger.warning)

    @cache
    def form_for(roles: tuple[str, ...]) -> Callable[[Messages], Messages]:
        trial = [{"role": role, "content": f"Turn{n}Mark"} for n, role in enumerate(roles)]
        for rewrite, change in FORMS:
            try:
                with _without_lm_evals_warning():
                    rendered = str(template(rewrite(trial)))
            except Exception as error:
                problem = f"fails with {error!r:.200}"
                continue
            if all(message["content"] in rendered for message in trial):
                if change:
                    warn_once("The model's chat template %s.", change)
                return rewrite
            problem = "leaves out some of its turns"
        remedy = "Set ctg_chat_template=false to send it as plain text."
        raise CTGError(f"For a conversation, the model's chat template {problem}. {remedy}")

    def render(messages: Messages, **options: Any) -> Any:
        roles = tuple(message["role"] for message in messages)
        return template(messages if len(roles) == 1 else form_for(roles)(messages), **options)

    return render


@contextmanager
def _without_lm_evals_warning() -> Iterator[None]:
    """It would say that the system prompt is removed, which is only true of the trial."""
    theirs = logging.getLogger("lm_eval.models.huggingface")
    was_disabled, theirs.disabled = theirs.disabled, True
    try:
        yield
    finally:
        theirs.disabled = was_disabled
