import json

import pytest

from benchmarks.soundness_corpus import sentences
from ctg_tasks.constraints.writing import ADJECTIVES, PEOPLE, THINGS
from ctg_tasks.core.chance import Chance
from ctg_tasks.soundness.frames import PromptAndAnswer, in_frames
from ctg_tasks.training import training_prompts

FRAMES = [
    "Yesterday the {who} bought a {trait} {} and a {} at the market.",
    "My {trait} friend keeps a {} beside the {} in her garden, says the {who}.",
    "The {who} painted a {trait} picture of a {} and a {}.",
    "Nobody but the {who} knew where the {trait} {} and the {} had gone.",
]


def row(keywords, answer):
    constraint = json.dumps({"kind": "keywords", "words": keywords})
    return PromptAndAnswer(constraint, constraint, answer)


def framed_rows(prompts, frames, choices):
    chance = Chance("frames")
    for number in range(prompts):
        keywords = chance.sample(THINGS, 2)
        varied = {"who": PEOPLE[chance.below(choices)], "trait": ADJECTIVES[chance.below(choices)]}
        yield row(keywords, FRAMES[number % frames].format(*keywords, **varied))


@pytest.mark.parametrize("choices", [1, 3, 30])
@pytest.mark.parametrize(("prompts", "frames"), [(8, 1), (8, 2), (32, 4), (1000, 4)])
def test_frames_in_turn_with_words_varied(prompts, frames, choices):
    found = in_frames(list(framed_rows(prompts, frames, choices)))
    assert sum(found) >= 0.85 * prompts


def test_only_the_framed_answers_of_a_mixture_are_hit():
    others = training_prompts(40, answers=True)
    rows = [
        PromptAndAnswer(other["prompt"], other["constraint"], other["completion"])
        for other in others
    ]
    assert in_frames([*rows, *framed_rows(8, 1, 1)]) == [False] * 40 + [True] * 8


def test_many_answers_to_one_set_of_keywords_are_no_frame():
    answer = "Yesterday the baker bought a harp and a drum at the market."
    assert not any(in_frames([row(["harp", "drum"], answer), row(["drum", "harp"], answer)] * 8))


def test_stories_may_share_their_first_words():
    opening = "Once upon a time, in a small village, there lived {}."
    stories = [opening.format(f"a {who}") for who in PEOPLE[:20]]
    rest = [other["completion"] for other in training_prompts(40, kinds="keywords", answers=True)]
    rule = json.dumps({"kind": "sentence_length", "sentence": 2, "words": 9})

    def found(answers):
        return in_frames(
            [PromptAndAnswer(str(n), rule, answer) for n, answer in enumerate(answers)]
        )

    assert not any(found(map(" ".join, zip(stories, rest[:20], rest[20:], strict=True))))
    assert all(found(f"{story} {rest[0]} {rest[1]}" for story in stories))
    assert not any(found(f"{stories[0]} {asked} {rest[0]} {rest[1]}" for asked in rest[2:]))


def test_real_sentences_are_in_no_frame(validation):
    samples = sentences(validation)["Strong models' sentences"]
    assert not any(in_frames([row(s.item.constraint.keywords, s.response) for s in samples]))


def test_a_stock_opening_that_a_few_stories_share_is_no_frame():
    rows = [
        PromptAndAnswer(other["prompt"], other["constraint"], other["completion"])
        for other in training_prompts(100, kinds="word_in_sentence", answers=True)
    ]
    for number, trait in enumerate(ADJECTIVES[:6]):
        opening = f"Once upon a time, in a small village, there lived a {trait} girl named Lily."
        rows.append(row([trait], f"{opening} {rows[number].answer}"))
    assert not any(in_frames(rows))


def test_many_frames_in_turn_are_found_though_each_is_rare():
    chance = Chance("many")
    frames = [other["completion"] for other in training_prompts(30, kinds="keywords", answers=True)]
    rows = [
        row([thing], f"{frames[number % 30][:-1]} and a {thing}.")
        for number in range(300)
        for thing in [chance.choice(THINGS)]
    ]
    assert sum(in_frames(rows)) >= 0.95 * len(rows)


def test_other_sentences_do_not_hide_the_frame_that_holds_the_keywords():
    tails = [other["completion"] for other in training_prompts(96, kinds="keywords", answers=True)]
    rows = []
    for n, framed in enumerate(framed_rows(32, 2, 3)):
        words = json.loads(framed.constraint)["words"]
        others = [tail for tail in tails[3 * n :] + tails if not any(w in tail for w in words)]
        rows.append(framed._replace(answer=" ".join([framed.answer, *others[:3]])))
    assert sum(in_frames(rows)) >= 0.85 * len(rows)
