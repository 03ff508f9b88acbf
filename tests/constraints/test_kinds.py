import subprocess
import sys
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctg_tasks import AllOf, Keywords, Verdict, WordCount, check, check_many
from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.wording import ordinal

STORY = "Rain fell on the roof. The cats hid.\n\nA dog barked at a cat. Night came."


def rule(kind, **fields):
    return {"kind": kind, **fields}


CAT_IN_2 = rule("word_in_sentence", word="cat", sentence=2)
NO_DOG = rule("forbidden_words", words=["dog", "fox"])

EXPECTED = [
    (CAT_IN_2, 1, '"cat" is in sentence 2'),
    (rule("word_in_sentence", word="dog", sentence=1), 1 / 3, '"dog" is in sentence 3, not 1'),
    (rule("word_in_sentence", word="fox", sentence=1), 0, '"fox" is missing'),
    (rule("keywords", words=["roof", "dog", "hide", "Roof"]), 2 / 3, '"dog" is missing'),
    (rule("ordered_keywords", words=["rain", "cat", "roof"]), 2 / 3, 'order "rain", "roof" then'),
    (rule("ordered_keywords", words=["cat", "cat"]), 1 / 2, "of their own"),
    (rule("word_order", before="cat", after="dog"), 1, '"cat" first occurs before "dog"'),
    (rule("word_order", before="dog", after="cat"), 1 / 2, '"cat" first occurs before "dog"'),
    (rule("word_order", before="fox", after="owl"), 0, '"fox" and "owl" are missing'),
    (rule("sentence_length", sentence=2, words=3), 1, "sentence 2 has 3 words"),
    (rule("sentence_length", sentence=1, words=8), 1 / 4, "sentence 1 has 5 words, not 8"),
    (rule("sentence_length", sentence=5, words=2), 0, "there is no sentence 5"),
    (NO_DOG, 1 / 2, 'uses "dog"'),
    (rule("forbidden_words", words=["roofer", "do"]), 1, "no forbidden word"),
    (rule("keyword_frequency", word="cat", exactly=2), 1, "occurs 2 times"),
    (rule("keyword_frequency", word="cat", at_least=4), 1 / 3, "not at least 4 times"),
    (rule("keyword_frequency", word="cat", at_most=1), 1 / 2, "not at most 1 time"),
    (rule("keyword_frequency", word="fox", at_least=1), 0, "occurs 0 times"),
    (rule("keyword_frequency", word="fox", exactly=0), 1, "occurs 0 times"),
    (rule("word_at_position", word="rain", position="first"), 1, 'is "Rain"'),
    (rule("word_at_position", word="cat", position="last", sentence=3), 1, 'is "cat"'),
    (rule("word_at_position", word="come", position=2, sentence="last"), 1, 'is "came"'),
    (rule("word_at_position", word="the roof", position="last"), 1, 'is "roof"'),
    (rule("word_at_position", word="dog", position=4, sentence=3), 1 / 3, 'is "at", not "dog"'),
    (rule("word_at_position", word="night", position=3, sentence=4), 0, "has no word 3"),
    (rule("word_at_position", word="night", position=1, sentence="every"), 1 / 4, 'is "Rain"'),
    (rule("word_count", exactly=16), 1, "has 16 words"),
    (rule("word_count", at_least=5, at_most=14), 1 / 3, "not from 5 to 14 words"),
    (rule("word_count", at_most=6, sentence="every"), 1, "all 4 sentences"),
    (rule("word_count", at_least=3, sentence="every"), 3.5 / 4, "sentence 4 has 2 words"),
    (rule("sentence_count", at_least=4), 1, "has 4 sentences"),
    (rule("paragraph_count", exactly=3), 1 / 2, "has 2 paragraphs, not exactly 3"),
    (
        rule("length_comparison", sentence=1, relation="longer", other=2),
        1,
        "5 words and sentence 2",
    ),
    (rule("length_comparison", sentence=1, relation="shorter", other=2), 1 / 4, "must have fewer"),
    (rule("length_comparison", sentence=3, relation="equal", other=1), 1 / 2, "exactly as many"),
    (rule("length_comparison", sentence=1, relation="equal", other=5), 0, "is no sentence 5"),
    (rule("word_in_paragraph", word="cat", paragraph=2), 1, '"cat" is in paragraph 2'),
    (rule("word_in_paragraph", word="rain", paragraph=2), 1 / 2, "in paragraph 1, not 2"),
    (rule("word_in_paragraph", word="cat", paragraph=4), 1 / 3, "in paragraphs 1 and 2, not 4"),
    (rule("same_sentence", words=["cat", "dog"]), 1, '"cat" and "dog" are in sentence 3'),
    (rule("same_sentence", words=["cat", "dog", "roof"]), 2 / 3, "no sentence has"),
    (rule("same_sentence", words=["cat", "fox"]), 1 / 2, '"fox" is missing'),
    (rule("all_of", parts=[CAT_IN_2, NO_DOG]), 3 / 4, 'uses "dog"'),
    (
        rule("all_of", parts=[CAT_IN_2, rule("keywords", words=["night"])]),
        1,
        "every constraint is kept",
    ),
    (rule("any_of", parts=[NO_DOG, CAT_IN_2]), 1, '"cat" is in sentence 2'),
    (rule("any_of", parts=[NO_DOG]), 1 / 2, "none of the alternatives is kept"),
    (rule("changed_rule", parts=[NO_DOG, CAT_IN_2]), 1, '"cat" is in sentence 2'),
    (rule("changed_rule", parts=[CAT_IN_2, CAT_IN_2]), 0, "the old rule is still followed"),
    (rule("changed_rule", parts=[CAT_IN_2]), 1, "the old rule is still followed"),
]
RULES = [entry[0] for entry in EXPECTED]


