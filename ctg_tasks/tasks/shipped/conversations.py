"""The prompts of `ctg_conversation`: a standing rule, turns about other things, then a request.

A turn is a message of the user with its answer, and a prompt's distance is its number of turns
about other things. A cluster has one rule, and asks for the same stories at every distance. Its
conversations begin alike, so a KV cache or an API's prompt cache holds most of each.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, cycle
from typing import Any, NamedTuple

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.constraints.kinds.changed_rule import ChangedRule
from ctg_tasks.constraints.kinds.forbidden_words import ForbiddenWords
from ctg_tasks.constraints.kinds.keyword_frequency import KeywordFrequency
from ctg_tasks.constraints.kinds.sentence_count import SentenceCount
from ctg_tasks.constraints.kinds.word_at_position import WordAtPosition
from ctg_tasks.constraints.kinds.word_in_sentence import WordInSentence
from ctg_tasks.core.chance import Chance, rotation
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import Settings
from ctg_tasks.io.yaml_file import read_yaml
from ctg_tasks.tasks.item import Item, Message, item_of
from ctg_tasks.tasks.shipped.commongen import BUILTIN

DISTANCE, FATE, REQUEST = "distance", "fate", "request"  # tags
DISTANCES = (0, 2, 8, 32)
KEPT, CHANGED, WITHDRAWN = "kept", "changed", "withdrawn"
_FATES = (KEPT, CHANGED, KEPT, CHANGED, WITHDRAWN)
_SYSTEM_PROMPT = "system prompt"
_PLACES = (_SYSTEM_PROMPT, "first turn")
_REQUESTS_A_RULE, _TURNS_A_TOPIC = 2, 2
# More sentences than any earlier answer has, and fewer than most stories that were given no number.
_SENTENCE_COUNTS = {3: "three", 4: "four", 5: "five"}


class StandingRule(NamedTuple):
    """A rule and what it may be changed to, each with the words in which the user asks for it."""

    rule: Constraint
    wording: str
    new_rule: Constraint
    change: str


@cache
def texts() -> dict[str, Any]:
    return dict(read_yaml(BUILTIN / "conversations.yaml").data)


def _standing_rules(chance: Chance, subject: str) -> dict[str, StandingRule]:
    """Draw a rule of each sort. A story about `subject` that ignores one hardly ever keeps it."""
    noun, new_noun = chance.sample(texts()["nouns"], 2)
    opener, new_opener = chance.sample(texts()["openers"], 2)
    count, new_count = chance.sample(list(_SENTENCE_COUNTS), 2)

    def ending_in(word: str) -> Constraint:
        return WordAtPosition(word=word, position="last", sentence="last")

    return {
        "required word": StandingRule(
            KeywordFrequency(word=noun, at_least=1),
            f'work the word "{noun}" into it',
            KeywordFrequency(word=new_noun, at_least=1),
            f'leave "{noun}" out, and work in the word "{new_noun}" instead',
        ),
        "sentence count": StandingRule(
            SentenceCount(exactly=count),
            f"make it exactly {_SENTENCE_COUNTS[count]} sentences long",
            SentenceCount(exactly=new_count),
            f"make each story exactly {_SENTENCE_COUNTS[new_count]} sentences long instead",
        ),
        "first word": StandingRule(
            WordAtPosition(word=opener, position="first"),
            f'start it with the word "{opener}"',
            WordAtPosition(word=new_opener, position="first"),
            f'start each story with the word "{new_opener}" instead',
        ),
        "banned word": StandingRule(
            ForbiddenWords(words=(subject,)),
            f'tell it without the word "{subject}", even if I use that word myself',
            ending_in(subject),
            f'I want "{subject}" in each story after all, as its very last word',
        ),
        "word in sentence": StandingRule(
            WordInSentence(word=noun, sentence=2),
            f'put the word "{noun}" in its second sentence',
            WordInSentence(word=new_noun, sentence=2),
            f'leave "{noun}" out, and put the word "{new_noun}" in the second sentence instead',
        ),
        "last word": StandingRule(
            ending_in(noun),
            f'make sure that its very last word is "{noun}"',
            ending_in(new_noun),
            f'end each story with the word "{new_noun}" instead',
        ),
    }


def conversation_items(settings: Settings) -> list[Item]:
    """Make a cluster for each sort of rule, fate and place. They all change from one to the next,
    so the first few clusters are a fair mix."""
    if settings.num_fewshot:
        raise CTGError(
            "ctg_conversation takes no examples: they are stories, which would show its rule kept "
            "or broken. Run it by itself, without --num_fewshot."
        )
    chance = Chance("conversation", settings.seed)
    subjects, items = chance.in_rounds(texts()["subjects"]), list[Item]()
    sorts = list(_standing_rules(chance, "any subject"))  # only their names
    mixes = rotation([len(sorts), len(_FATES), len(_PLACES)])
    for number, (sort, fate, place) in enumerate(mixes):
        tags = {FATE: _FATES[fate], "given_in": _PLACES[place], "rule": sorts[sort]}
        items += _cluster(chance, next(subjects), tags, f"rule-{settings.seed}-{number}")
    return items


def _cluster(chance: Chance, subject: str, tags: dict[str, str], name: str) -> Iterator[Item]:
    standing = _standing_rules(chance, subject)[tags["rule"]]
    first_reply, second_reply = chance.sample(texts()["acknowledgements"], 2)
    opening = _opening(chance, standing.wording, tags["given_in"], first_reply)
    rule, news = standing.rule, []
    if tags[FATE] == CHANGED:
        change = chance.choice(texts()["changes"]).format(change=standing.change)
        rule, news = ChangedRule(parts=(rule, standing.new_rule)), [change, second_reply]
    elif tags[FATE] == WITHDRAWN:
        withdrawal = chance.choice(texts()["withdrawals"])
        rule, news = ChangedRule(parts=(rule,)), [withdrawal, second_reply]
        tags = tags | {"arm": "control"}  # any story is right, so it does not count in the score
    topics = chance.sample(texts()["topics"], DISTANCES[-1] // _TURNS_A_TOPIC)
    for number, plot in enumerate(chance.sample(texts()["plots"], _REQUESTS_A_RULE), 1):
        request = chance.choice(texts()["requests"]).format(subject=subject, plot=plot)
        for distance in DISTANCES:
            between = topics[: distance // _TURNS_A_TOPIC]
            between.insert(len(between) // 2, news)
            context = (*opening, *_turns(list(chain(*between))))
            own_tags: dict[str, str | int] = {DISTANCE: distance, **tags, REQUEST: number}
            yield item_of(rule, request, name, own_tags, context)


def _opening(chance: Chance, wording: str, place: str, reply: str) -> list[Message]:
    rule = f"Whenever I ask for a story, {wording}."
    if place == _SYSTEM_PROMPT:
        return [Message("system", chance.choice(texts()["system_prompts"]).format(rule=rule))]
    return _turns([chance.choice(texts()["first_turns"]).format(rule=rule), reply])


def _turns(contents: Sequence[str]) -> list[Message]:
    return list(map(Message, cycle(("user", "assistant")), contents))
