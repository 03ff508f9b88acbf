"""Two words must stand in a given Universal Dependencies relation."""

from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from ctg_tasks.constraints.base import WordRule
from ctg_tasks.constraints.verdicts import raw_spans
from ctg_tasks.core.errors import suggest
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.response import Text
from ctg_tasks.parsing.tree import Tree, find_mentions
from ctg_tasks.parsing.ud.labels import LABEL_NAMES
from ctg_tasks.text.characters import fold
from ctg_tasks.text.words import has_word

# Hints for users who give spaCy's labels. The nearest spelling would mislead: "pobj" is not "obj".
_FROM_CLEARNLP = {"dobj": "obj", "pobj": "obl", "prep": "case", "poss": "nmod:poss"}
_LABEL_BY_NAME = {name: label for label, name in LABEL_NAMES.items()}


def _validate_word_or_mark(keyword: str) -> str:
    if not fold(keyword).strip():
        raise ValueError("needs a word or a punctuation mark")
    return keyword.strip()


def _validate_label(label: str) -> str:
    if label in LABEL_NAMES:
        return label
    if label.lower() == "root":
        raise ValueError('"root" has no head word, so it cannot join two keywords')
    meant = _FROM_CLEARNLP.get(label) or _LABEL_BY_NAME.get(label) or label[:80]
    hint = suggest(meant, LABEL_NAMES) or 'Examples: "nsubj", "obj", "amod", "acl:relcl".'
    raise ValueError(f"{label[:80]!r} is not a Universal Dependencies v2 label. {hint}")


WordOrMark = Annotated[str, Field(max_length=1000), AfterValidator(_validate_word_or_mark)]


class _Arc(NamedTuple):
    governor: range
    label: str
    dependent: range


class Relation(WordRule):
    """An arc labelled `relation` runs from an occurrence of `head` to one of `tail`.

    The score is the mean of `wc` (the share of the two words that occur), `uc` (any arc joins
    them) and `lc` (the right arc does).
    """

    kind = "relation"
    failure_causes = {
        "no_link": "the two words are not linked",
        "wrong_link": "the two words are linked in another way",
    }

    head: WordOrMark
    relation: Annotated[str, AfterValidator(_validate_label)]
    tail: WordOrMark

    @property
    def one_sentence(self) -> bool:
        return True

    @property
    def needs_parser(self) -> bool:
        return True

    def reading_request(self, prompt: str | None) -> Request:
        """Name the relation too, so that "Dogs bark." counts as an answer and no keyword list."""
        words = tuple(filter(has_word, (self.head, self.tail)))
        return Request(prompt or "", words, one_sentence=True, relation=LABEL_NAMES[self.relation])

    def describe(self) -> str:
        name = LABEL_NAMES[self.relation]
        return f'the dependency relation between {self._pair}{self.how_matched} must be "{name}"'

    def prompt(self) -> str:
        name = LABEL_NAMES[self.relation]
        return f'{self.control_prompt()} The dependency relation between {self._pair} is "{name}".'

    def control_prompt(self) -> str:
        """The prompt without the relation, which shows how often it arises by chance."""
        return f"Generate a sentence with keywords: {self._pair}{self.how_matched}."

    def check(self, text: Text) -> Verdict:
        tree = text.tree if text.answer else Tree()
        heads, tails = (self._mentions(word, text, tree) for word in (self.head, self.tail))
        forward, backward = _arcs(tree, heads, tails), _arcs(tree, tails, heads)
        correct = [arc for arc in forward if arc.label == self.relation]
        arc = next(iter(correct or forward or backward), None)
        mentions = [arc.governor, arc.dependent] if arc else _separate_mentions(heads, tails)
        if arc:
            reason, cause = self._describe_arc(arc, is_forward=bool(forward)), "wrong_link"
        elif heads and tails:
            reason, cause = f"{self._pair} both occur, but neither depends on the other", "no_link"
            if len(mentions) < 2:
                reason = f"{self._pair} need a word each, but share one"
        else:
            reason, cause = f"{self._pair} are both missing", "missing_word"
            if mentions:
                reason = f'"{self.tail if heads else self.head}" is missing'
        if not correct and tree.labels and self.relation not in tree.labels:
            reason += f"; this parser never gives {self.relation}"
        spans = [(tree.tokens[run[0]].start, tree.tokens[run[-1]].end) for run in mentions]
        measured = {"wc": len(mentions) / 2, "uc": arc is not None, "lc": bool(correct)}
        score = sum(measured.values()) / 3
        return Verdict(bool(correct), score, reason, measured, raw_spans(text, spans), cause=cause)

    def _mentions(self, word: str, text: Text, tree: Tree) -> list[range]:
        mentions = find_mentions(word, tree)
        if self.match is None:
            return mentions
        starts = {start for start, _ in text.find(word, self.match)}
        return [run for run in mentions if tree.tokens[run[0]].start in starts]

    @property
    def _pair(self) -> str:
        return f'"{self.head}" and "{self.tail}"'

    def _describe_arc(self, arc: _Arc, is_forward: bool) -> str:
        mislabelled = "" if arc.label == self.relation else f", not {self.relation}"
        if is_forward:
            return f'"{self.tail}" depends on "{self.head}" as {arc.label}{mislabelled}'
        faults = f"{mislabelled}, and" if mislabelled else ","
        return f'"{self.head}" depends on "{self.tail}" as {arc.label}{faults} the wrong way round'


def _arcs(tree: Tree, governors: list[range], dependents: list[range]) -> list[_Arc]:
    """List the arcs from a mention of one keyword to a mention of the other (token ranges)."""
    governor_at = {index: mention for mention in governors for index in mention}
    arcs = []
    for dependent in dependents:
        tokens = [tree.tokens[index] for index in dependent]
        # The arc of the hyphen in "e-mail" does not count as the keyword's.
        for token in [token for token in tokens if token.label != "punct"] or tokens:
            governor = None if token.head is None else governor_at.get(token.head)
            if governor and set(governor).isdisjoint(dependent):
                arcs.append(_Arc(governor, token.label, dependent))
    return arcs


def _separate_mentions(heads: list[range], tails: list[range]) -> list[range]:
    """Pick a mention of each keyword such that they share no token, or else at most one mention."""
    if heads and tails:
        for head, tail in ((heads[0], tails[0]), (heads[0], tails[-1]), (heads[-1], tails[0])):
            if set(head).isdisjoint(tail):
                return [head, tail]
    return (heads or tails)[:1]
