"""One sentence for each construction on which ClearNLP and UD differ."""

import pytest

from ctg_tasks.parsing.parse import parse_many

# Each arc is "head label dependent".
CASES = {
    "The cat slept on the rug.": "slept obl rug; rug case on; slept punct .",
    "The lid of the jar fell off.": "lid nmod jar; jar case of; fell compound:prt off",
    "He ran out of the house.": "ran obl house; house case out; house case of",
    "We left because of the noise.": "left obl noise; noise case because; because fixed of",
    "She left without paying.": "left advcl paying; paying mark without",
    "The soup is not hot.": "hot cop is; hot nsubj soup; hot advmod not",
    "The keys are in the drawer.": "drawer cop are; drawer nsubj keys; drawer case in",
    "There is a fly in my soup.": "is expl There; is nsubj fly",
    "Here is your ticket.": "Here cop is; Here nsubj ticket",
    "It is important to rest.": "important cop is; important expl It; important csubj rest",
    "It was broken by the cat.": "broken aux:pass was; broken nsubj:pass It; broken obl cat",
    "We bought figs, pears and plums.": "figs conj pears; figs conj plums; plums cc and",
    "We want him to stay.": "want obj him; want xcomp stay; stay mark to",
    "She sold her car to pay the rent.": "sold advcl pay",
    "He had a chance to win.": "chance acl win",
    "She got what she wanted.": "got obj what; what acl:relcl wanted",
    "I smiled when he arrived.": "smiled advcl arrived; arrived mark when",
    "The sun set; the stars appeared.": "set parataxis appeared",
    '"It is late," she said.': "said ccomp late",
    "Mary Ann Evans wrote novels.": "Mary flat Ann; Mary flat Evans; wrote nsubj Mary",
    "The ticket costs $40.": "costs obj $; $ nummod 40",
    "They married on June 5, 1990.": "married obl June; June nummod 5; June nummod 1990",
    "We met last week.": "met obl:tmod week",
    "She gave him a book.": "gave iobj him; gave obj book",
    "I liked the film :)": "liked discourse :)",
    "He called his boss (a lawyer) twice.": "boss appos lawyer; lawyer punct (; lawyer punct )",
    "Nora Quinn Phone: 555-0142 Fax: 555-0143": "Nora list Phone; Nora list Fax; Fax appos 0143",
    "The dog barked at the mailman.": "barked nsubj dog; barked obl mailman",
    "I think its a trap.": "trap cop s; trap nsubj it",
}


@pytest.mark.parametrize(("sentence", "expected"), CASES.items())
def test_the_arcs_are_those_of_ud(parser, sentence, expected):
    [tree] = parse_many([sentence], parser)
    arcs = {f"{head.text} {label} {tail.text}" for head, label, tail in tree.arcs()}
    assert set(expected.split("; ")) <= arcs


@pytest.mark.parametrize("text", ["The sun set. The stars appeared.", "Great food\nFair prices"])
def test_no_arc_joins_two_sentences(parser, text):
    [tree] = parse_many([text], parser)
    assert [token.label for token in tree.tokens].count("root") == 2
