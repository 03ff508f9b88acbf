"""Prompts for one story with several constraints: `ctg_composed` and `ctg_ladder`.

Each prompt takes some of the rules drawn from its own outline, the random plan of one story. No
rule follows from the others, since no two share a word, or rule on the same thing in one sentence.
A rung of the ladder is the set of prompts with a given number of rules.
"""

from collections.abc import Iterator

from ctg_tasks.constraints.base import KINDS, Constraint
from ctg_tasks.constraints.kinds.composite import AllOf
from ctg_tasks.constraints.kinds.forbidden_words import ForbiddenWords
from ctg_tasks.constraints.kinds.paragraph_count import ParagraphCount
from ctg_tasks.constraints.kinds.word_at_position import WordAtPosition
from ctg_tasks.constraints.kinds.word_count import WordCount
from ctg_tasks.constraints.writing import Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.settings import Settings
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.shipped.stories import ctg_keywords

SIZE = "constraints"  # the tag that holds a prompt's number of rules

COMPOSED_SIZES = (2, 3, 4)
_PROMPTS_A_SIZE = 120
# The items of a seed depend on the order of both lists.
_COMPOSED_KINDS = (
    "word_in_sentence", "word_order", "forbidden_words", "keyword_frequency", "word_at_position",
    "sentence_length", "sentence_count", "paragraph_count", "word_count",
)  # fmt: skip
_DRAWING_ORDER = (
    "word_count", "word_in_sentence", "word_order", "forbidden_words", "keyword_frequency",
    "sentence_length", "word_at_position", "sentence_count", "paragraph_count",
)  # fmt: skip

RUNGS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
# A multiple of the top rung, so that every rung has each of its rules equally often.
PROMPTS_A_RUNG = 3 * RUNGS[-1]
# The ladder forbids common words, since a ban on a rare one would be kept by chance.
_COMMON = ("but", "with", "from", "into", "when", "once", "day", "as", "for", "on", "at", "to")
_FIRST_WORDS = (
    "suddenly", "nobody", "outside", "meanwhile", "yesterday", "finally", "perhaps", "somehow",
    "tonight", "instead", "everyone", "soon",
)  # fmt: skip


def composed_items(settings: Settings) -> list[Item]:
    """Make prompts of two, three and four rules in turn, each rule of a different kind."""
    chance = Chance("composed", settings.seed)
    items: dict[str, Item] = {}
    while len(items) < len(COMPOSED_SIZES) * _PROMPTS_A_SIZE:
        outline = Outline(chance, ctg_keywords())
        rules = {kind: KINDS[kind].draw_from(outline) for kind in _DRAWING_ORDER}
        kinds = chance.sample(_COMPOSED_KINDS, COMPOSED_SIZES[len(items) % len(COMPOSED_SIZES)])
        _add_if_new(items, [rules[kind] for kind in kinds])
    return list(items.values())


def ladder_items(settings: Settings) -> list[Item]:
    """Make the ladder's prompts. The rungs take turns, so any first few prompts cover them all."""
    chance = Chance("ladder", settings.seed)
    turns = zip(*(_balanced_subsets(chance, rung) for rung in RUNGS), strict=True)
    subsets = [subset for turn in turns for subset in turn]
    items: dict[str, Item] = {}
    while len(items) < len(subsets):
        rules = list(_top_rung_rules(chance))
        _add_if_new(items, [rules[index] for index in subsets[len(items)]])
    return list(items.values())


def _add_if_new(items: dict[str, Item], rules: list[Constraint]) -> None:
    item = item_of(AllOf(parts=tuple(rules)), tags={SIZE: len(rules)})
    items.setdefault(item.id, item)


def _balanced_subsets(chance: Chance, size: int) -> Iterator[list[int]]:
    """Yield, for each prompt of a rung, the indices of the top rung's rules that it takes.

    The indices are put on a shuffled ring, and one pattern of `size` places is turned all the way
    round it, so every rule is taken equally often.
    """
    top = RUNGS[-1]
    for _ in range(PROMPTS_A_RUNG // top):
        ring = chance.shuffled(range(top))
        pattern = chance.sample(range(top), size)
        for shift in chance.shuffled(range(top)):
            yield sorted(ring[(place + shift) % top] for place in pattern)


def _top_rung_rules(chance: Chance) -> Iterator[Constraint]:
    """Draw 24 rules in the prompt's order. "It must" rules come first, where "it" is the story."""
    outline = Outline(chance, ctg_keywords(), word_count=17, sentence_range=(8, 10))

    def draw(kind: str, count: int) -> list[Constraint]:
        return [KINDS[kind].draw_from(outline) for _ in range(count)]

    min_words = 10 * (outline.sentence_count + 2)
    yield from draw("sentence_count", 1)
    yield ParagraphCount(exactly=chance.between(2, 4))
    yield WordCount(at_least=min_words, at_most=min_words + 40)
    yield from (ForbiddenWords(words=(word,)) for word in chance.sample(_COMMON, 2))
    yield from draw("word_in_sentence", 3)
    outline.draw_sentence_numbers(4)
    for word in chance.sample(_FIRST_WORDS, 2):
        yield WordAtPosition(word=word, position="first", sentence=next(outline.sentence_numbers))
    yield from draw("word_at_position", 2)
    outline.draw_sentence_numbers(6)
    for kind in (
        "sentence_length", "length_comparison", "word_in_paragraph", "same_sentence", "word_order",
        "keyword_frequency",
    ):  # fmt: skip
        yield from draw(kind, 2)
