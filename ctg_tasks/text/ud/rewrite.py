"""The steps of the rewrite, in order.

ClearNLP makes heads of prepositions, copulas and each conjunct of a chain, where UD makes heads
of content words. The steps move arcs while the labels are still ClearNLP's, apart from new ones
such as `cop`, and `relabel` translates the rest.
"""

from typing import TYPE_CHECKING

from ctg_tasks.text.ud.adpositions import demote_adpositions
from ctg_tasks.text.ud.clauses import raise_objects, reverse_run_ons
from ctg_tasks.text.ud.coordination import flatten_coordination
from ctg_tasks.text.ud.copulas import demote_copulas
from ctg_tasks.text.ud.fixed import join_fixed_expressions
from ctg_tasks.text.ud.juxtaposition import label_juxtaposed
from ctg_tasks.text.ud.names import flatten_names
from ctg_tasks.text.ud.node import Node
from ctg_tasks.text.ud.numbers import rehead_numbers
from ctg_tasks.text.ud.punctuation import attach_punctuation
from ctg_tasks.text.ud.relabel import relabel
from ctg_tasks.text.ud.repairs import repair

if TYPE_CHECKING:
    from spacy.tokens import Doc

STEPS = (
    repair,
    join_fixed_expressions,
    rehead_numbers,
    flatten_names,
    demote_adpositions,
    raise_objects,
    demote_copulas,
    reverse_run_ons,
    flatten_coordination,
    label_juxtaposed,
    relabel,
    attach_punctuation,
)


def rewrite(doc: "Doc") -> list[Node]:
    """One node for each token of a ClearNLP parse, with its head and label in UD."""
    nodes = _nodes(doc)
    for step in STEPS:
        step(nodes)
    return nodes


def _nodes(doc: "Doc") -> list[Node]:
    nodes = [
        Node(
            index=token.i,
            text=token.text,
            word=token.lower_,
            tag=token.tag_,
            pos=token.pos_,
            entity=token.ent_type_,
            # ClearNLP's nmod is a word before a noun, which UD's never is.
            label="premod" if token.dep_ == "nmod" else token.dep_,
            space_after=bool(token.whitespace_),
        )
        for token in doc
    ]
    for node, token in zip(nodes, doc, strict=True):
        if token.head.i != token.i:
            node.attach(nodes[token.head.i])
        if token.i:
            node.previous = nodes[token.i - 1]
            node.previous.next = node
    return nodes
