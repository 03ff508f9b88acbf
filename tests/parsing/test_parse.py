import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctg_tasks.parsing import parse
from ctg_tasks.parsing.parse import MAX_PARSED_TOKENS, parse_many
from ctg_tasks.parsing.passages import MAX_PASSAGE_CHARACTERS, MAX_RUN, passages
from ctg_tasks.tasks.shipped.relations import builtin_triplets

PIECES = [
    *"the cat is was and or but of to in at all what it there said so Tom Smith Phone".split(),  # noqa: SIM905
    *'such as well up March 5 pm $ 555-0142 a@b.org :) oh its , . : ; - / ( ) " ...'.split(),  # noqa: SIM905
    "\n",
]
TEXTS = st.one_of(
    st.text(st.characters(), max_size=60),
    st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join),
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
)


def assert_well_formed(text, tree):
    assert "".join(token.text for token in tree.tokens) == "".join(text.split())
    for token in tree.tokens:
        assert text[token.start : token.end] == token.text
        assert token.label == "root" if token.head is None else token.label in tree.labels
        for _ in tree.tokens:
            token = token if token.head is None else tree.tokens[token.head]
        assert token.head is None, "a cycle"


@settings(max_examples=25, deadline=None)
@given(st.lists(TEXTS, min_size=10, max_size=20))
def test_any_text_gives_trees_that_cover_it(parser, texts):
    for text, tree in zip(texts, parse_many(texts, parser), strict=True):
        assert_well_formed(text, tree)


@pytest.mark.parametrize(
    "text", ["", " \n ", "a\ud800b \0 c", "“Hi,”  she\tsaid…", "x" * 500 + "!"]
)
def test_odd_text(parser, text):
    assert_well_formed(text, parse_many([text], parser)[0])


def test_a_tree_does_not_depend_on_its_batch(parser):
    sentences = [triplet.sentence for triplet in builtin_triplets()]
    together = parse_many(sentences, parser)
    assert parse_many(sentences[::-1], parser)[::-1] == together
    assert [parse_many([sentence], parser)[0] for sentence in sentences[::7]] == together[::7]


def test_each_distinct_answer_is_parsed_once_and_quietly(parser, monkeypatch, capsys):
    seen, annotate = [], parse._annotate
    monkeypatch.setattr(parse, "_annotate", lambda t, p: seen.extend(t) or annotate(t, p))
    trees = parse_many(["Dogs bark.", "Cats purr.", "Dogs bark."] * 1000, parser)
    assert seen == ["Dogs bark.", "Cats purr."]
    assert [tree.tokens[0].text for tree in trees[:3]] == ["Dogs", "Cats", "Dogs"]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("unit", ["(", '"', ".", "a", "cat ", "()", "a.", "a'"])
def test_a_flood_reaches_spacy_in_short_pieces_and_spares_the_sentence(parser, unit):
    text = "Dogs chase cats. " + unit * (50_000 // len(unit))
    for passage in passages(text):
        assert len(passage.text) < 2 * MAX_PASSAGE_CHARACTERS
        assert max(map(len, passage.text.split())) <= MAX_RUN
    [tree] = parse_many([text], parser)
    assert [token.text for token in tree.tokens[:3]] == ["Dogs", "chase", "cats"]
    assert tree.tokens[-1].end == len(text.rstrip())


def test_tokens_beyond_the_limit_are_kept_without_arcs(parser, monkeypatch):
    monkeypatch.setattr(parse, "MAX_PARSED_TOKENS", 5)
    long, short = parse_many(["She likes tea.\nHe drinks milk.", "He drinks milk."], parser)
    assert {head.text for head, _, _ in long.arcs()} == {"likes"}
    assert long.tokens[-2].text == "milk"
    assert {head.text for head, _, _ in short.arcs()} == {"drinks"}


def test_the_limit_leaves_room_for_the_longest_prose():
    prose = " ".join(triplet.sentence for triplet in builtin_triplets()) * 10
    assert len(prose) > 50_000
    assert len(parse._ROUGH_TOKEN.findall(prose[:50_000])) < MAX_PARSED_TOKENS


def test_importing_loads_no_spacy():
    code = "import sys, ctg_tasks.parsing.pipelines, ctg_tasks.parsing.parse; "
    subprocess.run([sys.executable, "-c", code + "assert 'spacy' not in sys.modules"], check=True)
