"""The steps of the rewrite, in order.

ClearNLP makes heads of prepositions, copulas and each conjunct of a chain, where UD makes heads
of content words. The steps move arcs while the labels are still ClearNLP's, apart from new ones
such as `cop`, and `relabel` translates the rest. On the way, `oblique` and `oblique_clause` mark
a prepositional phrase or clause whose label depends on where it ends up.
"""

from typing import TYPE_CHECKING

from ctg_tasks.parsing.ud import (
    adpositions,
    appositions,
    clauses,
    coordination,
    copulas,
    fixed,
    fragments,
    infinitives,
    interjections,
    names,
    numbers,
    parataxis,
    passives,
    punctuation,
    records,
    relabel,
    repairs,
)
from ctg_tasks.parsing.ud.node import Node, Step

if TYPE_CHECKING:
    from spacy.tokens import Doc

STEPS: tuple[Step, ...] = (
    # The parser's own mistakes
    repairs.demote_marks,
    interjections.label_interjections,
    records.read_records,
    repairs.restore_main_verbs,
    passives.restore_passives,
    passives.restore_linking_verbs,
    interjections.demote_interjections,
    repairs.lift_from_auxiliaries,
    passives.match_subjects_to_voice,
    # Inside noun phrases
    numbers.return_quantifier_articles,
    fixed.join_fixed_expressions,
    numbers.rehead_currency,
    numbers.rehead_dates,
    numbers.rehead_ranges,
    numbers.label_list_numbers,
    names.flatten_names,
    appositions.rehead_close_appositions,
    repairs.sort_noun_modifiers,
    coordination.read_slashes,
    # Subordinate clauses, while verbs still head them all
    clauses.head_free_relatives,
    clauses.raise_objects,
    clauses.label_extraposed_subjects,
    infinitives.attach_infinitives_to_nouns,
    infinitives.label_infinitives,
    clauses.lower_adverbial_clauses,
    # Function words go under content words
    adpositions.demote_adpositions,
    copulas.demote_copulas,
    # Phrases and clauses side by side
    parataxis.reverse_run_ons,
    fragments.join_fragments,
    fragments.rehead_labels,
    appositions.attach_descriptions,
    coordination.move_conjunctions,
    coordination.match_conjuncts,
    appositions.label_places,
    appositions.label_enumerations,
    coordination.flatten_conjuncts,
    parataxis.label_loose_clauses,
    parataxis.label_unjoined_conjuncts,
    parataxis.label_asides,
    interjections.label_interjections,
    interjections.attach_interjections,
    # From here on, the labels are UD's
    relabel.relabel,
    punctuation.attach_punctuation,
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
