"""Stories for the ladders that keep the rules that they are told to, and just miss the rest.

It works from the rules' fields, and uses no checker.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from ctg_tasks.constraints.writing import PEOPLE, PLACES, THINGS, VERBS
from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.shipped.stories import ctg_keywords

# The list has as many nouns as verbs, adjectives and adverbs, in that order.
LEADS = ("near the", "and could", "and looked", "and waited")
PHRASES = {word: f"{LEADS[at // 25]} {word}" for at, word in enumerate(ctg_keywords())}
PHRASE, SHORTEST = 3, 2
NAMES = ("Ada", "Bruno", "Clara", "Dmitri", "Elena", "Farid", "Greta", "Hugo", "Irene", "Jonas")
OPPOSITE = {"longer": "shorter", "shorter": "equal", "equal": "longer"}


class NoRoom(Exception):
    """This attempt cannot fit all the words into the lengths that were asked for."""


@dataclass
class Sentence:
    first: str = ""
    words: list = field(default_factory=list)
    last: str = ""
    length: int = 0
    is_fixed: bool = False

    @property
    def least(self):
        """The fewest words that can hold what was asked of this sentence."""
        phrases = len(self.words) + (1 if self.last else 0)
        return (1 if self.first else 0) + SHORTEST + PHRASE * phrases

    def written(self, chance):
        """Write it at its `length`, padded with places and with a longer subject or verb phrase."""
        spare = self.length - self.least
        places = max(0, spare - 1) // PHRASE
        extra = spare - PHRASE * places  # from 0 to 3 words
        subject = f"the {chance.choice(PEOPLE)}" if extra % 2 else chance.choice(NAMES)
        verb = chance.choice(VERBS).removesuffix("e") + "ed"
        action = f"{verb} the {chance.choice(THINGS)}" if extra > 1 else "paused"
        where = [f"beside the {place}" for place in chance.sample(PLACES, places)]
        asked = [
            PHRASES.get(word, f"and wrote {word}") for word in [*self.words, self.last] if word
        ]
        text = " ".join([subject, action, *where, *asked])
        if self.first:
            text = f"{self.first}, {text}"
        return f"{text[0].upper()}{text[1:]}."


def story(parts, broken=()):
    """Write a story that keeps every part but those whose indices are in `broken`."""
    for attempt in range(200):
        with suppress(NoRoom):
            return _story(parts, broken, Chance(repr(parts), attempt))
    raise NoRoom(parts)


def _story(parts, broken, chance):
    def rules(kind):
        return [(rule, at in broken) for at, rule in enumerate(parts) if rule["kind"] == kind]

    def exactly(kind, otherwise):
        counts = [rule["exactly"] + (1 if misses else 0) for rule, misses in rules(kind)]
        return counts[0] if counts else otherwise

    named = [rule.get(key, 0) for rule in parts for key in ("sentence", "other")]
    sentences = [Sentence() for _ in range(exactly("sentence_count", max(8, *named)))]
    last_paragraph = max(2, *(rule.get("paragraph", 0) for rule in parts))
    breaks = chance.sample(range(1, len(sentences)), exactly("paragraph_count", last_paragraph) - 1)
    paragraphs = [sentences[a:b] for a, b in pairwise([0, *sorted(breaks), None])]
    middle = max(4, 2 * len(sentences) // 5)
    early, late = sentences[:middle], sentences[middle:]

    def at(number):
        return sentences[number - 1]

    def put(words, among=sentences):
        roomy = [s for s in among if not s.is_fixed or s.least + PHRASE * len(words) <= s.length]
        if not roomy:
            raise NoRoom
        min(chance.shuffled(roomy), key=lambda s: (not s.is_fixed, s.least)).words += words

    for rule, misses in rules("sentence_length"):
        at(rule["sentence"]).length = rule["words"] + 1 if misses else rule["words"]
        at(rule["sentence"]).is_fixed = True
    for rule, misses in rules("word_at_position"):
        setattr(at(rule["sentence"]), rule["position"], "" if misses else rule["word"])
    for rule, misses in sorted(rules("word_in_sentence"), key=lambda pair: pair[1]):
        asked = at(rule["sentence"])
        put([rule["word"]], [s for s in sentences if s is not asked] if misses else [asked])
    for rule, misses in rules("word_in_paragraph"):
        asked = rule["paragraph"] - 1
        other = 0 if asked else 1
        put([rule["word"]], paragraphs[other if misses else asked])
    for rule, misses in rules("same_sentence"):
        together = 1 if misses else 2
        put(rule["words"][:together], early if misses else sentences)
        put(rule["words"][together:], late)
    for rule, misses in rules("word_order"):
        put([rule["after" if misses else "before"]], early)
        put([rule["before" if misses else "after"]], late)
    for rule, misses in rules("keyword_frequency"):
        for _ in range(rule["exactly"] - 1 if misses else rule["exactly"]):
            put([rule["word"]])
    for rule, misses in rules("forbidden_words"):
        put(rule["words"] if misses else [])

    free = [sentence for sentence in sentences if not sentence.is_fixed]
    for sentence in free:
        sentence.length = max(sentence.least, chance.between(6, 9))
    for rule, misses in rules("length_comparison"):
        own, other = at(rule["sentence"]), at(rule["other"])
        relation = OPPOSITE[rule["relation"]] if misses else rule["relation"]
        gap = {"longer": 1, "shorter": -1, "equal": 0}[relation]
        other.length = max(other.length, own.length - gap)
        own.length = other.length + gap
    for rule, misses in rules("word_count"):
        least = rule["at_most"] + 1 if misses else rule["at_least"]
        while (total := sum(sentence.length for sentence in sentences)) < least:
            for sentence in free:
                sentence.length += 1
        if total > rule["at_most"] and not misses:
            raise NoRoom
    return "\n\n".join(" ".join(s.written(chance) for s in own) for own in paragraphs)