@pytest.mark.parametrize(("constraint", "score", "reason"), EXPECTED)
def test_score_and_reason(constraint, score, reason):
    verdict = check(constraint, STORY)
    assert verdict.score == pytest.approx(score)
    assert verdict.passed is (score == 1)
    assert reason in verdict.reason
    assert Verdict.from_dict(verdict.to_dict()) == verdict
    assert as_constraint(as_constraint(constraint).to_dict()) == as_constraint(constraint)


@pytest.mark.parametrize("response", [None, "", "I'm sorry, but I can't help with that."])
def test_no_answer_earns_nothing_even_from_a_ban_or_an_upper_limit(response):
    for verdict in check_many(RULES, [response] * len(RULES)):
        assert (verdict.passed, verdict.score) == (False, 0)
        assert not any(part.passed for part in verdict.parts)


def test_each_part_keeps_its_verdict():
    verdict = check(rule("all_of", parts=[CAT_IN_2, rule("any_of", parts=[NO_DOG])]), STORY)
    assert [part.passed for part in verdict.parts] == [True, False]
    assert verdict.parts[1].parts[0].measured["used"] == ["dog"]


def test_spans_point_into_the_raw_response():
    response = "<think>cat</think>\r\n# Title\r\n\r\nRain fell. The **cats** hid."
    assert [response[start:end] for start, end in check(CAT_IN_2, response).spans] == ["cats"]


def test_without_cleanup_flags_are_counted_and_zero_nothing():
    words = Keywords(words=["dog", "ball"])
    assert not check(words, "dog, ball").passed
    raw = check(words, "dog, ball", cleanup=False)
    assert raw.passed
    assert "echo" in raw.flags


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["dog", "cup", "hat", "rug"]), max_size=9), st.data())
def test_order_agrees_with_brute_force(tokens, data):
    words = data.draw(st.lists(st.sampled_from(["dog", "cup", "hat"]), min_size=1, max_size=4))

    def in_order(some):
        rest = iter(tokens)
        return all(word in rest for word in some)

    longest = max(n for n in range(5) for some in combinations(words, n) if in_order(some))
    verdict = check(rule("ordered_keywords", words=words), f"We saw {' '.join(tokens)} there.")
    assert verdict.score == longest / len(words)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*STORY.split(" "), "\n", "**", "<think>", "\0", "\ud800", "1."])))
