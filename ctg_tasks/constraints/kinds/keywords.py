"""A sentence with some words."""

from collections.abc import Iterator

from ctg_tasks.constraints.base import Constraint, KeywordList, WordRule
from ctg_tasks.constraints.verdicts import missing_reason, raw_spans
from ctg_tasks.constraints.writing import VOCABULARY, Draft, ExampleText, Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import quoted
from ctg_tasks.extraction.response import Text


class SentenceWithWords(WordRule):
    words: KeywordList

    @property
    def one_sentence(self) -> bool:
        return True

    @property
    def keywords(self) -> tuple[str, ...]:
        return self.words

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(words=(next(outline.words), next(outline.words)))

    @classmethod
    def practice_rules(cls, chance: Chance) -> Iterator[Constraint]:
        seen = set()  # there are tens of billions of sets, so a new one is always found
        while True:
            words = tuple(chance.sample(VOCABULARY, chance.between(3, 5)))
            if (key := " ".join(sorted(words))) not in seen:
                seen.add(key)
                yield cls(words=words)

    def write_into(self, draft: Draft) -> None:
        draft.mention(*self.words)

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self.model_copy(update={"words": tuple(example.words[:4])})


class Keywords(SentenceWithWords):
    """Every word occurs."""

    kind = "keywords"
    other_wordings = (
        "Make up a single sentence that uses {words}.",
        "I need one sentence. It has to mention each of these: {words}.",
        "Work these into a sentence, in any order you like: {words}.",
        "{words}\n\nCould you turn those into a sentence?",
        "Give me a line of prose in which {words} all appear.",
        "Required vocabulary: {words}. Reply with just one sentence.",
    )

    def describe(self) -> str:
        noun = "word" if len(self.words) == 1 else "words"
        return f"it must contain the {noun} {quoted(self.words)}{self.how_matched}"

    def prompt(self) -> str:
        return f"Generate a sentence with keywords: {quoted(self.words)}{self.how_matched}."

    def check(self, text: Text) -> Verdict:
        found = self.find_words(text, self.words)
        missing = [word for word, spans in found.items() if not spans]
        share = (len(found) - len(missing)) / len(found)
        return Verdict(
            not missing,
            share,
            missing_reason(missing) if missing else "every keyword is present",
            {"coverage": share, "missing": missing},
            raw_spans(text, [spans[0] for spans in found.values() if spans]),
            cause="missing_word",
        )
