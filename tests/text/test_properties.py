"""Seeded property tests: whatever the response, reading it is safe and consistent."""

import json
import random
import re
import string
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctg_tasks import check, results
from ctg_tasks.constraints.base import as_constraint, findable_keyword
from ctg_tasks.core.verdict import UNUSABLE_FLAGS
from ctg_tasks.extraction.reading import read
from ctg_tasks.text.characters import fold
from ctg_tasks.text.matching import PlainSentenceIndex, TokenIndex
from ctg_tasks.text.words import answer_words

KEYWORDS = ("goat", "café", "ice cream")
PROMPT = "Write a sentence with the keywords: goat, café, ice cream."
FRAGMENTS = [
    *[" ", " ", "\n", "\n", "\n\n", "\0", "\ud800", "\u200b", "\u0301", "\t"],
    *". ! ? , : ... … — -- - \" ' “ ’ ( ) [ ] * ** _ ` # > --- === 1. 2. << >>".split(),  # noqa: SIM905
    *"goat Goats café CAFÉ the The and Mr. a.m. İ ß ﬁ 한글 雨。 🐐 Sure! Title: Note: 3".split(),  # noqa: SIM905
    *["<think>", "</think>", "<|im_end|>", "User:", "<answer>", "Final answer:", "Sentence 2:"],
    *[
        '{"story": "',
        '"}',
        "\\n",
        "\\u00e9",
        "\\ud83d",
        "Question:",
        "Answer:",
        "goat, café, ice cream",
    ],
    *[
        "¹",
        "[1]",
        "[^a]",
        "&nbsp;",
        "\\",
        "<br>",
        "<p>",
        "Themes:",
        "Draft:",
        "B. ",
        "I can't write",
    ],
    *["ice cream", "The End", "Chapter 1", "(4 words)", "Here is a sentence", "A goat ran. "],
    *["I don't understand", "This sentence uses", "I hope this helps", "the keywords", PROMPT],
]
responses = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=16).map("".join)
options = st.fixed_dictionaries(
    {
        "cleanup": st.booleans(),
        "one_sentence": st.booleans(),
        "prompt": st.sampled_from([None, PROMPT]),
        "keywords": st.sampled_from([(), KEYWORDS]),
    }
)
seeded = settings(max_examples=500, derandomize=True, deadline=None, database=None)


def outcome(text):
    found = [text.find(keyword) for keyword in KEYWORDS]
    return text.answer, text.flags, text.words, text.sentences, text.paragraphs, found


@seeded
@given(responses, options)
def test_a_reading_is_well_formed(response, options):
    check_well_formed(response, options)


def check_well_formed(response, options):
    text = read(response, **options)
    assert outcome(text) == outcome(read(response, **options))
    assert not re.search("[\0\r\ud800-\udfff]", text.answer)
    assert answer_words(text.answer) == [word.text.casefold() for word in text.words]
    assert len(text.flags & UNUSABLE_FLAGS) <= 1
    assert text.words or text.flags & UNUSABLE_FLAGS
    for segments in (text.sentences, text.paragraphs):
        assert [word for segment in segments for word in text.words_in(segment)] == text.words
        assert all(text.words_in(segment) for segment in segments)
    for removal in text.removed:
        assert removal.text == response[removal.start : removal.end] != ""
    for word in text.words:
        start, end = text.raw_span(word.start, word.end)
        assert 0 <= start < end <= len(response)
        assert fold(word.text[0])[:1] in fold(response[start:end])


@seeded
@given(responses, options)
def test_line_ends_normal_form_and_outer_space_change_nothing(response, options):
    check_invariance(response, options)


def check_invariance(response, options):
    response = response.replace("\r", "")
    variants = [response.replace("\n", "\r\n"), f" \n\t{response}\n\n "]
    variants += [unicodedata.normalize(form, response) for form in ("NFC", "NFD")]
    expected = outcome(read(response, **options))
    assert [outcome(read(variant, **options)) for variant in variants] == [expected] * 4


def test_the_index_for_plain_letters_finds_what_the_full_one_finds():
    phrases = "goat|goats|goat's|goats'|'goat'|goat-fed|eat|and|the|I|I can't|I'm|-|--|,|;|'s"
    choose = random.Random(0)
    for _ in range(3000):
        answer = " ".join(choose.choices(phrases.split("|"), k=choose.randint(1, 5))) + "."
        for keyword in ("goat", "s", "can", "i"):
            assert PlainSentenceIndex(answer).find(keyword) == TokenIndex(answer).find(keyword)


def test_any_accepted_keyword_is_found_in_a_sentence_that_holds_it():
    words = "a b cat Dog US it s 3 10 000 2.0 café ß İ 雨 한 ﬁ ² ½ ™ Ⅷ कि م ǅ ς ｗ".split()  # noqa: SIM905
    marks = [*string.punctuation, *" " * 12, " - ", "'s", *"’–—…\t\n\xa0\u200b\u0301≠€°·“«🐐¨№"]
    choose, accepted = random.Random(0), 0
    for _ in range(2000):
        pieces = [choose.choice(choose.choice([words, marks])) for _ in range(choose.randint(1, 5))]
        keyword = "".join(pieces).strip()
        try:
            rule = as_constraint({"kind": "keywords", "words": [findable_keyword(keyword)]})
        except ValueError:
            # Only what cleanup takes for markup may be refused.
            assert re.search(r"[*_`~<\[(^²\\\n]", keyword) or not any(map(str.isalnum, keyword))
            continue
        accepted += 1
        for sentence in ("She put {} into her notes.", 'He said "{}" twice.', "They chose {}."):
            for cleanup in (True, False):
                text = read(sentence.format(keyword), keywords=rule.keywords, cleanup=cleanup)
                assert text.find(rule.keywords[0]), (keyword, sentence, cleanup)
    assert accepted > 1200


@pytest.mark.parametrize("keyword", ["*args", "__init__", "A*", "<b>", "x[1]", "AT&amp;T"])
@pytest.mark.parametrize("kind", ["keywords", "forbidden_words"])
def test_a_suite_refuses_a_keyword_that_cleanup_would_remove(tmp_path, keyword, kind):
    rule = {"kind": "all_of", "parts": [{"kind": kind, "words": [keyword]}]}
    (tmp_path / "items.jsonl").write_text(json.dumps({"constraint": rule}))
    (suite := tmp_path / "ours.yaml").write_text(
        "task: ours\nclass: !function ctg_tasks.harness.SuiteTask\nsuite: {file: items.jsonl}\n"
    )
    with pytest.raises(ValueError, match=r"cannot be found in an answer.*ctg_cleanup=false"):
        results.export(str(suite))
    assert len(results.export(str(suite), settings={"ctg_cleanup": False})) == 1
    assert check(rule, f"We wrote {keyword} down.", cleanup=False).passed == (kind == "keywords")
