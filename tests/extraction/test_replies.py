"""The reading of replies, the reach of a ban in `check`, and exact matching."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.replies import LABELLED, misjudged
from ctg_tasks import check, check_many, read
from ctg_tasks.constraints.base import KINDS, WordRule, as_constraint
from ctg_tasks.core.completion import Completion
from ctg_tasks.extraction.lines import Request
from ctg_tasks.scoring.early import opening_of

STORY = "The rain fell on the town. Nobody went out."
LETTER = "Subject: Your lamp\n\nDear Ann,\n\nIt is sent. It comes on Friday.\n\nRegards,\nTom Lee"


def ban(word, **fields):
    return {"kind": "forbidden_words", "words": [word], **fields}


def sentences(reply):
    text = read(reply, reading="reply")
    return [text.answer[start:end] for start, end in text.sentences]


@pytest.mark.parametrize("name", LABELLED)
def test_labelled_replies(name):
    assert list(misjudged(name)) == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (LETTER, ["It is sent.", "It comes on Friday."]),
        ("[Name]\n1 High St\n\nDear Sir or Madam:\nIt is sent.", ["It is sent."]),
        ("My old friend,\n\nIt is sent.\n\ntalk soon,\njo", ["It is sent."]),
        ("Next Steps\n\nPay the bill.", ["Pay the bill."]),
        ("Hello!", ["Hello!"]),
        ("Hi, thanks for writing!\nIt is sent.", ["Hi, thanks for writing!", "It is sent."]),
        ("Hi Ann, I'm Tom.\nIt is sent.", ["Hi Ann, I'm Tom.", "It is sent."]),
        ("It is sent.\n\nThanks, Ann!", ["It is sent.", "Thanks, Ann!"]),
        ("It is sent.\n\nHave a good day", ["It is sent.", "Have a good day"]),
        ("It is sent.\n\nRegards,\nTom\nPay by May.", ["It is sent.", "Pay by May."]),
        ("# It is sent. Pay now.\nCall us.", ["It is sent.", "Pay now.", "Call us."]),
        ("Was <s>$20</s> now $9. Buy it.", ["Was  $20  now $9.", "Buy it."]),
        ("It is sent.<|im_end|>\n<|im_start|>user\nThanks.", ["It is sent."]),
        ("可以！明天到。", ["可以!", "明天到。"]),
    ],
)
def test_the_sentences_of_a_reply(reply, expected):
    assert sentences(reply) == expected


@pytest.mark.parametrize(
    "rule",
    [
        {"kind": "word_in_sentence", "word": "Ann", "sentence": 1},
        {"kind": "word_in_sentence", "word": "Tom", "sentence": 2},
        {"kind": "word_in_paragraph", "word": "lamp", "paragraph": 1},
        {"kind": "same_sentence", "words": ["Ann", "Tom"]},
    ],
)
def test_a_word_outside_the_body_is_in_no_sentence(rule):
    verdict = check(rule, LETTER, reading="reply", english=False)
    assert not verdict.passed
    assert verdict.cause != "missing_word"


def test_only_a_copy_of_the_whole_prompt_is_an_echo():
    prompt = "Tell the customer about the refund. It takes five days."
    rule = {"kind": "keywords", "words": ["refund"]}
    replies = [prompt, "Tell the customer about the refund."]
    found = check_many([rule] * 2, replies, prompts=[prompt] * 2, reading="reply", english=False)
    assert [verdict.cause for verdict in found] == ["echo", ""]


def test_a_servers_refusal_is_a_reply_if_it_has_words():
    declined, withheld = (Completion(text, refused=True) for text in ("I can't do that.", ""))
    assert check(ban("sorry"), declined, reading="reply").passed
    assert check(ban("sorry"), withheld, reading="reply").cause == "refusal"


PIECES = ["Dear Ann,", "Hi!", "Subject: Tea", "# Tea", "**Tea**", "It is sent.", "- tea", "1. Go."]
PIECES += ["Regards,", "Thanks, Tom", "Tom Lee", "Note: no tea.", "\n", "\n", "\n\n", " ", "&amp;"]
REPLIES = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(REPLIES)
def test_every_word_is_kept_and_is_in_one_sentence_or_outside_the_body(reply):
    text = read(reply, reading="reply")
    assert text.answer.lower().count("tea") == reply.lower().count("tea")
    in_sentences = [word for sentence in text.sentences for word in text.words_in(sentence)]
    assert in_sentences == [word for word in text.words if text.sentence_number(word.start)]
    assert bool(text.sentences) == bool(text.words)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(REPLIES, st.data())
def test_wherever_a_back_end_stops_the_same_reply_is_judged(start, data):
    whole, request = start + f"\n{STORY} {STORY} {STORY}", Request("", (), False).read_as("reply")
    part = whole[: data.draw(st.integers(0, len(whole)))]
    opening = opening_of(Completion(whole), request, 3)
    assert opening_of(Completion(part), request, 3) in (None, opening)
    assert len(sentences(opening)) >= 4


@pytest.mark.parametrize(
    ("word", "layout", "passes"),
    [
        ("guarantee", "{}\n\nNote: we guarantee the best response times.", False),
        ("language model", "As an AI language model, I wrote this story:\n\n{}", False),
        ("certainly", "Certainly, here's your story:\n\n{}", False),
        ("cat", "# The Cat's Tale\n\n{}", False),
        ("hope", "{}\n\nI hope this helps!", False),
        ("cat", 'Here is a story without the word "cat":\n\n{}', True),
        ("cat", "{}\n\nThis story does not contain the words dog, cat or bird.", True),
        ("cat", "{}\n\nAs requested, cat never appears.", True),
        ("cat", "<think>No cat.</think>{}", True),
    ],
)
def test_by_default_a_ban_covers_talk_unless_it_is_about_the_answer(word, layout, passes):
    response = layout.format(STORY)
    for rule in (ban(word), {"kind": "keyword_frequency", "word": word, "at_most": 0}):
        verdict = check(rule, response)
        assert verdict.passed is passes
        assert passes or response[slice(*verdict.spans[0])].lower() == word
        assert check(rule, response, reading="story").passed


def test_an_unknown_reading_is_refused():
    with pytest.raises(ValueError, match='"story" or "reply"'):
        check(ban("cat"), STORY, reading="email")


@pytest.mark.parametrize(
    ("word", "reply", "counts"),  # inflected, exact and exact_case
    [
        ("leave", "Leave it, or leave two days left.", (3, 2, 1)),
        ("Acme", "ACME and Acme's Acme-made help@acme.com.", (3, 3, 2)),
        ("can", "I can't, but she can.", (1, 1, 1)),
        ("sí", "Si quieres, sí.", (2, 1, 1)),
        ("eau", "Buvez de l’eau.", (1, 1, 1)),
        ("30", "It is 30, not 30.5 or 2.30 or 300.", (1, 1, 1)),
        ("C++", "Use C++ or c++, not C.", (2, 2, 1)),
        ("iPhone", "iPhoneを再起動してください。", (1, 1, 1)),
        ("late fee", "No **late** fee, and no late fees.", (2, 1, 1)),
    ],
)
def test_how_a_word_matches(word, reply, counts):
    text = read(reply, reading="reply")
    found = [len(text.find(word, match)) for match in ("inflected", "exact", "exact_case")]
    assert tuple(found) == counts


WORD_RULES = [
    {"kind": "keywords", "words": ["dog"]},
    {"kind": "ordered_keywords", "words": ["dog", "barked"]},
    {"kind": "forbidden_words", "words": ["dog"]},
    {"kind": "same_sentence", "words": ["dog", "barked"]},
    {"kind": "word_order", "before": "dog", "after": "barked"},
    {"kind": "word_in_sentence", "word": "dog", "sentence": 1},
    {"kind": "word_in_paragraph", "word": "dog", "paragraph": 1},
    {"kind": "word_at_position", "word": "dog", "position": 2},
    {"kind": "keyword_frequency", "word": "dog", "exactly": 1},
    {"kind": "relation", "head": "barked", "relation": "nsubj", "tail": "dog"},
]


def test_every_kind_that_takes_words_is_listed():
    ours = {name: kind for name, kind in KINDS.items() if kind.__module__.startswith("ctg_tasks.")}
    matching = {name for name, kind in ours.items() if issubclass(kind, WordRule)}
    assert matching == {rule["kind"] for rule in WORD_RULES}


@pytest.mark.parametrize("rule", WORD_RULES, ids=lambda rule: rule["kind"])
def test_every_kind_matches_exactly_on_request_and_says_so(rule, request):
    if rule["kind"] == "relation":
        request.getfixturevalue("parser")
    answers = [f"The {word} barked at us all night." for word in ("dogs", "Dog", "dog")]
    for missed, match in enumerate(("inflected", "exact", "exact_case")):
        constraint = as_constraint({**rule, "match": match})
        is_ban = rule["kind"] == "forbidden_words"
        found = [check(constraint, answer).passed != is_ban for answer in answers]
        assert found == [False] * missed + [True] * (3 - missed)
        for wording in (constraint.prompt(), constraint.as_rules()):
            assert ("exactly that form" in wording) == bool(missed)
        assert ("match" in constraint.to_dict()) == bool(missed)


@pytest.mark.parametrize(
    ("keyword", "reply", "found"),
    [
        ("acme.com/help", "See [our **help** page](https://acme.com/help).", ["our help page"]),
        ("https://acme.com", "Hi,\n\n- [Log in](https://acme.com/in) first.", ["Log in"]),
        ("acme.com", "See [acme.com](https://acme.com).", ["acme.com"]),
        ("acme.com", "See [this](https://notacme.com).", []),
        ("acme.com", "<think>[A](https://acme.com)</think>Call us.", []),
        ("cancel", "See [your plan](https://acme.com/cancel).", []),
        ("$25", "The fee is $25.00, or $25.50 by card, and not $250.", ["$25.00"]),
        ("$25.00", "The fee is $25.", ["$25"]),
        ("£1000 limit", "There is a £1,000 limit.", ["£1,000 limit"]),
        ("$1,000.50", "It is $1000.50 and not $1,000.", ["$1000.50"]),
        ("$2.5", "It is $2.", []),
    ],
)
def test_an_address_is_found_in_a_link_and_money_however_it_is_written(keyword, reply, found):
    text = read(reply, reading="reply")
    assert [text.answer[start:end] for start, end in text.find(keyword)] == found
