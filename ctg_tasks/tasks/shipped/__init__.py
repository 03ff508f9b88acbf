"""The items of the shipped tasks, by the `source` that their YAML names."""

from collections.abc import Callable

from ctg_tasks.core.settings import Settings
from ctg_tasks.io.downloads import EWT_TEST, fetch
from ctg_tasks.tasks.item import Item
from ctg_tasks.tasks.shipped import commongen, stories
from ctg_tasks.tasks.shipped.commongen import (
    checkpoint_ordered_items,
    lexical_items,
    load_templates,
    long_items,
    ordered_items,
)
from ctg_tasks.tasks.shipped.relations import builtin_triplets, ewt_triplets, triplet_items
from ctg_tasks.tasks.shipped.stacks import composed_items, ladder_items

ItemSource = Callable[[Settings], list[Item]]


def _ordered(sets: Callable[[], list[commongen.ConceptSet]], control: bool) -> ItemSource:
    return lambda settings: ordered_items(sets(), load_templates(settings.templates, control))


SOURCES: dict[str, ItemSource] = {
    "commongen": lambda _: lexical_items(commongen.commongen_test()),
    "commongen_builtin": lambda _: lexical_items(commongen.builtin_sets()),
    "ordered": _ordered(commongen.commongen_lite, control=False),
    "ordered_control": _ordered(commongen.commongen_lite, control=True),
    "ordered_builtin": _ordered(commongen.builtin_sets, control=False),
    "ordered_control_builtin": _ordered(commongen.builtin_sets, control=True),
    "ordered_long": lambda given: long_items(load_templates(given.templates, False), given.seed),
    "relations": lambda given: triplet_items(ewt_triplets(fetch(EWT_TEST), given.seed)),
    "relations_builtin": lambda _: triplet_items(builtin_triplets()),
    "composed": lambda given: composed_items(given.seed),
    "ladder": lambda given: ladder_items(given.seed),
    "checkpoint_insen": lambda given: stories.word_in_sentence_items(given.seed),
    "checkpoint_order": lambda given: stories.word_order_items(given.seed),
    "checkpoint_ordered": lambda given: checkpoint_ordered_items(
        load_templates(given.templates, False), given.seed
    ),
}

# What can be said of a source without its download: its clusters, the prompts in each, and a
# built-in source like it.
DOWNLOADED = {
    "commongen": (1_497, 1, "commongen_builtin"),
    "ordered": (192, 144, "ordered_builtin"),
    "ordered_control": (192, 144, "ordered_control_builtin"),
    "relations": (2_900, 2, "relations_builtin"),
}
