"""Training prompts that share no item with the benchmarks."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice, permutations, product
from typing import Any, TypeVar

from ctg_tasks.constraints import (
    Constraint,
    Keywords,
    OrderedKeywords,
    SentenceLength,
    WordInSentence,
    WordOrder,
)
from ctg_tasks.constraints.vocabulary import VOCABULARY
from ctg_tasks.constraints.writing import SHORTEST, Author
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.errors import CTGError, suggest, whole_number
from ctg_tasks.tasks.shipped.templates import SLOT, load_templates
from ctg_tasks.training.wordings import reworded

T = TypeVar("T")
Prompts = Iterator[tuple[Constraint, str]]

_SENTENCES = range(1, 11)
# ctg_len asks for every length from 10 to 30 in each of the first ten sentences.
_LENGTHS = (
    *product(_SENTENCES, [*range(SHORTEST, 10), *range(31, 36)]),
    *product((11, 12), range(10, 31)),
)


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
        kinds: Some of `keywords`, `ordered_keywords`, `word_in_sentence`, `word_order` and
            `sentence_length`. By default, all.
        chat: Give prompts and answers as lists of messages.
        answers: Add a `completion` that keeps the constraint, for supervised training.
        varied_wording: Ask for the same constraints in wordings that no task uses.
    """
    count = whole_number("count", count, 0)
    streams = [_KINDS[kind](Chance("training", kind, seed)) for kind in _chosen(kinds)]
    wording = Chance("training answers", seed)
    rows, phrasing = [], Chance("training wording", seed)
    for rule, prompt in map(next, islice(cycle(streams), count)):
        prompt = reworded(rule, phrasing) if varied_wording else prompt
        row = {"prompt": _turn("user", prompt, chat), "constraint": json.dumps(rule.to_dict())}
        if answers:
            row["completion"] = _turn("assistant", _answer(rule, wording), chat)
        rows.append(row)
    return rows


def _chosen(kinds: str | Iterable[str] | None) -> list[str]:
    if kinds is None:
        return list(_KINDS)
    names = [name.strip() for name in kinds.split(",")] if isinstance(kinds, str) else list(kinds)
    for name in names or [""]:
        if name not in _KINDS:
            raise CTGError(f'There are no training prompts for "{name}". {suggest(name, _KINDS)}')
    return list(dict.fromkeys(names))


def _turn(role: str, content: str, chat: bool) -> str | list[dict[str, str]]:
    return [{"role": role, "content": content}] if chat else content


def _answer(rule: Constraint, chance: Chance) -> str:
    author = Author(chance, reserved=rule.keywords)
    if isinstance(rule, SentenceLength):
        return author.story({rule.sentence: author.sentence_of(rule.words)})
    if isinstance(rule, WordInSentence):
        return author.story({rule.sentence: author.sentence_with([rule.word])})
    if isinstance(rule, WordOrder):
        numbered = zip(sorted(chance.sample(range(1, 5), 2)), rule.keywords, strict=True)
        return author.story({number: author.sentence_with([word]) for number, word in numbered})
    return author.sentence_with(rule.keywords)


def _in_rounds(chance: Chance, values: Sequence[T]) -> Iterator[T]:
    """Every value once, in random order, and then again."""
    while True:
        left = list(values)
        while left:
            index = chance.below(len(left))
            left[index], left[-1] = left[-1], left[index]
            yield left.pop()


def _word_sets(chance: Chance) -> Iterator[tuple[str, ...]]:
    """There are tens of billions, so memory runs out long before they do."""
    seen = set()
    while True:
        words = tuple(chance.sample(VOCABULARY, chance.between(3, 5)))
        if (name := " ".join(sorted(words))) not in seen:
            seen.add(name)
            yield words


def _worded(rules: Iterable[Constraint]) -> Prompts:
    return ((rule, rule.prompt()) for rule in rules)


def _keywords(chance: Chance) -> Prompts:
    return _worded(Keywords(words=words) for words in _word_sets(chance))


def _ordered_keywords(chance: Chance) -> Prompts:
    templates = load_templates(None, control=False)
    for words in _word_sets(chance):
        yield OrderedKeywords(words=words), chance.choice(templates).replace(SLOT, ", ".join(words))


def _word_in_sentence(chance: Chance) -> Prompts:
    pairs = _in_rounds(chance, list(product(VOCABULARY, _SENTENCES)))
    return _worded(WordInSentence(word=word, sentence=number) for word, number in pairs)


def _word_order(chance: Chance) -> Prompts:
    pairs = _in_rounds(chance, list(permutations(VOCABULARY, 2)))
    return _worded(WordOrder(before=before, after=after) for before, after in pairs)


def _sentence_length(chance: Chance) -> Prompts:
    pairs = _in_rounds(chance, _LENGTHS)
    return _worded(SentenceLength(sentence=number, words=length) for number, length in pairs)


_KINDS: dict[str, Callable[[Chance], Prompts]] = {
    Keywords.kind: _keywords,
    OrderedKeywords.kind: _ordered_keywords,
    WordInSentence.kind: _word_in_sentence,
    WordOrder.kind: _word_order,
    SentenceLength.kind: _sentence_length,
}
