"""Story prompts that we draw ourselves.

`ctg_checkpoint` asks for each word once, since repeats teach least. `ctg_composed` asks for two
to four constraints at once.
"""

from functools import cache

from ctg_tasks.constraints.base import KINDS
from ctg_tasks.constraints.kinds.composite import AllOf
from ctg_tasks.constraints.kinds.word_in_sentence import WordInSentence
from ctg_tasks.constraints.kinds.word_order import WordOrder
from ctg_tasks.constraints.writing import Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.own.word_lists import read_word_list
from ctg_tasks.tasks.shipped.commongen import BUILTIN

LAST_SENTENCE = 3


SIZES = (2, 3, 4)
PROMPTS_PER_SIZE = 120

# The items of each seed rest on both orders.
_COMPOSED = (
    "word_in_sentence", "word_order", "forbidden_words", "keyword_frequency", "word_at_position",
    "sentence_length", "sentence_count", "paragraph_count", "word_count",
)  # fmt: skip
_DRAWN_IN_TURN = dict.fromkeys(["word_count", *_COMPOSED[:4], "sentence_length", *_COMPOSED])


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


def composed_items(seed: int) -> list[Item]:
    chance = Chance("composed", seed)
    items: dict[str, Item] = {}
    while len(items) < len(SIZES) * PROMPTS_PER_SIZE:
        size = SIZES[len(items) % len(SIZES)]
        outline = Outline(chance, ctg_keywords())
        drawn = {kind: KINDS[kind].draw_from(outline) for kind in _DRAWN_IN_TURN}
        rule = AllOf(parts=tuple(drawn[kind] for kind in chance.sample(_COMPOSED, size)))
        item = item_of(rule, tags={"constraints": size})
        items[item.id] = item
    return list(items.values())
