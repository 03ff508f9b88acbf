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
from ctg_tasks.extraction.lines import Reading
from ctg_tasks.extraction.reading import read
from ctg_tasks.tasks.conversation import with_rules
from ctg_tasks.tasks.definition import Definition, names_a_field, prompt_for
from ctg_tasks.tasks.item import JUDGED, Example, Item
from ctg_tasks.tasks.shipped.commongen import BUILTIN

MOST_SHOTS = 5


def with_examples(
    items: list[Item], shots: int, definition: Definition, base: Definition
) -> list[Item]:
    """Give each item `shots` examples. Items of one kind and wording always get the same ones.

    `base` is the task that `definition` takes its items from. A control is a baseline task, whose
    prompts leave out the order or the relation.
    """
    if definition.suite.examples is not None:
        own = _own_examples(definition, shots, items[0].reading)
        return [replace(item, examples=own) for item in items]
    if shots > MOST_SHOTS:
        raise CTGError(f"{definition.name} has {MOST_SHOTS} examples, not {shots}. Ask for fewer.")
    worded_by = definition if definition.suite.prompt else base
    is_control = "control" in (base.suite.source or "")
    # Where only a story's first sentences are judged, the examples need be no longer.
    max_sentences = max(int(item.tags.get(JUDGED, 99)) for item in items)  # 99: uncut

    def example(item: Item, number: int) -> Example:
        rule, answer = _rule_and_answer(item.constraint, number, max_sentences, definition)
        return Example(_prompt(rule, item, worded_by, is_control), answer, rule)

    shared: dict[object, tuple[Example, ...]] = {}
    result = []
    for item in items:
        key = _shape(item.constraint.to_dict()), item.tags.get("template"), item.tags.get("arm")
        if key not in shared:
            shared[key] = tuple(example(item, number) for number in range(shots))
        result.append(replace(item, examples=shared[key]))
    return result


def _own_examples(definition: Definition, shots: int, reading: Reading) -> tuple[Example, ...]:
    given = definition.suite.examples or ()
    examples = []
    if shots > len(given):
        raise definition.error(("examples",), f"has {len(given)}, not {shots}. Add more.")
    for index, example in enumerate(given[:shots]):
        try:
            rule = as_constraint(example.constraint)
        except CTGError as error:
            raise definition.error(("examples", index, "constraint"), str(error)) from None
        if not (verdict := check(rule, example.response, reading=reading)):
            problem = f"fails its own constraint: {verdict.reason}."
            raise definition.error(("examples", index, "response"), problem)
        prompt = with_rules(example.prompt or "", rule) or _stating(rule, definition)
        examples.append(Example(prompt, example.response.strip(), rule))
    return tuple(examples)


def _shape(fields: dict[str, Any]) -> str:
    """Make a key of what an example must share with an item: kinds, field names and relation."""
    names = {key: value if key in ("kind", "relation") else None for key, value in fields.items()}
    return json.dumps([names, [_shape(part) for part in fields.get("parts", ())]])


def _prompt(rule: Constraint, item: Item, definition: Definition, is_control: bool) -> str:
    """Word an example's rule in the way that the item's own prompt is worded."""
    if definition.suite.prompt is None and "template" in item.tags:
        words = list(rule.keywords)
        # A control's examples must not show the order that its prompts do not ask for.
        words = Chance("control", *words).shuffled(words) if is_control else words
        return item.prompt.replace(", ".join(item.constraint.keywords), ", ".join(words))
    if isinstance(rule, Relation) and item.is_control:
        return rule.control_prompt()
    return _stating(rule, definition)


def _stating(rule: Constraint, definition: Definition) -> str:
    """An example's prompt states its rule, also where the items' rules are in a system prompt."""
    has_slot = names_a_field(definition.suite.prompt or "")
    return prompt_for(rule, definition) if has_slot else rule.prompt()


@cache
def _example_texts() -> dict[str, Any]:
    return dict(json.loads((BUILTIN / "examples.json").read_text(encoding="utf-8")))


@cache
def _example_text(genre: str, number: int, max_sentences: int) -> ExampleText:
    """Read one of the built-in "sentences" or "stories", and cut it to `max_sentences`."""
    entry = _example_texts()[genre][number]
    whole = read(entry["text"])
    text = read(whole.answer[: whole.sentences[:max_sentences][-1].end])
    words = [word for word in entry["words"] if text.find(word)]
    return ExampleText(number, text, words, _example_texts()["unused"][2 * number :])


def _rule_and_answer(
    like: Constraint, number: int, max_sentences: int, definition: Definition
) -> tuple[Constraint, str]:
    """Return the built-in answer of that number, with a rule of the same kind that it keeps."""
    if isinstance(like, Relation) and like.relation in _example_texts()["relations"]:
        head, tail, sentence = _example_texts()["relations"][like.relation][number]
        return Relation(head=head, relation=like.relation, tail=tail), sentence
    example = _example_text("sentences" if like.one_sentence else "stories", number, max_sentences)
    try:
        rule = like.fitted_to(example)
        if not rule.check(example.text):  # a team's subclass may ask for more than its base does
            raise NotImplementedError(rule.kind)
    except NotImplementedError as kind:
        problem = f"we have no examples of '{kind}'. Give your own under `examples:`."
        raise definition.error((), problem) from None
    return rule, example.text.answer
