import json
import subprocess
import sys

import pytest

from ctg_tasks import CTGError, WordInSentence, check
from ctg_tasks.training import compute_score, reward

RULE = {"kind": "word_in_sentence", "word": "cat", "sentence": 2}
RIGHT, NEAR = "Rain fell. The cat hid.", "The cat hid. Rain fell."


def said(role, content):
    return {"role": role, "content": content}


def one(completion, rule, **kwargs):
    (score,) = reward([completion], [rule], **kwargs)
    return score


def test_it_is_called_as_trl_calls_it():
    scores = reward(
        prompts=["Write."] * 4,
        completions=[RIGHT, NEAR, "Rain fell.", RIGHT],
        completion_ids=[[1]] * 4,
        constraint=[json.dumps(RULE)] * 3 + [None],
        trainer_state=object(),
    )
    assert scores == [1, 0.5, 0, None]


def test_one_constraint_may_serve_for_all():
    for rule in (RULE, json.dumps(RULE), WordInSentence(word="cat", sentence=2)):
        assert reward([RIGHT, NEAR], rule) == [1, 0.5]


@pytest.mark.parametrize(
    "completion",
    [
        [said("assistant", RIGHT)],
        said("assistant", RIGHT),
        [said("assistant", NEAR), said("tool", NEAR), said("assistant", RIGHT), said("tool", NEAR)],
        [said("assistant", [{"type": "text", "text": RIGHT}, {"type": "image", "text": None}])],
        [said("assistant", RIGHT) | {"reasoning_content": NEAR}],
    ],
)
def test_the_last_assistant_turn_is_scored(completion):
    assert one(completion, RULE) == 1


def test_dicts_that_went_through_arrow():
    from datasets import Dataset

    order = {"kind": "word_order", "before": "rain", "after": "cat"}
    rules = [RULE, order, {"kind": "all_of", "parts": [RULE, order]}]
    column = Dataset.from_list([{"constraint": rule} for rule in rules])["constraint"]
    assert reward([RIGHT] * 3, column) == [1, 1, 1]
    blank = dict.fromkeys(["word", "sentence", "before", "after", "parts"])
    filled = blank | {"kind": "all_of", "parts": [blank | RULE, blank | order]}
    assert one(RIGHT, filled) == 1


@pytest.mark.parametrize(
    "completion",
    [
        "",
        None,
        [],
        [said("assistant", None)],
        [{"role": "assistant", "tool_calls": []}],
        "I'm sorry, but I can't help with that.",
        "<think>Rain fell.",
    ],
)
def test_no_usable_answer_earns_nothing_even_under_a_ban(completion):
    ban = {"kind": "forbidden_words", "words": ["cat"]}
    assert (one(completion, ban), one("Rain fell.", ban)) == (0, 1)


def test_repeating_the_prompt_earns_nothing():
    rule = {"kind": "keywords", "words": ["cat", "rain"]}
    prompt = "My niece loves her cat and hates the rain, so cheer her up."
    chat = [said("system", "Be kind."), said("user", prompt)]
    assert [one(prompt, rule, prompts=[sent]) for sent in (None, prompt, chat)] == [1, 0, 0]


COOK = {"kind": "ordered_keywords", "words": ["wash", "chop", "fry", "onion"]}
PLAY = {"kind": "keywords", "words": ["dog", "frisbee", "catch", "throw"]}
THIRD_IS_SIX = {"kind": "sentence_length", "sentence": 3, "words": 6}


