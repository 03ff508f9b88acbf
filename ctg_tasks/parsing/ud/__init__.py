"""The rewrite of spaCy's ClearNLP trees into Universal Dependencies (UD), step by step.

ClearNLP makes heads of prepositions, copulas and each conjunct of a chain, where UD makes heads
of content words. The steps move arcs while the labels are still ClearNLP's, apart from new ones
such as `cop`, and `relabel` translates the rest. On the way, `oblique` and `oblique_clause` mark
a prepositional phrase or clause whose label depends on where it ends up.

Where treebanks disagree, it follows EWT 2.10: a subordinating "when" is `mark`, and a comma belongs
to the word above the phrases that it separates, unless a conjunct follows.
"""

from typing import TYPE_CHECKING

from ctg_tasks.parsing.ud import (
    clauses,
    function_words,
    labels,
    noun_phrases,
    repairs,
    side_by_side,
    signatures,
)
from ctg_tasks.parsing.ud.node import Node, Step

if TYPE_CHECKING:
    from spacy.tokens import Doc

STEPS: tuple[Step, ...] = (
    # The parser's own mistakes
    repairs.demote_punctuation,
    repairs.label_interjections,
    signatures.read_signatures,
    repairs.restore_main_verbs,
    repairs.restore_passives,
    repairs.restore_linking_verbs,
    repairs.demote_interjections,
    repairs.lift_from_auxiliaries,
    repairs.match_subjects_to_voice,
    # Inside noun phrases
    noun_phrases.move_articles_to_nouns,
    function_words.join_fixed_expressions,
    noun_phrases.rehead_currency,
    noun_phrases.rehead_dates,
    noun_phrases.rehead_ranges,
    noun_phrases.label_list_numbers,
    noun_phrases.flatten_names,
    noun_phrases.rehead_close_appositions,
    repairs.relabel_noun_modifiers,
    side_by_side.read_slashes,
    # Subordinate clauses, while verbs still head them all
    clauses.head_free_relatives,
    clauses.raise_objects,
    clauses.label_extraposed_subjects,
    clauses.attach_infinitives_to_nouns,
    clauses.label_infinitives,
    clauses.lower_adverbial_clauses,
    # Function words go under content words
    function_words.demote_adpositions,
    function_words.demote_copulas,
    # Phrases and clauses side by side
    side_by_side.reverse_run_ons,
    side_by_side.join_fragments,
    side_by_side.rehead_headings,
    noun_phrases.attach_descriptions,
    side_by_side.move_conjunctions,
    side_by_side.match_conjuncts,
    noun_phrases.label_places,
    noun_phrases.label_enumerations,
    side_by_side.flatten_conjuncts,
    side_by_side.label_loose_clauses,
    side_by_side.label_unjoined_conjuncts,
    side_by_side.label_asides,
    repairs.label_interjections,
    repairs.attach_interjections,
    # From here on, the labels are UD's
    labels.relabel,
    function_words.attach_punctuation,
)


def rewrite(doc: "Doc") -> list[Node]:
    """Rewrite a ClearNLP parse. Return a node for each token, with its head and label in UD."""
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
