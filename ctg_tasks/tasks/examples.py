"""Few-shot examples: model-written texts, each with a constraint like the item's that it keeps."""

import json
from dataclasses import replace
from functools import cache
from typing import Any

from ctg_tasks.constraints.base import Constraint, as_constraint
from ctg_tasks.constraints.checking import check
from ctg_tasks.constraints.kinds.relation import Relation
from ctg_tasks.constraints.writing import ExampleText
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.reading import read
from ctg_tasks.tasks.definition import Definition, prompt_for
from ctg_tasks.tasks.item import JUDGED, Example, Item
from ctg_tasks.tasks.shipped.commongen import BUILTIN

MOST_SHOTS = 5


def with_examples(
    items: list[Item], shots: int, definition: Definition, base: Definition
) -> list[Item]:
    """Items of one kind and wording share their examples, on every process and in every run."""
    if definition.suite.examples is not None:
        own = _own_examples(definition, shots)
        return [replace(item, examples=own) for item in items]
    if shots > MOST_SHOTS:
        raise CTGError(f"{definition.name} has {MOST_SHOTS} examples, not {shots}. Ask for fewer.")
    worded = definition if definition.suite.prompt else base
    is_control = "control" in (base.suite.source or "")
    # Examples need not be longer than what is judged.
    length = max(int(item.tags.get(JUDGED, 99)) for item in items)
    known: dict[object, tuple[Example, ...]] = {}

    def examples_of(item: Item) -> tuple[Example, ...]:
        fields = item.constraint.to_dict()
        key = _shape(fields), item.tags.get("template"), item.tags.get("arm")
        if key not in known:
            pairs = [
                _fitted(item.constraint, number, length, definition) for number in range(shots)
            ]
            known[key] = tuple(
                Example(_prompt(rule, item, worded, is_control), answer, rule)
                for rule, answer in pairs
            )
        return known[key]

    return [replace(item, examples=examples_of(item)) for item in items]


def _own_examples(definition: Definition, shots: int) -> tuple[Example, ...]:
    given, examples = definition.suite.examples or (), []
    if shots > len(given):
        raise definition.error(("examples",), f"has {len(given)}, not {shots}. Add more.")
    for index, example in enumerate(given[:shots]):
        try:
            rule = as_constraint(example.constraint)
        except CTGError as error:
            raise definition.error(("examples", index, "constraint"), str(error)) from None
        if not (verdict := check(rule, example.response)):
            problem = f"fails its own constraint: {verdict.reason}."
            raise definition.error(("examples", index, "response"), problem)
        prompt = example.prompt or prompt_for(rule, definition)
        examples.append(Example(prompt, example.response.strip(), rule))
    return tuple(examples)


def _shape(fields: dict[str, Any]) -> str:
    """What an example must have in common with an item: its kinds, fields and any relation."""
    names = {key: value if key in ("kind", "relation") else None for key, value in fields.items()}
    return json.dumps([names, [_shape(part) for part in fields.get("parts", ())]])


def _prompt(rule: Constraint, item: Item, definition: Definition, is_control: bool) -> str:
    if definition.suite.prompt is None and "template" in item.tags:
        words = list(rule.keywords)
        # A control's examples must not show the order that its prompts do not ask for.
        words = Chance("control", *words).shuffled(words) if is_control else words
        return item.prompt.replace(", ".join(item.constraint.keywords), ", ".join(words))
    if isinstance(rule, Relation) and item.is_control:
        return rule.control_prompt()
    return prompt_for(rule, definition)


@cache
def _bank() -> dict[str, Any]:
    return dict(json.loads((BUILTIN / "examples.json").read_text(encoding="utf-8")))


@cache
def _example(kind: str, number: int, length: int) -> ExampleText:
    entry = _bank()[kind][number]
    text = read(entry["text"])
    text = read(text.answer[: text.sentences[:length][-1].end])
    words = [word for word in entry["words"] if text.find(word)]
    return ExampleText(number, text, words, _bank()["unused"][2 * number :])


def _fitted(
    like: Constraint, number: int, length: int, definition: Definition
) -> tuple[Constraint, str]:
    if isinstance(like, Relation) and like.relation in _bank()["relations"]:
        head, tail, sentence = _bank()["relations"][like.relation][number]
        return Relation(head=head, relation=like.relation, tail=tail), sentence
    example = _example("sentences" if like.one_sentence else "stories", number, length)
    try:
        rule = like.fitted_to(example)
        if not rule.check(example.text):  # a team's subclass may ask for more than its base does
            raise NotImplementedError(rule.kind)
    except NotImplementedError as kind:
        problem = f"we have no examples of '{kind}'. Give your own under `examples:`."
        raise definition.error((), problem) from None
    return rule, example.text.answer
