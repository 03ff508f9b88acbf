"""Training prompts that share no item with the benchmarks."""

import json
from collections.abc import Iterable, Iterator
from inspect import getattr_static
from itertools import cycle, islice
from typing import Any

from ctg_tasks.constraints.base import KINDS, Constraint
from ctg_tasks.constraints.kinds.ordered_keywords import OrderedKeywords
from ctg_tasks.constraints.writing import Draft
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.errors import CTGError, suggest, whole_number
from ctg_tasks.core.wording import ordinal
from ctg_tasks.tasks.shipped.commongen import SLOT, load_templates

DEFAULT_KINDS = (
    "keywords",
    "ordered_keywords",
    "word_in_sentence",
    "word_order",
    "sentence_length",
)
_QUOTES = ('"{}"', "'{}'", "“{}”")


def training_prompts(
    count: int,
    *,
    seed: int = 0,
    kinds: str | Iterable[str] | None = None,
    chat: bool = False,
    answers: bool = False,
    varied_wording: bool = False,
) -> list[dict[str, Any]]:
    """Rows with a `prompt` and its `constraint` as JSON, for `datasets.Dataset.from_list`.

    The kinds take turns. A kind repeats a prompt only when it has used all that it has.

    Args:
        count: How many rows. A larger count begins with the rows of a smaller one.
        seed: The same seed gives the same rows on every platform.
        kinds: By default `keywords`, `ordered_keywords`, `word_in_sentence`, `word_order` and
            `sentence_length`. Any kind but a relation or a composite will do.
        chat: Give prompts and answers as lists of messages.
        answers: Add a `completion` that keeps the constraint, for supervised training.
        varied_wording: Ask for the same constraints in wordings that no task uses.
    """
    count = whole_number("count", count, 0)
    streams = [_prompts(kind, Chance("training", kind, seed)) for kind in _checked_kinds(kinds)]
    for_answers, for_wording = Chance("training answers", seed), Chance("training wording", seed)
    rows = []
    for rule, prompt in map(next, islice(cycle(streams), count)):
        prompt = _reworded(rule, for_wording) if varied_wording else prompt
        row = {"prompt": _turn("user", prompt, chat), "constraint": json.dumps(rule.to_dict())}
        if answers:
            row["completion"] = _turn("assistant", _answer(rule, for_answers), chat)
        rows.append(row)
    return rows


def _checked_kinds(kinds: str | Iterable[str] | None) -> list[str]:
    if kinds is None:
        return list(DEFAULT_KINDS)
    names = [name.strip() for name in kinds.split(",")] if isinstance(kinds, str) else list(kinds)
    # A kind has training prompts if it overrides `draw_from`.
    undrawn = getattr_static(Constraint, "draw_from")
    valid = [name for name in KINDS if getattr_static(KINDS[name], "draw_from") is not undrawn]
    for name in names or [""]:
        if name not in valid:
            raise CTGError(f'There are no training prompts for "{name}". {suggest(name, valid)}')
    return list(dict.fromkeys(names))


def _turn(role: str, content: str, chat: bool) -> str | list[dict[str, str]]:
    return [{"role": role, "content": content}] if chat else content


def _prompts(kind: str, chance: Chance) -> Iterator[tuple[Constraint, str]]:
    """An endless stream of a kind's constraints, each with its prompt in the benchmarks' words."""
    templates = load_templates(None, control=False)
    for rule in KINDS[kind].practice_rules(chance):
        if isinstance(rule, OrderedKeywords):
            yield rule, chance.choice(templates).replace(SLOT, ", ".join(rule.words))
        else:
            yield rule, rule.prompt()


def _answer(rule: Constraint, chance: Chance) -> str:
    rule.write_into(draft := Draft(chance))
    return draft.written(rule.one_sentence)


def _reworded(rule: Constraint, chance: Chance) -> str:
    """A prompt for the rule, in a wording and with quotation marks that are drawn at random."""
    if not rule.other_wordings:
        raise CTGError(f"{rule.kind} has only one wording. Leave out varied_wording, or that kind.")
    quoted = chance.choice(_QUOTES).format
    fields = {
        name: value if isinstance(value, int) else quoted(value)
        for name, value in rule.to_dict().items()
    }
    if rule.one_sentence:
        fields["words"] = ", ".join(map(quoted, rule.keywords))
    if isinstance(number := fields.get("sentence"), int):
        fields["nth"] = ordinal(number)
    return chance.choice(rule.other_wordings).format(**fields)
