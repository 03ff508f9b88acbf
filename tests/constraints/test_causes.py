"""A failure's cause is a code, which does not rest on the words of its reason."""

import pytest

from ctg_tasks import check
from ctg_tasks.constraints.base import CAUSES
from ctg_tasks.training.prompts import training_prompts

STORY = "The cat hid under the bed. Rain fell.\n\nA dog barked."
CASES = [
    ({"kind": "keywords", "words": ["cat", "bird"]}, "missing_word"),
    ({"kind": "ordered_keywords", "words": ["rain", "cat"]}, "wrong_order"),
    ({"kind": "ordered_keywords", "words": ["rain", "bird"]}, "missing_word"),
    ({"kind": "word_order", "before": "dog", "after": "cat"}, "wrong_order"),
    ({"kind": "word_order", "before": "is missing", "after": "cat"}, "missing_word"),
    ({"kind": "word_in_sentence", "word": "cat", "sentence": 2}, "wrong_sentence"),
    ({"kind": "word_at_position", "word": "cat", "position": 1}, "wrong_word"),
    ({"kind": "sentence_length", "sentence": 2, "words": 3}, "too_short"),
    ({"kind": "sentence_length", "sentence": 2, "words": 1}, "too_long"),
    ({"kind": "sentence_length", "sentence": 4, "words": 1}, "missing_sentence"),
    ({"kind": "forbidden_words", "words": ["dog"]}, "forbidden_word"),
    ({"kind": "keyword_frequency", "word": "cat", "at_least": 2}, "too_few_uses"),
    ({"kind": "keyword_frequency", "word": "cat", "exactly": 0}, "too_many_uses"),
    ({"kind": "word_count", "at_most": 5, "sentence": "every"}, "too_many_words"),
    ({"kind": "sentence_count", "exactly": 4}, "too_few_sentences"),
    ({"kind": "paragraph_count", "at_least": 1, "at_most": 1}, "too_many_paragraphs"),
    (
        {"kind": "length_comparison", "sentence": 1, "relation": "equal", "other": 2},
        "wrong_lengths",
    ),
    ({"kind": "word_in_paragraph", "word": "cat", "paragraph": 2}, "wrong_paragraph"),
    ({"kind": "same_sentence", "words": ["cat", "dog"]}, "apart"),
    ({"kind": "sentence_count", "exactly": 3}, ""),
]


@pytest.mark.parametrize(("rule", "cause"), CASES)
def test_a_kind_names_its_cause_alone_and_as_a_part(rule, cause):
    kept = {"kind": "sentence_count", "at_least": 1}
    assert check(rule, STORY).cause == cause
    assert check({"kind": "all_of", "parts": [kept, rule]}, STORY).cause == cause
    assert check({"kind": "any_of", "parts": [rule, rule]}, STORY).cause == cause
    assert check(rule, "").cause == "empty"
    assert cause in {*CAUSES, ""}


@pytest.mark.parametrize("kind", sorted({rule["kind"] for rule, _ in CASES}))
def test_a_kind_writes_an_answer_that_keeps_what_it_draws(kind):
    for row in training_prompts(60, kinds=kind, answers=True):
        assert check(row["constraint"], row["completion"]), row


def test_a_changed_rule_fails_by_the_old_rule_or_by_the_new_one():
    three, four = ({"kind": "sentence_count", "exactly": count} for count in (3, 4))
    assert check({"kind": "changed_rule", "parts": [three, four]}, STORY).cause == "old_rule"
    assert (
        check({"kind": "changed_rule", "parts": [four, four]}, STORY).cause == "too_few_sentences"
    )
