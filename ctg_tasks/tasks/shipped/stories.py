"""Story prompts that we draw ourselves.

`ctg_checkpoint` asks for each word once, since repeats teach least. `ctg_composed` asks for two
to four constraints at once.
"""

from functools import cache

from ctg_tasks.constraints import (
    AllOf,
    Constraint,
    ForbiddenWords,
    KeywordFrequency,
    ParagraphCount,
    SentenceCount,
    SentenceLength,
    WordAtPosition,
    WordCount,
    WordInSentence,
    WordOrder,
)
from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.own.word_lists import read_word_list
from ctg_tasks.tasks.shipped.commongen import BUILTIN
from ctg_tasks.text.inflections import share_a_form

LAST_SENTENCE = 3


@cache
def ctg_keywords() -> tuple[str, ...]:
    return tuple(read_word_list(BUILTIN / "ctg_keywords.txt"))


def word_in_sentence_items(seed: int) -> list[Item]:
    words = Chance("checkpoint insen", seed).shuffled(ctg_keywords())
    rules = (WordInSentence(word=w, sentence=1 + n % LAST_SENTENCE) for n, w in enumerate(words))
    return [item_of(rule, cluster=rule.word, tags={"sentence": rule.sentence}) for rule in rules]


def word_order_items(seed: int) -> list[Item]:
    words = Chance("checkpoint order", seed).shuffled(ctg_keywords())
    pairs = zip(words[::2], words[1::2], strict=False)
    return [
        item_of(WordOrder(before=a, after=b), cluster="+".join(sorted((a, b)))) for a, b in pairs
    ]


SIZES = (2, 3, 4)
PROMPTS_PER_SIZE = 120


def composed_items(seed: int) -> list[Item]:
    chance = Chance("composed", seed)
    items: dict[str, Item] = {}
    while len(items) < len(SIZES) * PROMPTS_PER_SIZE:
        size = SIZES[len(items) % len(SIZES)]
        rule = AllOf(parts=tuple(chance.sample(_compatible_rules(chance), size)))
        item = item_of(rule, tags={"constraints": size})
        items[item.id] = item
    return list(items.values())


def _compatible_rules(chance: Chance) -> list[Constraint]:
    """Rules that one story can keep together: no two share a word or a sentence."""
    words = chance.sample(ctg_keywords(), 7)
    while share_a_form(words):
        words = chance.sample(ctg_keywords(), 7)
    sentences = chance.between(4, 8)
    holding, measured, ending = chance.sample(range(1, sentences + 1), 3)
    # Ten words a sentence, and twenty in the measured one, meet either limit.
    length = (
        WordCount(at_least=10 * sentences) if chance.below(2) else WordCount(at_most=15 * sentences)
    )
    return [
        WordInSentence(word=words[0], sentence=holding),
        WordOrder(before=words[1], after=words[2]),
        ForbiddenWords(words=(words[3], words[4])),
        KeywordFrequency(word=words[5], exactly=chance.between(2, 4)),
        WordAtPosition(word=words[6], position="last", sentence=ending),
        SentenceLength(sentence=measured, words=chance.between(10, 20)),
        SentenceCount(exactly=sentences),
        ParagraphCount(exactly=chance.between(2, 3)),
        length,
    ]
