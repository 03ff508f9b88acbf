"""A text without some words."""

from ctg_tasks.constraints.base import Constraint, KeywordList, WordRule
from ctg_tasks.constraints.verdicts import raw_spans
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed_words, quoted
from ctg_tasks.extraction.bans import covered_by_bans
from ctg_tasks.extraction.reading import answer_with_talk
from ctg_tasks.extraction.response import Text


class ForbiddenWords(WordRule):
    kind = "forbidden_words"
    failure_causes = {"forbidden_word": "a forbidden word is used"}
    words: KeywordList

    def describe(self) -> str:
        which = "the word" if len(self.words) == 1 else "any of the words"
        return f"it must not contain {which} {quoted(self.words)}{self.how_matched}"

    def check(self, text: Text) -> Verdict:
        text = covered_by_bans(text)
        found = self.find_words(text, self.words)
        used = [word for word, spans in found.items() if spans]
        return Verdict(
            not used,
            (len(found) - len(used)) / len(found),
            f"the answer uses {listed_words(used)}" if used else "no forbidden word is used",
            {"used": used},
            raw_spans(text, (span for word in used for span in found[word])),
            cause="forbidden_word",
        )

    def check_strictly(self, text: Text) -> Verdict:
        """Also search the remarks that cleanup removed, where a forbidden word could hide."""
        return self.check(answer_with_talk(text))

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(words=(next(outline.words), next(outline.words)))

    def write_into(self, draft: Draft) -> None:
        draft.avoid(self.words)

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self.model_copy(update={"words": tuple(example.unused[:2])})
