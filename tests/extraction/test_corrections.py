"""Talk about the last answer is no part of a retry. The wordings are model-written."""

import pytest

from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.reading import read_for

STORY = "Mara found a coin. The cat watched her from the wall. She walked home."
RETRY = Request("Generate a story.", ("cat",), False, is_retry=True)


def answer(response, request=RETRY):
    text = read_for(response, request, True, "")
    return text.answer, set(text.flags)


@pytest.mark.parametrize(
    "response",
    [
        "You're right, I apologize for the mistake. Here's the corrected story:\n\n{}",
        'Thank you for pointing that out. I have moved "cat" to the second sentence.\n\n{}',
        "You're absolutely right. {}",
        "Sorry about that! {}",
        "I apologize, here is the fixed version: {}",
        "I see, the word was in the wrong place. Let me fix that.\n\n{}",
        "That answer is wrong. {}",
        "Oops! Good catch.\n\n{}",
        "You are correct, my previous answer did not meet the constraint.\n\n{}",
        '{}\n\nNow "cat" is in the second sentence.',
        '{}\n\nI moved "cat" to sentence 2, as you asked.',
        "{} Is this correct now?",
    ],
)
def test_only_the_story_is_left(response):
    assert answer(response.format(STORY)) == (STORY, set())


@pytest.mark.parametrize(
    "story",
    [
        f"It was a mistake to leave the gate open. {STORY}",
        f'"You\'re right," Tom said. {STORY}',
        f"I was wrong about the rain. {STORY}",
        f"{STORY} Now the house was quiet.",
        f"{STORY} She never forgot the answer.",
        f'{STORY} The sign on the door read "Cat".',
        f"{STORY} He wrote an apology that night.",
    ],
)
def test_a_story_that_speaks_of_mistakes_is_kept_whole(story):
    assert answer(story) == (story, set())


def test_a_first_answer_may_begin_so():
    story = f"You're absolutely right. {STORY}"
    assert answer(story, RETRY._replace(is_retry=False))[0] == story
