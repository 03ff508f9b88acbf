"""The items of the shipped tasks, by the `source` that their YAML names."""

from collections.abc import Callable

from ctg_tasks.core.settings import Settings
from ctg_tasks.io.downloads import EWT_TEST, fetch
from ctg_tasks.tasks.item import Item
from ctg_tasks.tasks.shipped import commongen, conversations, stacks, stories
from ctg_tasks.tasks.shipped.commongen import builtin_sets, commongen_lite, ordered_items
from ctg_tasks.tasks.shipped.relations import builtin_triplets, ewt_triplets, triplet_items

SOURCES: dict[str, Callable[[Settings], list[Item]]] = {
    "commongen": lambda _: commongen.lexical_items(commongen.commongen_test()),
    "commongen_builtin": lambda _: commongen.lexical_items(builtin_sets()),
    "ordered": lambda given: ordered_items(commongen_lite(), given, control=False),
    "ordered_control": lambda given: ordered_items(commongen_lite(), given, control=True),
    "ordered_builtin": lambda given: ordered_items(builtin_sets(), given, control=False),
    "ordered_control_builtin": lambda given: ordered_items(builtin_sets(), given, control=True),
    "ordered_long": commongen.long_items,
    "relations": lambda given: triplet_items(ewt_triplets(fetch(EWT_TEST), given.seed)),
    "relations_builtin": lambda _: triplet_items(builtin_triplets()),
    "composed": stacks.composed_items,
    "ladder": stacks.LADDER.items,
    "ladder_long": stacks.LONG_LADDER.items,
    "conversation": conversations.conversation_items,
    "checkpoint_insen": stories.word_in_sentence_items,
    "checkpoint_order": stories.word_order_items,
    "checkpoint_ordered": commongen.checkpoint_ordered_items,
}

# For each source that needs a download: its number of clusters, the prompts in each cluster, and
# a built-in source that can stand in for it.
DOWNLOADED = {
    "commongen": (1_497, 1, "commongen_builtin"),
    "ordered": (192, 144, "ordered_builtin"),
    "ordered_control": (192, 144, "ordered_control_builtin"),
    "relations": (2_900, 2, "relations_builtin"),
}
