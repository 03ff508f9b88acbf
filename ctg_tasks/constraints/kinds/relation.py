"""Two words must stand in a given Universal Dependencies relation."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.errors import suggest
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.response import Text
from ctg_tasks.parsing.tree import Tree, find_mentions
from ctg_tasks.parsing.ud.labels import LABEL_NAMES
from ctg_tasks.text.characters import fold
from ctg_tasks.text.words import has_word

# The nearest spelling would mislead here: "pobj" is not "obj".
_FROM_CLEARNLP = {"dobj": "obj", "pobj": "obl", "prep": "case", "poss": "nmod:poss"}
_LABEL_BY_NAME = {name: label for label, name in LABEL_NAMES.items()}


def _not_blank(keyword: str) -> str:
    if not fold(keyword).strip():
        raise ValueError("needs a word or a punctuation mark")
    return keyword.strip()


def _ud_label(label: str) -> str:
    if label in LABEL_NAMES:
        return label
    if label.lower() == "root":
        raise ValueError('"root" has no head word, so it cannot join two keywords')
    meant = _FROM_CLEARNLP.get(label) or _LABEL_BY_NAME.get(label) or label[:80]
    hint = suggest(meant, LABEL_NAMES) or 'Examples: "nsubj", "obj", "amod", "acl:relcl".'
    raise ValueError(f"{label[:80]!r} is not a Universal Dependencies v2 label. {hint}")


WordOrMark = Annotated[str, Field(max_length=1000), AfterValidator(_not_blank)]


class _Arc(NamedTuple):
    governor: range
    label: str
    dependent: range


class Relation(Constraint):
    """An arc labelled `relation` runs from an occurrence of `head` to one of `tail`.

    The score is `(wc + uc + lc) / 3`: the words, then any arc between them, then the right arc.
    """

    kind = "relation"
    failure_causes = {
        "no_link": "the two words are not linked",
        "wrong_link": "the two words are linked in another way",
    }

    head: WordOrMark
    relation: Annotated[str, AfterValidator(_ud_label)]
    tail: WordOrMark

    @property
    def one_sentence(self) -> bool:
        return True

    @property
    def needs_parser(self) -> bool:
        return True

    def reading_request(self, prompt: str | None) -> Request:
        """The two words alone are no echo: "Dogs bark." is a fair answer."""
        words = tuple(filter(has_word, (self.head, self.tail)))
        return Request(prompt or "", words, one_sentence=True, relation=LABEL_NAMES[self.relation])

    def describe(self) -> str:
        name = LABEL_NAMES[self.relation]
        return f'the dependency relation between {self._pair} must be "{name}"'

    def prompt(self) -> str:
        name = LABEL_NAMES[self.relation]
        return f'{self.control_prompt()} The dependency relation between {self._pair} is "{name}".'

    def control_prompt(self) -> str:
        """The prompt without the relation, which shows how often it arises by chance."""
        return f"Generate a sentence with keywords: {self._pair}."

    def check(self, text: Text) -> Verdict:
        tree = text.tree if text.answer else Tree()
        heads, tails = find_mentions(self.head, tree), find_mentions(self.tail, tree)
        forward = list(_arcs(tree, heads, tails))
        right = [arc for arc in forward if arc.label == self.relation]
        arc = next(iter(right or forward or _arcs(tree, tails, heads)), None)
        shown = [arc.governor, arc.dependent] if arc else _one_of_each(heads, tails)
        wc, uc, lc = len(shown) / 2, arc is not None, bool(right)
        if arc is None:
            reason = self._why_no_arc(bool(heads), bool(tails), len(shown))
        elif lc:
            reason = f'"{self.tail}" depends on "{self.head}" as {self.relation}'
        elif forward:
            reason = f'"{self.tail}" depends on "{self.head}" as {arc.label}, not {self.relation}'
        else:
            reason = f'"{self.head}" depends on "{self.tail}" as {arc.label}'
            reason += f", not {self.relation}, and" if arc.label != self.relation else ","
            reason += " the wrong way round"
        if not lc and tree.labels and self.relation not in tree.labels:
            reason += f"; this parser never gives {self.relation}"
        spans = (text.raw_span(tree.tokens[at[0]].start, tree.tokens[at[-1]].end) for at in shown)
        measured = {"wc": wc, "uc": uc, "lc": lc}
        cause = "wrong_link" if uc else "no_link" if heads and tails else "missing_word"
        return Verdict(lc, (wc + uc + lc) / 3, reason, measured, tuple(sorted(spans)), cause=cause)

    @property
    def _pair(self) -> str:
        return f'"{self.head}" and "{self.tail}"'

    def _why_no_arc(self, has_head: bool, has_tail: bool, found: int) -> str:
        if found == 2:
            return f"{self._pair} both occur, but neither depends on the other"
        if has_head and has_tail:
            return f"{self._pair} need a word each, but share one"
        if has_head or has_tail:
            return f'"{self.tail if has_head else self.head}" is missing'
        return f"{self._pair} are both missing"


def _arcs(tree: Tree, governors: list[range], dependents: list[range]) -> Iterator[_Arc]:
    governor_at = {index: mention for mention in governors for index in mention}
    for dependent in dependents:
        tokens = [tree.tokens[index] for index in dependent]
        # The hyphen of "e-mail" does not speak for the keyword.
        for token in [token for token in tokens if token.label != "punct"] or tokens:
            governor = None if token.head is None else governor_at.get(token.head)
            if governor and _apart(governor, dependent):
                yield _Arc(governor, token.label, dependent)


def _one_of_each(heads: list[range], tails: list[range]) -> list[range]:
    """An occurrence of each keyword, as far as there are any. One token cannot be both."""
    if heads and tails:
        for head, tail in ((heads[0], tails[0]), (heads[0], tails[-1]), (heads[-1], tails[0])):
            if _apart(head, tail):
                return [head, tail]
    return (heads or tails)[:1]


def _apart(one: range, other: range) -> bool:
    return one.stop <= other.start or other.stop <= one.start