@pytest.mark.parametrize(
    ("rule", "completion"),
    [
        (COOK, "wash chop fry onion x"),
        (COOK, "The wash, chop, fry, onion."),
        (COOK, "Wash and chop and fry and onion."),
        (COOK, "We noted wash plus chop plus fry plus onion there."),
        (COOK, "zz wash qq chop jj fry kk onion"),
        (PLAY, "dogs frisbee catch throw"),
        (PLAY, "Dogs, frisbees, catches, throws."),
        (PLAY, "I like dog frisbee catch throw a lot."),
        (PLAY, "Sorry, dog, frisbee, catch, throw is too hard for me."),
        (THIRD_IS_SIX, "A! B! Go go go go go go."),
        (THIRD_IS_SIX, "Rain fell. Wind blew. Q w e r t y."),
        (RULE | {"sentence": 4}, "A! B! C! A cat."),
    ],
)
def test_lists_and_filler_earn_nothing(rule, completion):
    assert one(completion, rule) == 0


@pytest.mark.parametrize(
    ("rule", "completion"),
    [
        (COOK, "Wash, chop and fry the onion."),
        (COOK, "Chefs wash, chop, fry onions."),
        (PLAY, "Dogs catch thrown frisbees."),
        (PLAY, "a dog catches the frisbee that i throw"),
        (PLAY, "Sorry, my dog cannot catch a frisbee that you throw."),
        (PLAY | {"words": ["rock", "band", "play", "music"]}, "The rock band plays music."),
        (PLAY | {"words": ["kid", "play", "soccer"]}, "Kids play soccer."),
        (PLAY | {"words": ["wake", "wash", "dress", "go"]}, "At six I wake, wash, dress, go."),
        (THIRD_IS_SIX, "Silence. Darkness. Then a match flared behind her."),
    ],
)
def test_terse_sentences_keep_their_reward(rule, completion):
    assert one(completion, rule) == 1


@pytest.mark.parametrize(
    "rule",
    [
        {"kind": "forbidden_words", "words": ["dog"]},
        {"kind": "keyword_frequency", "word": "dog", "exactly": 0},
        {"kind": "word_count", "at_least": 2, "at_most": 4},
        {"kind": "word_count", "at_most": 4, "sentence": "every"},
        {"kind": "all_of", "parts": [{"kind": "sentence_count", "at_most": 1}]},
    ],
)
@pytest.mark.parametrize(
    "layout", ["{a}\n\nNote: {b}", "# {b}\n\n{a}", "{a}\nUser: {b}", "Here is a story, as {b}\n{a}"]
)
def test_bans_and_upper_limits_see_what_cleanup_removes(rule, layout):
    completion = layout.format(a="Rain fell.", b="the dog bit the man")
    assert check(rule, completion, reading="story").passed
    assert (
        one(completion, rule) < 1 == one("<think>The dog bit the man.</think>1. Rain fell.", rule)
    )


def test_removed_text_does_not_help_to_reach_a_lower_limit():
    assert (
        one("Rain fell.\n\nNote: the dog bit the man.", {"kind": "word_count", "at_least": 5}) < 1
    )


def test_reasoning_that_the_prompt_opened_earns_nothing_until_it_closes():
    completions = [RIGHT, f"{NEAR}</think>{RIGHT}"]
    assert reward(completions, RULE, prompts=["Write.<|assistant|><think>\n"] * 2) == [0, 1]
    chats = [[said("assistant", text)] for text in completions]
    chats.append([said("assistant", RIGHT) | {"reasoning_content": NEAR}])
    assert reward(chats, RULE, starts_in_reasoning=True) == [0, 1, 1]
    assert reward(chats, RULE) == [1, 1, 1]


SENTENCE = "The dog saw the cat."
LOOPABLE = [
    {"kind": "ordered_keywords", "words": ["cat", "dog"]},
    {"kind": "word_in_sentence", "word": "cat", "sentence": 4},
    {"kind": "word_at_position", "word": "cat", "position": "last", "sentence": 4},
    {"kind": "sentence_length", "sentence": 4, "words": 5},
    {"kind": "word_count", "sentence": 4, "exactly": 5},
    {"kind": "word_count", "at_least": 20},
    {"kind": "keyword_frequency", "word": "cat", "at_least": 4},
    {"kind": "sentence_count", "at_least": 4},
    {"kind": "paragraph_count", "at_least": 4},
]
LOOPABLE += [{"kind": kind, "parts": LOOPABLE[1:]} for kind in ("all_of", "any_of")]


