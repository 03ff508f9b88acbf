import subprocess
import sys

import pytest

from ctg_tasks.extraction.reading import read
from ctg_tasks.text import lexicon
from ctg_tasks.text.inflections import dictionary_forms, forms
from ctg_tasks.text.lexicon import reader_versions


def pairs(text):
    return [tuple(pair.split(">")) for pair in text.split()]


@pytest.mark.parametrize(
    ("keyword", "form"),
    pairs(
        """go>went be>were happy>happiest person>people will>wills can>canned lab>labs jean>jeans
        tattoo>tattooing stripe>striped groomsman>groomsmen headscarf>headscarves saute>sauteed
        neighbor>neighbours center>centred gray>greyer organize>organising travel>travelled
        colour>colored sle>sleds swinge>swinging singe>singing claws>claw worked>working Cat>cats
        ox>oxen mimic>mimicking bivouac>bivouacked tv>tvs pc>pcs chateau>chateaux sulfur>sulphur
        licorice>liquorice fiberboard>fibreboard flavorful>flavourful paediatrician>pediatricians"""
    ),
)
def test_accepted_forms(keyword, form):
    assert form in forms(keyword)


@pytest.mark.parametrize(
    ("keyword", "other"),
    pairs(
        """the>thing she>shed car>caring bar>bared new>news rug>rugged cloth>clothing game>gamer
        good>better bad>worst much>more will>would may>might could>can run>runner run>runned
        quick>quickly ground>grind saw>see discus>discussed story>storey prize>prise for>four
        hi>his ye>yes ga>gas ha>has filter>philtre groin>groyne"""
    ),
)
def test_other_words(keyword, other):
    assert other not in forms(keyword)


@pytest.mark.parametrize(
    ("keyword", "answer", "found"),
    [
        ("dog", "Dogs, a dog's bone, the dogs' bowls, a hot-dog.", ["Dogs", "dog", "dogs", "dog"]),
        ("dog", "A cat/dog, 2 dogs and a hotdog at dog.com.", ["dog", "dogs"]),
        ("can", "We can't and cannot, but he can.", ["can"]),
        ("cafe", "The CAFÉ’s door.", ["CAFÉ"]),
        ("straße", "An der STRASSE.", ["STRASSE"]),
        ("pick up", "He picked up a pick. Up he went to pick, up top.", ["picked up"]),
        ("ice cream", "An ice-cream's cone.", ["ice-cream"]),
        ("mother-in-law", "Both mothers-in-law came.", ["mothers-in-law"]),
        ("a.m.", "At 6 a.m. I am up.", ["a.m"]),
        ("C++", "Use C or C++ here.", ["C++"]),
        ("3", "It is 3, not 3.5 or 3,000.", ["3"]),
        ("dog's", "A dog and a dog's bone.", ["dog's"]),
        ("a - b", "We wrote a - b, and a-b.", ["a - b", "a-b"]),
        ("ice cream", "He slid on the ice - cream flew.", []),
        ("$ 5", "It is $ 5 or $5, not 5.", ["$ 5", "$5"]),
        ("Node.JS", "Use Node.JS or node.js here.", ["Node.JS", "node.js"]),
        ("Acme™", "We sell Acme™ soap.", ["Acme™"]),
        ("x ≠ y", "So x ≠ y, not x = y.", ["x ≠ y"]),
        ("c.t", "A cat sat.", []),
        ("?", "Why? Because.", []),
    ],
)
def test_find(keyword, answer, found):
    text = read(answer)
    assert [text.answer[start:end] for start, end in text.find(keyword)] == found


def test_spans_lead_back_through_markup_and_normalisation():
    raw = "<think>café</think>\r\n# Title\r\n\r\n1. The ﬁne **cafe\u0301** shut."
    text = read(raw)
    spans = [text.raw_span(*text.find(keyword)[0]) for keyword in ("fine", "café", "shut")]
    assert [raw[start:end] for start, end in spans] == ["ﬁne", "cafe\u0301", "shut"]


def test_dictionary_forms_guess_nothing():
    assert dictionary_forms("Worked", "VERB") == {"work", "works", "worked", "working"}
    assert dictionary_forms("leaves", "NOUN") >= {"leaf", "leaves"}
    assert "left" not in dictionary_forms("leaves", "NOUN")
    assert dictionary_forms("frisbee", "NOUN") == {"frisbee"}
    assert dictionary_forms("could", "VERB") == {"could"}
    assert dictionary_forms("better", "ADJ") == {"better"}


def test_the_tables_agree_with_lemminflect():
    import lemminflect

    lines = lexicon._sorted_lines("infl_lu.csv.gz")
    headwords = {line.split(",")[0] for line in lines[::7]} | {"be"}
    # lemminflect's code replaces these entries, and so loses "cans" and "dared".
    headwords -= {"can", "may", "will", "shall", "must", "ought", "dare"}
    overridden = {line.split(",")[0] for line in lexicon._sorted_lines("infl_overrides.csv")}
    relemmatised = {line.split(",")[0] for line in lexicon._sorted_lines("lemma_overrides.csv")}
    words = [word for word in headwords - overridden if word.islower()]
    assert len(words) > 3000
    for word in words:
        theirs = set().union(*lemminflect.getAllInflections(word).values())
        assert set().union(*lexicon.inflections(word).values()) == theirs, word
        for form in theirs - relemmatised:
            assert lexicon.lemmas(form) == lemminflect.getAllLemmas(form) or not form.islower(), (
                form
            )
    assert reader_versions()["lemminflect"] == lemminflect.__version__


def test_reading_loads_no_heavy_package():
    script = (
        "import sys; from ctg_tasks import read; assert read('Mice ran.').find('mouse');"
        "print(*{'torch', 'spacy', 'lm_eval', 'lemminflect', 'numpy'} & set(sys.modules))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == ""


def test_a_quoted_keyword_is_found_before_a_particle_of_another_script():
    assert read("우리는 'indicator'와 목표를 정한다.").find("indicator") == [(5, 14)]
