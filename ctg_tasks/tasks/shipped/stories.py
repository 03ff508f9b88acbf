"""The story prompts of `ctg_checkpoint`. Each keyword is used once, as repeats add least."""

from functools import cache
from itertools import cycle

from ctg_tasks.constraints.kinds.word_in_sentence import WordInSentence
from ctg_tasks.constraints.kinds.word_order import WordOrder
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.settings import Settings
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.own.word_lists import read_word_list
from ctg_tasks.tasks.shipped.commongen import BUILTIN

SENTENCE_NUMBERS = (1, 2, 3)


@cache
def ctg_keywords() -> tuple[str, ...]:
    return tuple(read_word_list(BUILTIN / "ctg_keywords.txt"))


def word_in_sentence_items(settings: Settings) -> list[Item]:
    words = Chance("checkpoint insen", settings.seed).shuffled(ctg_keywords())
    return [
        item_of(WordInSentence(word=word, sentence=number), cluster=word, tags={"sentence": number})
        for word, number in zip(words, cycle(SENTENCE_NUMBERS))
    ]


def word_order_items(settings: Settings) -> list[Item]:
    words = Chance("checkpoint order", settings.seed).shuffled(ctg_keywords())
    return [
        item_of(WordOrder(before=before, after=after), cluster="+".join(sorted((before, after))))
        for before, after in zip(words[::2], words[1::2], strict=False)
    ]
