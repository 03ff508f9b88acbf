"""Items made from concept sets."""

from itertools import permutations

from ctg_tasks.constraints import Keywords, OrderedKeywords
from ctg_tasks.suites.chance import Chance
from ctg_tasks.suites.concepts import ConceptSet, builtin_sets
from ctg_tasks.suites.item import Item
from ctg_tasks.suites.rotation import rotation
from ctg_tasks.suites.templates import SLOT
from ctg_tasks.text import forms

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


def share_a_form(words: tuple[str, ...] | list[str]) -> bool:
    """One token could count for two of the words, as "saw" does for "see" and "saw"."""
    every_form = [form for word in words for form in forms(word)]
    return len(set(every_form)) < len(every_form)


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
