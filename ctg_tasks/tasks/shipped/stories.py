"""The stories of `ctg_checkpoint`, which asks for each word once, since repeats teach least."""

from functools import cache

from ctg_tasks.constraints.kinds.word_in_sentence import WordInSentence
from ctg_tasks.constraints.kinds.word_order import WordOrder
from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.own.word_lists import read_word_list
from ctg_tasks.tasks.shipped.commongen import BUILTIN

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
