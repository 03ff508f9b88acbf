"""Personal names, which UD gives no inner structure: the first word heads the rest."""

from ctg_tasks.text.ud.node import Node
from ctg_tasks.text.ud.words import TITLES


def flatten_names(nodes: list[Node]) -> None:
    for last in nodes:
        if last.pos != "PROPN" or (
            last.label == "compound" and last.head.pos == "PROPN" if last.head else False
        ):
            continue
        words = _name_ending_in(last)
        if len(words) > 1 and _is_personal(words):
            first = words[0]
            first.replace(last, "flat")
            for word in words[1:]:
                word.attach(first, "flat")


def _name_ending_in(last: Node) -> list[Node]:
    words = [last]
    while (word := words[0].previous) and word.label == "compound" and word.head in words:
        if word.pos != "PROPN":
            break
        words.insert(0, word)
    return words


def _is_personal(words: list[Node]) -> bool:
    return words[-1].entity == "PERSON" or words[0].word.rstrip(".") in TITLES
