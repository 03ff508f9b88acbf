"""Signatures and "key: value" records, which the parser reads as one long noun phrase.

UD hangs each entry from the first as `list`, and a value from its key as `appos`.
"""

from ctg_tasks.parsing.ud.entries import Details, Entry, find_details, is_name, split_entries
from ctg_tasks.parsing.ud.node import Node, top_of
from ctg_tasks.parsing.ud.words import CONTACT_KEYS
from ctg_tasks.text import lexicon


def read_records(nodes: list[Node]) -> None:
    if any(map(_is_main_verb, nodes)):
        return
    details = find_details(nodes)
    if not details and sum(node.word == ":" for node in nodes) < 2:
        return
    entries = split_entries(nodes, details)
    if len(entries) < 2:
        return
    heads = [_head(entry, details) for entry in entries]
    for entry, head in zip(entries, heads, strict=True):
        _isolate(entry, head, is_detail=head in details)
    if is_name(entries[0]) and not _is_key(entries[0]):
        for word in entries[0]:
            word.entity, word.pos = "PERSON", "PROPN"
    first_value = heads[1] if _is_key(entries[0]) else heads[0]
    for at, entry in enumerate(entries[1:], 1):
        if _describes(entry, entries[at - 1], details):
            heads[at].attach(heads[at - 1], "appos")
        else:
            heads[at].attach(heads[0] if _is_key(entry) else first_value, "list")
    for mark in sorted(set(nodes).difference(*entries)):
        mark.attach(heads[0], "punct")


def _is_main_verb(node: Node) -> bool:
    """The dictionary must agree: short of a verb, the tagger makes one of a name or address."""
    is_known = node.pos == "AUX" or "VERB" in lexicon.lemmas(node.word)
    return node.is_verb and node.is_finite and node.text.islower() and is_known


def _head(entry: Entry, details: Details) -> Node:
    if entry[0] in details:
        return entry[0] if entry[0].tag == "$" else entry[-1]
    return top_of([word for word in entry if word.pos != "NUM"] or entry)


def _isolate(entry: Entry, head: Node, *, is_detail: bool) -> None:
    """Cut the arcs that lead out of an entry, and gather its loose words under its head."""
    head.attach(None, "ROOT")
    for node in entry:
        if node is head or (node.head in entry and not is_detail):
            continue
        if node.label in ("punct", "amod", "det", "prep") and (node.is_mark or not is_detail):
            node.attach(head)
        else:
            node.attach(head, "nummod" if node.pos == "NUM" else "compound")


def _is_key(entry: Entry) -> bool:
    after = entry[-1].next
    return entry[-1].word in CONTACT_KEYS or (after is not None and after.word.startswith(":"))


def _describes(entry: Entry, before: Entry, details: Details) -> bool:
    """A key's value, a note in brackets after a number, or the state after a town."""
    first = entry[0]
    mark = first.previous.word if first.previous else ""
    if mark == "(" and before[0] in details and first not in details:
        return True
    if _is_key(entry):
        return False
    is_note = before[-1].next is not None and before[-1].next.word == ")"
    is_state = mark == "," and len(first.text) == 2 and first.text.isupper()
    return is_state or (_is_key(before) and not is_note)
