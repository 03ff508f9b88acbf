"""Prompts for one story with several constraints: `ctg_composed` and `ctg_ladder`.

Each prompt takes some of the rules of its own outline, all of which one story can keep. None
follows from the others, since no two share a word, or rule on the same thing in one sentence.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ctg_tasks.constraints.base import KINDS, Constraint
from ctg_tasks.constraints.kinds.composite import AllOf
from ctg_tasks.constraints.kinds.forbidden_words import ForbiddenWords
from ctg_tasks.constraints.kinds.paragraph_count import ParagraphCount
from ctg_tasks.constraints.kinds.word_at_position import WordAtPosition
from ctg_tasks.constraints.kinds.word_count import WordCount
from ctg_tasks.constraints.writing import Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.shipped.stories import ctg_keywords

SIZE = "constraints"

COMPOSED_SIZES, _COMPOSED_EACH = (2, 3, 4), 120
# The items of each seed rest on both orders.
_COMPOSED = (
    "word_in_sentence", "word_order", "forbidden_words", "keyword_frequency", "word_at_position",
    "sentence_length", "sentence_count", "paragraph_count", "word_count",
)  # fmt: skip
_DRAWN_IN_TURN = dict.fromkeys(["word_count", *_COMPOSED[:4], "sentence_length", *_COMPOSED])

RUNGS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
# A multiple of the top rung, so that every rung has each of its rules equally often.
PROMPTS_A_RUNG = 3 * RUNGS[-1]
# A ban on a rare word would be kept by chance.
_TEMPTING = ("but", "with", "from", "into", "when", "once", "day", "as", "for", "on", "at", "to")
_OPENERS = (
    "suddenly", "nobody", "outside", "meanwhile", "yesterday", "finally", "perhaps", "somehow",
    "tonight", "instead", "everyone", "soon",
)  # fmt: skip


def _stacked(sizes: Iterable[int], draw: Callable[[int], Iterable[Constraint]]) -> list[Item]:
    """A different prompt of each size in turn. `draw` gets the prompt's number."""
    items: dict[str, Item] = {}
    for number, size in enumerate(sizes):
        while len(items) == number:
            item = item_of(AllOf(parts=tuple(draw(number))), tags={SIZE: size})
            items[item.id] = item
    return list(items.values())


def _drawn(outline: Outline, *kinds: str) -> Iterator[Constraint]:
    return (KINDS[kind].draw_from(outline) for kind in kinds)


def composed_items(seed: int) -> list[Item]:
    chance, sizes = Chance("composed", seed), COMPOSED_SIZES * _COMPOSED_EACH

    def draw(number: int) -> list[Constraint]:
        rules = _drawn(Outline(chance, ctg_keywords()), *_DRAWN_IN_TURN)
        drawn = dict(zip(_DRAWN_IN_TURN, rules, strict=True))
        return [drawn[kind] for kind in chance.sample(_COMPOSED, sizes[number])]

    return _stacked(sizes, draw)


def ladder_items(seed: int) -> list[Item]:
    """The rungs take turns, so that any first few prompts climb the whole ladder."""
    chance = Chance("ladder", seed)
    turns = zip(*(_balanced(chance, rung) for rung in RUNGS), strict=True)
    places = [chosen for turn in turns for chosen in turn]

    def draw(number: int) -> Iterable[Constraint]:
        return map(list(_top_rung(chance)).__getitem__, places[number])

    return _stacked(map(len, places), draw)


def _balanced(chance: Chance, rung: int) -> Iterator[list[int]]:
    """Which of the top rung's rules each prompt takes. A full turn of a ring takes all equally."""
    top = RUNGS[-1]
    for _ in range(PROMPTS_A_RUNG // top):
        ring, marks = chance.shuffled(range(top)), chance.sample(range(top), rung)
        for shift in chance.shuffled(range(top)):
            yield sorted(ring[(mark + shift) % top] for mark in marks)


def _top_rung(chance: Chance) -> Iterator[Constraint]:
    """In the prompt's order. Rules that begin "It must" come first, where "it" is the story."""
    outline = Outline(chance, ctg_keywords(), words=17, sentences=(8, 10))
    drawn, least = partial(_drawn, outline), 10 * (outline.sentences + 2)
    yield from drawn("sentence_count")
    yield ParagraphCount(exactly=chance.between(2, 4))
    yield WordCount(at_least=least, at_most=least + 40)
    yield from (ForbiddenWords(words=(word,)) for word in chance.sample(_TEMPTING, 2))
    yield from drawn(*["word_in_sentence"] * 3)
    outline.offer_sentences(4)
    for word in chance.sample(_OPENERS, 2):
        yield WordAtPosition(word=word, position="first", sentence=outline.sentence())
    yield from drawn(*["word_at_position"] * 2)
    outline.offer_sentences(6)
    for kind in (
        "sentence_length", "length_comparison", "word_in_paragraph", "same_sentence", "word_order",
        "keyword_frequency",
    ):  # fmt: skip
        yield from drawn(kind, kind)
