"""The items of `ctg_checkpoint`: each word or concept set once, since repeats teach least."""

from ctg_tasks.constraints import OrderedKeywords, WordInSentence, WordOrder
from ctg_tasks.suites.chance import Chance
from ctg_tasks.suites.concepts import builtin_sets
from ctg_tasks.suites.item import Item, item_of
from ctg_tasks.suites.templates import SLOT
from ctg_tasks.suites.word_lists import ctg_keywords

LAST_SENTENCE = 3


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


def ordered_items(templates: list[str], seed: int) -> list[Item]:
    """Every built-in set in one random order. The templates take turns."""
    chance, items = Chance("checkpoint ordered", seed), []
    for number, concepts in enumerate(builtin_sets()):
        words, index = tuple(chance.shuffled(concepts.words)), number % len(templates)
        prompt = templates[index].replace(SLOT, ", ".join(words))
        tags: dict[str, str | int] = {"template": index + 1, "composition": concepts.composition}
        items.append(item_of(OrderedKeywords(words=words), prompt, concepts.name, tags))
    return items
