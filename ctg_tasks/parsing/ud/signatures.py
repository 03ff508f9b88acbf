"""E-mail signatures and "key: value" records, which the parser reads as one long noun phrase.

UD hangs each entry from the first as `list`, and a value from its key as `appos`. A detail is a
telephone number, an address or a price.
"""

import re
from itertools import accumulate

from ctg_tasks.parsing.ud.node import Node, ancestry
from ctg_tasks.parsing.ud.word_classes import CONTACT_KEYS, ENTRY_ENDINGS, ORGANISATION_ENDINGS
from ctg_tasks.text import lexicon

Entry = list[Node]  # the tokens of one name, job title, key or value
Details = dict[Node, int]  # each token of a telephone number or the like, and where that starts

_DETAIL = re.compile(
    r"""(?<![\w.+-])(?:
        (?:\+?1[-. ])? (?:\(\ ?\d{3}\ ?\)\ ?|\d{3}[-./ ])? \d{3}[-.]\d{4}\b  # telephone
        | (?:\+\d{1,3}|\(\d{2,4}\)|\d{3,4}) (?:\ \d{2,4}){2,3}\b  # telephone, spaced
        | x-?\d[\d-]{2,}                        # extension
        | [\w.+-]+@[\w.-]+\w                    # email
        | (?:https?://|www\.)[^\s>]+            # web address
        | [a-z]{2,}(?:\.[a-z][\w-]+){2,}        # host or newsgroup
        | \d{5}(?:-\d{4})?\b                    # postal code
        | \$\ ?\d[\d,.]*$                       # a price at the end
    )""",
    re.VERBOSE,
)
_SEPARATORS = frozenset(",;:<>()|/") | {"-", "--", "–", "—"}
_SUFFIXES = ("inc", "llc", "llp", "ltd", "jr")
_JOINERS = ("of", "and", "&", "-")


def read_signatures(nodes: list[Node]) -> None:
    """Rebuild the tree of a passage that has no verb, but contact details or several colons."""
    if any(map(_is_main_verb, nodes)):
        return
    details = _find_details(nodes)
    if not details and sum(node.word == ":" for node in nodes) < 2:
        return
    entries = _split_entries(nodes, details)
    if len(entries) < 2:
        return
    heads = [_head(entry, details) for entry in entries]
    for entry, head in zip(entries, heads, strict=True):
        _isolate(entry, head, is_detail=head in details)
    if _is_name(entries[0]) and not _is_key(entries[0]):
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
    """Whether a word is a finite verb by the dictionary too: the tagger may so tag a name."""
    is_known = node.pos == "AUX" or "VERB" in lexicon.lemmas(node.word)
    return node.is_verb and node.is_finite and node.text.islower() and is_known


def _head(entry: Entry, details: Details) -> Node:
    """Choose an entry's head: a detail's "$" or last token, or else the word nearest the root."""
    if entry[0] in details:
        return entry[0] if entry[0].tag == "$" else entry[-1]
    words = [word for word in entry if word.pos != "NUM"] or entry
    return min(reversed(words), key=lambda word: (word.is_punct, len(ancestry(word))))


def _isolate(entry: Entry, head: Node, *, is_detail: bool) -> None:
    """Cut the arcs that lead out of an entry, and gather its loose words under its head."""
    head.attach(None, "ROOT")
    for node in entry:
        if node is head or (node.head in entry and not is_detail):
            continue
        if node.is_punct or (node.label in ("amod", "det", "prep") and not is_detail):
            node.attach(head)
        else:
            node.attach(head, "nummod" if node.pos == "NUM" else "compound")


def _is_key(entry: Entry) -> bool:
    """Whether an entry names the value after it: it ends in a word such as "fax", or a colon."""
    after = entry[-1].next
    return entry[-1].word in CONTACT_KEYS or (after is not None and after.word.startswith(":"))


def _describes(entry: Entry, before: Entry, details: Details) -> bool:
    """Whether an entry is a key's value, a bracketed note on a number, or a town's state."""
    first = entry[0]
    mark = first.previous.word if first.previous else ""
    if mark == "(" and before[0] in details:
        return True
    if _is_key(entry):
        return False
    is_note = before[-1].next is not None and before[-1].next.word == ")"
    is_state = mark == "," and len(first.text) == 2 and first.text.isupper()
    return is_state or (_is_key(before) and not is_note)


def _find_details(nodes: list[Node]) -> Details:
    pieces = [f"{node.text} " if node.space_after else node.text for node in nodes]
    starts = list(accumulate(map(len, pieces), initial=0))
    return {
        node: found.start()
        for found in _DETAIL.finditer("".join(pieces))
        for node, start in zip(nodes, starts, strict=False)
        if start < found.end() and found.start() < start + len(node.text)
    }


def _split_entries(nodes: list[Node], details: Details) -> list[Entry]:
    """Split a passage into its entries. The punctuation between them belongs to none."""
    entries: list[Entry] = [[]]
    for node in nodes:
        entry = entries[-1]
        if entry and node.word == "-" and not (entry[-1].space_after or node.space_after):
            entry.append(node)
        elif node.word == "," and node.next and node.next.word.rstrip(".") in _SUFFIXES:
            continue
        elif node not in details and node.word in _SEPARATORS:
            entries.append([])
        elif node not in details and node.is_punct:
            continue
        elif entry and _starts_entry(node, entry, details, is_first=len(entries) == 1):
            entries.append([node])
        else:
            entry.append(node)
    return [entry for entry in entries if entry]


def _is_name(entry: Entry) -> bool:
    return len(entry) <= 4 and all(word.text[0].isupper() and word.pos != "DET" for word in entry)


def _starts_entry(node: Node, entry: Entry, details: Details, *, is_first: bool) -> bool:
    """Whether a token starts a new entry, though no punctuation parts it from the current one."""
    last = entry[-1]
    if node in details or last in details:
        return details.get(node) != details.get(last)
    if node.word in _JOINERS or last.word in _JOINERS:
        return False
    if node.word in CONTACT_KEYS:
        return last.pos != "ADJ" and last.word not in ("direct", "cell", "home", "work")
    word = node.word.rstrip(".")
    if is_first and _is_name(entry):
        # A signature opens with a first and a last name, initials aside.
        names = [name for name in entry if len(name.text) > 1 and name.text[-1] != "."]
        return len(names) >= 2 and word not in ORGANISATION_ENDINGS and word not in _SUFFIXES
    if last.word.rstrip(".") in ENTRY_ENDINGS:
        return word not in ENTRY_ENDINGS
    # A house number, unless it is a room: "EB 3889".
    before_name = node.next is not None and node.next.text.istitle()
    return word.isdigit() and before_name and not last.text.isupper()