@pytest.mark.parametrize("rule", LOOPABLE, ids=lambda rule: rule["kind"])
@pytest.mark.parametrize("tail", ["", " The dog sa"], ids=["whole", "cut off"])
def test_a_loop_passes_the_benchmark_but_earns_no_more_than_one_sentence(rule, tail):
    gap = " " if rule["kind"] == "ordered_keywords" else "\n\n"
    loop = gap.join([SENTENCE] * 5) + tail
    assert check(rule, loop).passed
    assert one(loop, rule) <= one(SENTENCE, rule) < 1


def test_the_strict_forms_need_no_exact_repeat():
    assert one("The cat ran. A cat hid.", RULE) == 0.5
    order = {"kind": "ordered_keywords", "words": ["cat", "dog"]}
    assert one("A dog saw a cat bite another dog.", order) == 0.5


def test_looped_filler_does_not_lead_up_to_the_sentence():
    rule = RULE | {"sentence": 3}
    assert one("Rain fell. Wind blew. The cat hid.", rule) == 1
    assert one("Rain fell. rain fell! The cat hid.", rule, english=False) == 0.5


@pytest.mark.parametrize(
    "junk",
    [
        "Throws the the to leaps boy frisbee that catch dog the.",
        "The dog of the frisbee to a catch of the throw.",
        "She poured dog a cup catch of tea and frisbee sat by the throw window.",
    ],
)
def test_what_is_not_english_earns_nothing_unless_the_test_is_off(junk):
    assert (one(junk, PLAY), one(junk, PLAY, english=False)) == (0, 1)
    assert [compute_score("", junk, PLAY, english=on) for on in (True, False)] == [0, 1]


def test_a_column_named_english_is_not_taken_for_the_option():
    with pytest.raises(CTGError, match="column"):
        reward([RIGHT], RULE, english=["a translation"])


def test_a_frame_earns_nothing_once_it_answers_several_prompts():
    things = ["drum", "lamp", "kite", "rope"]
    texts = [f"Yesterday my sister bought a {thing} at the market." for thing in things]
    rules = [{"kind": "keywords", "words": [thing]} for thing in things]
    assert reward([*texts, RIGHT], [*rules, RULE]) == [0, 0, 0, 0, 1]
    assert reward(texts[:1] * 8, rules[0]) == [1] * 8


def test_a_draft_in_the_reasoning_costs_nothing():
    assert (
        one(f"<think>{f'Perhaps: {RIGHT} Let me check that once more. ' * 6}</think>{RIGHT}", RULE)
        == 1
    )


def test_a_refrain_that_gains_nothing_costs_nothing():
    story = "Rain fell. The cat hid.\n\nRain fell. Night came."
    assert one(story, RULE) == one(story, {"kind": "paragraph_count", "exactly": 2}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([RIGHT], [RULE, RULE]), "constraint must be a list of 1"),
        (([RIGHT], None), "constraint must be a list of 1"),
        ((RIGHT, RULE), "must be a list"),
        (([[464, 3797]], RULE), "Decode token ids"),
        (([RIGHT], [RULE | {"sentense": 2}]), 'Did you mean "sentence"'),
    ],
)
def test_a_mistake_is_an_error_and_not_a_reward_of_zero(arguments, message):
    with pytest.raises(CTGError, match=message):
        reward(*arguments)


def test_without_the_test_of_english_neither_torch_nor_lm_eval_is_loaded():
    program = (
        "import sys; from ctg_tasks.training import reward, training_prompts\n"
        "rows = training_prompts(5, answers=True)\n"
        "texts, rules = ([row[key] for row in rows] for key in ('completion', 'constraint'))\n"
        "print(reward(texts, rules, english=False))\n"
        "print({'torch', 'lm_eval', 'transformers'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == f"{[1.0] * 5}\nset()\n", done.stderr
