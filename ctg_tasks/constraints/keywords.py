"""Constraints on which words are used."""

from ctg_tasks.constraints.base import Constraint, KeywordList
from ctg_tasks.constraints.evidence import raw_spans
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed_words, quoted
from ctg_tasks.extraction import Text
from ctg_tasks.extraction.reading import answer_with_talk


def distinct(words: tuple[str, ...]) -> list[str]:
    return list({word.casefold(): word for word in words}.values())


def absent(words: list[str]) -> str:
    return f"{listed_words(words)} {'is' if len(words) == 1 else 'are'} missing"


class SentenceWithWords(Constraint):
    """One sentence that uses a list of words."""

    words: KeywordList

    @property
    def one_sentence(self) -> bool:
        return True

    @property
    def keywords(self) -> tuple[str, ...]:
        return self.words


class Keywords(SentenceWithWords):
    """Every word occurs, in some inflection."""

    kind = "keywords"

    def describe(self) -> str:
        noun = "word" if len(self.words) == 1 else "words"
        return f"it must contain the {noun} {quoted(self.words)}"

    def prompt(self) -> str:
        return f"Generate a sentence with keywords: {quoted(self.words)}."

    def check(self, text: Text) -> Verdict:
        found = {word: text.find(word) for word in distinct(self.words)}
        missing = [word for word, places in found.items() if not places]
        share = (len(found) - len(missing)) / len(found)
        return Verdict(
            not missing,
            share,
            absent(missing) if missing else "every keyword is present",
            {"coverage": share, "missing": missing},
            raw_spans(text, [places[0] for places in found.values() if places]),
        )


class ForbiddenWords(Constraint):
    """None of the words occurs, in any inflection."""

    kind = "forbidden_words"
    words: KeywordList

    def describe(self) -> str:
        which = "the word" if len(self.words) == 1 else "any of the words"
        return f"it must not contain {which} {quoted(self.words)}"

    def check(self, text: Text) -> Verdict:
        found = {word: text.find(word) for word in distinct(self.words)}
        used = [word for word, places in found.items() if places]
        return Verdict(
            not used,
            (len(found) - len(used)) / len(found),
            f"the answer uses {listed_words(used)}" if used else "no forbidden word is used",
            {"used": used},
            raw_spans(text, (place for word in used for place in found[word])),
        )

    def check_strictly(self, text: Text) -> Verdict:
        return self.check(answer_with_talk(text))
