"""Prompts for one story with several constraints: `ctg_composed` and the two ladders.

Each prompt takes some of the rules drawn from its own outline, the random plan of one story. No
rule follows from the others, since no two share a word, or rule on the same thing in one sentence.
A rung of a ladder is the set of prompts with a given number of rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ctg_tasks.constraints.base import KINDS, Constraint
from ctg_tasks.constraints.kinds.composite import AllOf
from ctg_tasks.constraints.kinds.forbidden_words import ForbiddenWords
from ctg_tasks.constraints.kinds.paragraph_count import ParagraphCount
from ctg_tasks.constraints.kinds.word_at_position import WordAtPosition
from ctg_tasks.constraints.kinds.word_count import WordCount
from ctg_tasks.constraints.kinds.word_in_paragraph import WordInParagraph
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

RUNGS, LONG_RUNGS = (1, 2, 3, 4, 6, 8, 12, 16, 24), (32, 48, 64, 96)
# A ladder forbids common words, since a ban on a rare one would be kept by chance.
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


def _add_if_new(items: dict[str, Item], rules: list[Constraint]) -> None:
    item = item_of(AllOf(parts=tuple(rules)), tags={SIZE: len(rules)})
    items.setdefault(item.id, item)


@dataclass(frozen=True)
class Ladder:
    """The settings of a ladder. Its top rung has a rule each on the story's numbers of sentences,
    paragraphs and words, `bans`, `words_in_sentences`, and `of_other_kinds` of eight more kinds.

    Attributes:
        name: It seeds the draws.
        scale: The length of its story, as a multiple of 8 to 10 sentences.
    """

    name: str
    rungs: tuple[int, ...]
    prompts_a_rung: int
    scale: int
    fewest_paragraphs: int
    bans: int
    words_in_sentences: int
    of_other_kinds: int

    def items(self, settings: Settings) -> list[Item]:
        """Make the prompts. The rungs take turns, so any first few prompts cover them all."""
        chance = Chance(self.name, settings.seed)
        by_rung = [self._balanced_subsets(chance, rung) for rung in self.rungs]
        turns = islice(zip(*by_rung, strict=True), self.prompts_a_rung)
        subsets = [subset for turn in turns for subset in turn]
        items: dict[str, Item] = {}
        while len(items) < len(subsets):
            rules = list(self._top_rung_rules(chance))
            _add_if_new(items, [rules[index] for index in subsets[len(items)]])
        return list(items.values())

    def _balanced_subsets(self, chance: Chance, size: int) -> Iterator[list[int]]:
        """Yield, for one prompt after another, the indices of the top rung's rules that it takes.

        The indices are put on a shuffled ring, and one pattern of `size` places is turned all the
        way round it, so that in a whole round every rule is taken equally often.
        """
        top = self.rungs[-1]
        while True:
            ring = chance.shuffled(range(top))
            pattern = chance.sample(range(top), size)
            for shift in chance.shuffled(range(top)):
                yield sorted(ring[(place + shift) % top] for place in pattern)

    def _top_rung_rules(self, chance: Chance) -> Iterator[Constraint]:
        """Draw the rules in the prompt's order. "It must" rules come first: "it" is the story."""
        of_a_kind, scale = self.of_other_kinds, self.scale
        # Of the other kinds, three take one keyword and two take a pair.
        keywords = self.words_in_sentences + 7 * of_a_kind
        sentences = 8 * scale, 10 * scale
        outline = Outline(chance, ctg_keywords(), keywords, sentences, self.words_in_sentences)

        def draw(kind: str, count: int = of_a_kind) -> list[Constraint]:
            return [KINDS[kind].draw_from(outline) for _ in range(count)]

        min_words = 10 * (outline.sentence_count + 2 * scale)
        yield from draw("sentence_count", 1)
        yield ParagraphCount(exactly=self.fewest_paragraphs + chance.below(3))
        yield WordCount(at_least=min_words, at_most=min_words + 40 * scale)
        yield from (ForbiddenWords(words=(word,)) for word in chance.sample(_COMMON, self.bans))
        yield from draw("word_in_sentence", self.words_in_sentences)
        outline.draw_sentence_numbers(2 * of_a_kind)
        for word in chance.sample(_FIRST_WORDS, of_a_kind):
            number = next(outline.sentence_numbers)
            yield WordAtPosition(word=word, position="first", sentence=number)
        yield from draw("word_at_position")
        outline.draw_sentence_numbers(3 * of_a_kind)
        yield from draw("sentence_length") + draw("length_comparison")
        for word in islice(outline.words, of_a_kind):
            yield WordInParagraph(word=word, paragraph=chance.between(1, self.fewest_paragraphs))
        yield from draw("same_sentence") + draw("word_order") + draw("keyword_frequency")


LADDER = Ladder(
    "ladder", RUNGS, prompts_a_rung=72, scale=1, fewest_paragraphs=2,
    bans=2, words_in_sentences=3, of_other_kinds=2,
)  # fmt: skip
LONG_LADDER = Ladder(
    "long ladder", LONG_RUNGS, prompts_a_rung=48, scale=4, fewest_paragraphs=5,
    bans=6, words_in_sentences=15, of_other_kinds=9,
)  # fmt: skip


def reasoning_scale(item: Item) -> int:
    """How many times the usual tokens for reasoning a prompt gets: a long story takes more."""
    return LONG_LADDER.scale if item.tags.get(SIZE) in LONG_RUNGS else 1