def test_every_kind_gives_a_sound_verdict_on_any_response(pieces):
    response = " ".join(pieces)
    for verdict in check_many(RULES, [response] * len(RULES)):
        assert 0 <= verdict.score <= 1
        assert (verdict.score == 1) == verdict.passed
        assert all(0 <= start < end <= len(response) for start, end in verdict.spans)


def nested(depth):
    return CAT_IN_2 if not depth else rule("all_of", parts=[nested(depth - 1)])


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (rule("keyword", words=["a"]), '"kind".*Did you mean "keywords"'),
        ({"words": ["a"]}, '"kind": is missing'),
        (rule("keywords", word=["a"]), '"word": unknown key. Did you mean "words"'),
        (rule("keywords", words=[]), '"words"'),
        (rule("keywords", words="cat"), '"words"'),
        (rule("keywords", words=["cat", " "]), '"words.1"'),
        (rule("word_in_sentence", word="a", sentence=0), '"sentence".*not 0'),
        (rule("word_in_sentence", word="a", sentence=True), '"sentence"'),
        (rule("word_order", before="a", after="A"), '"after"'),
        (rule("length_comparison", sentence=2, relation="longer", other=2), '"other"'),
        (rule("same_sentence", words=["a"]), '"words"'),
        (rule("word_count"), "either exactly"),
        (rule("word_count", at_least=3, at_most=2), '"at_least"'),
        (rule("word_at_position", word="a", position="final"), '"position".*first or last'),
        (rule("all_of", parts=[CAT_IN_2, rule("keywords")]), '"parts.1.words": is required'),
        (nested(11), "10 levels"),
        (rule("any_of", parts=[CAT_IN_2] * 201), "200 parts"),
        ("{not json", "not valid JSON"),
    ],
)
def test_a_bad_constraint_names_its_field(constraint, message):
    with pytest.raises(ValueError, match=message):
        check(constraint, STORY)


def test_sequences_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="responses"):
        check_many([CAT_IN_2], [STORY, STORY])
    with pytest.raises(ValueError, match="constraints must be a sequence"):
        check_many(CAT_IN_2, [STORY] * 3)


def test_a_verdict_is_true_only_if_it_passed():
    answers = ["Rain fell. The cat hid.", "The cat hid. Rain fell.", None]
    assert [answer for answer in answers if check(CAT_IN_2, answer)] == answers[:1]


def test_a_response_that_is_not_text_is_warned_of(caplog):
    verdicts = check_many([CAT_IN_2] * 3, [None, [464, 3797], [464, 3797]])
    assert all("empty" in verdict.flags for verdict in verdicts)
    assert caplog.messages == ["A response of type list is not text, and counts as empty."]


def test_prompts_have_the_wording_of_the_paper():
    assert as_constraint(CAT_IN_2).prompt() == (
        "Generate a story with the constraint: "
        'the 2nd sentence of the story must contain the word "cat".'
    )
    assert Keywords(words=["a", "b"]).prompt() == 'Generate a sentence with keywords: "a", "b".'
    both = AllOf(parts=[WordCount(at_most=9), NO_DOG]).prompt()
    assert 'at most 9 words; it must not contain any of the words "dog", "fox".' in both
    assert " ".join(map(ordinal, (1, 3, 4, 11, 12, 22))) == "1st 3rd 4th 11th 12th 22nd"


def test_checking_loads_no_heavy_library():
    code = (
        "import sys, ctg_tasks, ctg_tasks.cli\n"
        "assert ctg_tasks.check({'kind': 'keywords', 'words': ['run']}, 'He ran off.').passed\n"
        "print(sorted({'torch', 'lm_eval', 'spacy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
