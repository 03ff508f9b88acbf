import subprocess
import sys

import pytest

from benchmarks.relation_judge import passes
from ctg_tasks import check
from ctg_tasks.constraints.kinds.relation import Relation
from ctg_tasks.parsing.ud.labels import LABEL_NAMES
from tests.conftest import unavailable

pytestmark = pytest.mark.usefixtures("parser")


def relation(triplet):
    head, label, tail = triplet.split("|")
    return {"kind": "relation", "head": head, "relation": label, "tail": tail}


def test_the_prompts_and_the_plain_form():
    way = Relation(head="way", relation="acl:relcl", tail="worked")
    assert way.control_prompt() == 'Generate a sentence with keywords: "way" and "worked".'
    assert way.prompt() == (
        'Generate a sentence with keywords: "way" and "worked". The dependency relation between '
        '"way" and "worked" is "relative clause modifier".'
    )
    assert way.to_dict() == relation("way|acl:relcl|worked")
    assert len(set(LABEL_NAMES.values())) == len(LABEL_NAMES)


@pytest.mark.parametrize(
    ("triplet", "wc", "uc", "lc", "reason"),
    [
        ("chased|obj|ball", 1, True, True, '"ball" depends on "chased" as obj'),
        ("chased|obl|ball", 1, True, False, "as obj, not obl"),
        ("ball|obj|chased", 1, True, False, "the wrong way round"),
        ("puppy|amod|red", 1, False, False, "neither depends on the other"),
        ("chased|obj|stick", 0.5, False, False, '"stick" is missing'),
        ("threw|obj|stick", 0, False, False, "both missing"),
        ("ball|conj|balls", 0.5, False, False, "need a word each"),
        ("chased|obl:agent|ball", 1, True, False, "never gives obl:agent"),
    ],
)
def test_credit_rises_from_words_to_arc_to_label(triplet, wc, uc, lc, reason):
    verdict = check(relation(triplet), "The puppy chased a red ball.")
    assert verdict.measured == {"wc": wc, "uc": uc, "lc": lc}
    assert (verdict.passed, verdict.score) == (lc, (wc + uc + lc) / 3)
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("triplet", "response", "passed"),
    [
        ("CHASE|obj|mouse", "The cat chased two mice.", True),
        ("worked|nsubj|she", "She works at home.", True),
        ("know|advmod|n’t", "We don't know the way.", True),
        ("won|punct|!", "Our team won!", True),
        ("John|flat|Smith", "John Smith", True),
        ("sent|obj|e-mail", "She sent an e-mail.", True),
        ("visited|obj|New York", "We visited New York.", True),
        ("bone|det|a", "The dog found a stick and a bone.", True),
        ("happy|cop|is", "They were happy.", False),
        ("left|aux|has", "They had left.", False),
        ("saw|obj|the", "I saw things.", False),
        ("chased|obj|cat", "The dog chased a caterpillar.", False),
        ("met|obl|week", "We met last week.", False),
        ("chased|obj|ball", "1. The dog slept.\n2. The dog chased a ball.", False),
    ],
)
def test_what_counts_as_an_occurrence(triplet, response, passed):
    assert check(relation(triplet), response).passed is passed


@pytest.mark.parametrize(("tail", "response"), [("a", "kitten is not a."), ("b", "Kitten had B.")])
def test_a_letter_is_found_before_the_last_full_stop(tail, response):
    assert check(relation(f"kitten|det|{tail}"), response).measured["wc"] == 1


def test_spans_point_into_the_raw_response():
    response = "<think>a ball</think>\n**The puppy chased a ball.**"
    spans = check(relation("chased|obj|ball"), response).spans
    assert spans == tuple(
        (response.rindex(word), response.rindex(word) + len(word)) for word in ("chased", "ball")
    )


def test_no_answer_and_a_repeated_prompt_earn_nothing():
    constraint = Relation(head="sentence", relation="det", tail="a")
    for response in (None, "", constraint.prompt()):
        verdict = check(constraint, response, prompt=constraint.prompt())
        assert (verdict.score, verdict.measured) == (0, {"wc": 0, "uc": False, "lc": False})


@pytest.mark.parametrize(
    ("triplet", "message"),
    [
        ("a|nsubjpass|b", '"relation".*Did you mean "nsubj:pass"'),
        ("a|pobj|b", 'Did you mean "obl"'),
        ("a|object|b", 'Did you mean "obj"'),
        ("a|root|b", "no head word"),
        (" |obj|b", '"head"'),
        ("a|obj|", '"tail"'),
    ],
)
def test_a_bad_field_is_named(triplet, message):
    with pytest.raises(ValueError, match=message):
        check(relation(triplet), "Anything.")


@pytest.mark.parametrize(
    ("triplet", "response", "passed"),
    [
        ("pie|case|of", 'The sentence "pies of a pie" is a case marking, as "of" shows.', False),
        ("cup|det|a", 'The phrase "I took a cup" has the keywords "cup" and "a".', False),
        ("sing|punct|!", 'I made a sentence with keywords: "sing" and "!"', False),
        ("salt|conj|sand", 'Salt and sand are joined by a "conjunction".', False),
        ("hen|amod|red", "The red hen is an adjectival modifier.", False),
        ("hen|amod|red", "The red hen slept. It is an adjectival modifier.", True),
        ("hen|amod|red", 'Here is a sentence with "hen" and "red": The red hen slept.', True),
        ("hen|amod|red", 'The sentence could be: "The red hen slept all day."', True),
        ("clause|amod|final", "The final clause of the lease was the subject of our talk.", True),
        ("dropped|obj|vase", "She dropped the vase, an object of great value.", True),
        ("served|obj|sentence", 'He served his sentence and said "never again".', True),
    ],
)
def test_talk_about_the_grammar_is_no_answer(triplet, response, passed):
    assert check(relation(triplet), response).passed is passed


def test_the_verdicts_on_real_responses_are_as_published(parser):
    assert passes(parser) == {"holds": 102}


@pytest.mark.slow
def test_the_default_parser_judges_a_relation_in_a_program_of_its_own():
    """Within this process the small parser stands in for it."""
    rules = [relation("chased|obj|ball"), relation("chased|nsubj|ball")]
    asked = rules, ["The dog chased a red ball."] * 2
    program = f"from ctg_tasks import check_many; print(*map(bool, check_many(*{asked})))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    if "is not installed" in done.stderr:
        unavailable("the default parser, which `ctg setup` installs")
    assert done.stdout.split() == ["True", "False"], done.stderr
