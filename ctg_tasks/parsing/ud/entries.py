"""Cutting a signature or a "key: value" record into its entries."""

import re
from itertools import accumulate

from ctg_tasks.parsing.ud.node import Node
from ctg_tasks.parsing.ud.words import CONTACT_KEYS, ENTRY_ENDINGS, ORGANISATION_ENDINGS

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

Entry = list[Node]
Details = dict[Node, int]


def find_details(nodes: list[Node]) -> Details:
    """The tokens of each telephone number, address or price, with a number to tell them apart."""
    pieces = [node.text + " " * node.space_after for node in nodes]
    starts = list(accumulate(map(len, pieces), initial=0))
    return {
        node: found.start()
        for found in _DETAIL.finditer("".join(pieces))
        for node, start in zip(nodes, starts, strict=False)
        if start < found.end() and found.start() < start + len(node.text)
    }


def split_entries(nodes: list[Node], details: Details) -> list[Entry]:
    """The entries in order. The punctuation between them belongs to none."""
    entries: list[Entry] = [[]]
    for node in nodes:
        entry = entries[-1]
        if entry and node.word == "-" and not (entry[-1].space_after or node.space_after):
            entry.append(node)
        elif node.word == "," and node.next and node.next.word.rstrip(".") in _SUFFIXES:
            continue
        elif node not in details and node.word in _SEPARATORS:
            entries.append([])
        elif node not in details and node.is_mark:
            continue
        elif entry and _starts_entry(node, entry, details, is_first=len(entries) == 1):
            entries.append([node])
        else:
            entry.append(node)
    return [entry for entry in entries if entry]


def is_name(entry: Entry) -> bool:
    return len(entry) <= 4 and all(word.text[0].isupper() and word.pos != "DET" for word in entry)


def _starts_entry(node: Node, entry: Entry, details: Details, *, is_first: bool) -> bool:
    last = entry[-1]
    if node in details or last in details:
        return details.get(node) != details.get(last)
    if node.word in _JOINERS or last.word in _JOINERS:
        return False
    if node.word in CONTACT_KEYS:
        return last.pos != "ADJ" and last.word not in ("direct", "cell", "home", "work")
    word = node.word.rstrip(".")
    if is_first and is_name(entry):
        # A signature opens with a first and a last name, initials aside.
        names = [name for name in entry if len(name.text) > 1 and name.text[-1] != "."]
        return len(names) >= 2 and word not in ORGANISATION_ENDINGS and word not in _SUFFIXES
    if last.word.rstrip(".") in ENTRY_ENDINGS:
        return word not in ENTRY_ENDINGS
    # A house number, unless it is a room: "EB 3889".
    before_name = node.next is not None and node.next.text.istitle()
    return word.isdigit() and before_name and not last.text.isupper()
