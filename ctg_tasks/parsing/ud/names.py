"""Personal names, which UD gives no inner structure: the first word heads the rest."""

from ctg_tasks.parsing.ud.node import Node, unite
from ctg_tasks.parsing.ud.words import ORGANISATION_ENDINGS, TITLES
from ctg_tasks.text import lexicon


def flatten_names(nodes: list[Node]) -> None:
    run: list[Node] = []
    for node in [*nodes, None]:
        if node is not None and run and _continues(run, node):
            run.append(node)
            continue
        if len(name := _personal_name(run)) > 1:
            unite(name, name[0], "flat")
        run = [node] if node is not None and _is_proper(node) else []


def _is_proper(node: Node) -> bool:
    return node.pos == "PROPN" or (node.entity == "PERSON" and node.text.istitle())


def _continues(run: list[Node], node: Node) -> bool:
    last = run[-1]
    if node.word == "-":
        return not (last.space_after or node.space_after) and _is_proper(node.next or node)
    if not _is_proper(node) or node.label == "list":
        return False
    if last.word == "-":
        return True
    return last.label in ("compound", "premod") or last.entity == node.entity == "PERSON"


def _personal_name(run: list[Node]) -> list[Node]:
    """The part of a run of proper nouns that names a person, with the title before it."""
    if len(run) < 2:
        return []
    named = [at for at, node in enumerate(run) if node.entity == "PERSON"]
    titled = [at for at, node in enumerate(run[:-1]) if node.word.rstrip(".") in TITLES]
    if run[-1].word.rstrip(".") in ORGANISATION_ENDINGS:
        return []
    if named:
        start = named[0]
        if start and (start - 1 in titled or _is_unlisted(run[start - 1]) or start == 1):
            start -= 1
        return run[start : named[-1] + 1]
    if titled and _is_unlisted(run[-1]):
        return run[titled[-1] :]
    if all(map(_is_unlisted, run)) and not any(n.entity in ("LOC", "DATE") for n in run):
        return run
    return []


def _is_unlisted(node: Node) -> bool:
    """Capitalised, and no common word of the dictionary."""
    return node.word == "-" or (node.text.istitle() and not lexicon.lemmas(node.word))
