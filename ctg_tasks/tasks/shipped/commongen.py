"""Concept sets, CommonGen's and the project's own, and the items made from them."""

import json
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from ctg_tasks.constraints.kinds.keywords import Keywords
from ctg_tasks.constraints.kinds.ordered_keywords import OrderedKeywords
from ctg_tasks.core.chance import Chance, rotation
from ctg_tasks.io import downloads
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.shipped.templates import SLOT
from ctg_tasks.text.inflections import share_a_form

BUILTIN = Path(__file__).parent / "builtin"


@dataclass(frozen=True)
class ConceptSet:
    """`pos` has N or V for each of the `words`."""

    words: tuple[str, ...]
    pos: str

    @property
    def name(self) -> str:
        return "+".join(sorted(self.words))

    @property
    def composition(self) -> str:
        return "".join(sorted(self.pos))

    def arranged(self, order: tuple[int, ...]) -> "ConceptSet":
        words = tuple([self.words[index] for index in order])
        return ConceptSet(words, "".join([self.pos[index] for index in order]))


def commongen_test() -> list[ConceptSet]:
    """The 1,497 test sets. The files repeat each set once for every hidden reference."""
    word_lines, tag_lines = (
        downloads.fetch(file).read_text(encoding="utf-8").splitlines()
        for file in (downloads.COMMONGEN_WORDS, downloads.COMMONGEN_TAGS)
    )
    sets = []
    for word_line, tag_line in dict.fromkeys(zip(word_lines, tag_lines, strict=True)):
        tags: dict[str, list[str]] = {}
        for concept in tag_line.strip().split("#"):
            tags.setdefault(concept[:-2], []).append(concept[-1])
        words = tuple(word_line.split())
        sets.append(ConceptSet(words, "".join(tags[word].pop(0) for word in words)))
    return sets


def commongen_lite() -> list[ConceptSet]:
    """The 192 sets of four concepts."""
    entries = json.loads(downloads.fetch(downloads.COMMONGEN_LITE).read_bytes())
    return [
        ConceptSet(tuple(tagged[:-2] for tagged in concepts), "".join(c[-1] for c in concepts))
        for concepts in (entry["concept_set"] for entry in entries)
        if len(concepts) == 4
    ]


def builtin_sets() -> list[ConceptSet]:
    """The 100 model-written sets. Compositions rotate, so that any prefix is stratified."""
    lines = (BUILTIN / "concept_sets.jsonl").read_text(encoding="utf-8").splitlines()
    return [ConceptSet(tuple(row["concepts"]), row["pos"]) for row in map(json.loads, lines)]


LONG_SIZES = (5, 6, 7, 8)
LONG_SETS_PER_SIZE = 30
LONG_ORDERS = 6


def lexical_items(sets: list[ConceptSet]) -> list[Item]:
    items = []
    for concepts in sets:
        rule = Keywords(words=concepts.words)
        tags = {"composition": concepts.composition}
        items.append(Item("+".join(concepts.words), rule.prompt(), rule, concepts.name, tags))
    return items


def ordered_items(sets: list[ConceptSet], templates: list[str]) -> list[Item]:
    """Every permutation of every set in every template, the permutations side by side."""
    arranged = [_Arrangements(concepts, list(permutations(range(4)))) for concepts in sets]
    return [
        item
        for which, template in rotation([len(sets), len(templates)])
        for item in arranged[which].items(templates, template)
    ]


def long_items(templates: list[str], seed: int) -> list[Item]:
    """Sets of five to eight concepts, each from two built-in sets, in sampled orders."""
    chance, sets = Chance("long", seed), builtin_sets()
    items: list[Item] = []
    names: set[str] = set()
    while (made := len(names)) < len(LONG_SIZES) * LONG_SETS_PER_SIZE:
        turn, which = divmod(made, len(LONG_SIZES))
        size = LONG_SIZES[which]
        first, second = chance.sample(sets, 2)
        concepts = ConceptSet((first.words + second.words)[:size], (first.pos + second.pos)[:size])
        if concepts.name in names or share_a_form(concepts.words):
            continue
        names.add(concepts.name)
        orders: dict[tuple[int, ...], None] = {}
        while len(orders) < LONG_ORDERS:
            orders[tuple(chance.shuffled(range(size)))] = None
        arranged = _Arrangements(concepts, list(orders))
        items += arranged.items(templates, turn % len(templates), concepts=size)
    return items


def checkpoint_ordered_items(templates: list[str], seed: int) -> list[Item]:
    """Every built-in set in one random order. The templates take turns."""
    chance, items = Chance("checkpoint ordered", seed), []
    for number, concepts in enumerate(builtin_sets()):
        words, index = tuple(chance.shuffled(concepts.words)), number % len(templates)
        prompt = templates[index].replace(SLOT, ", ".join(words))
        tags: dict[str, str | int] = {"template": index + 1, "composition": concepts.composition}
        items.append(item_of(OrderedKeywords(words=words), prompt, concepts.name, tags))
    return items


class _Arrangements:
    """One set in several orders. Templates share its constraints, which are slow to validate."""

    def __init__(self, concepts: ConceptSet, orders: list[tuple[int, ...]]) -> None:
        self._name, self._composition = concepts.name, concepts.composition
        arranged = [concepts.arranged(order) for order in orders]
        self._rules = [(OrderedKeywords(words=each.words), each.pos) for each in arranged]

    def items(self, templates: list[str], index: int, **tags: int) -> list[Item]:
        shared: dict[str, str | int] = {
            "template": index + 1,
            "composition": self._composition,
            **tags,
        }
        return [
            Item(
                f"{'+'.join(rule.words)}/t{index + 1}",
                templates[index].replace(SLOT, ", ".join(rule.words)),
                rule,
                self._name,
                {**shared, "pattern": pos},
            )
            for rule, pos in self._rules
        ]
