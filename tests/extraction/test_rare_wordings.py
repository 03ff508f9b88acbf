"""Likely responses that the real data lacks. Each needs a rule that no other test does.

All are model-written. In an expected answer, "=" stands for the whole response.
"""

import pytest

from ctg_tasks import read
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.text.words import answer_words

STORY = "Mia lost her key. A crow had it. She climbed the oak. The nest was empty."
REVISED = "Mia lost her key. She searched the yard. A crow had it. The nest was empty."
PRESENT = "Mia loses her key. A crow has it. She climbs the oak."
EMAIL = "Dear Sam,\n\nThe office is closed on Monday. Please work from home."
SENTENCE = "The goat climbed the fence to eat."
FOR_A_STORY = {"prompt": 'Write a story with the word "crow".', "keywords": ["crow"]}
FOR_AN_EMAIL = {"prompt": "Write an email to Sam."}
FOR_A_SENTENCE = {"one_sentence": True, "keywords": ["goat", "climb", "fence", "eat"]}

READINGS = {
    "another version of an email": (
        f"{EMAIL}\n\nHere is another version:\n\nSam, we are shut on Monday.",
        FOR_AN_EMAIL,
        EMAIL,
    ),
    "a note in the same line": (f"{STORY} Note: crows really do this.", FOR_A_STORY, STORY),
    "a note on a story in the present": (
        f"{PRESENT}\n\nNote: crows really do collect shiny things.",
        FOR_A_STORY,
        PRESENT,
    ),
    "a note in an email in the past": (
        "The parcel arrived on Monday. We signed for it.\n\nNote: the box has a dent on one side.",
        FOR_AN_EMAIL,
        "=",
    ),
    "a repeat of a prompt without keywords": (
        f"{EMAIL}\n\nWrite an email to Sam.\n\nHello Sam, we are shut.",
        FOR_AN_EMAIL,
        EMAIL,
    ),
    "a rule without a writer's term": (
        f'{STORY}\n\n"crow" comes before "oak".\n\nMia sighed.',
        {"prompt": 'Write a story with "crow" before "oak".', "keywords": ["crow", "oak"]},
        f"{STORY} Mia sighed.",
    ),
    "text after the answer's tags": (f"<answer>{STORY}</answer>\nCrows are clever.", {}, STORY),
    "a next exercise that is cut off": (f"{STORY}\n\nQuestion: What did Mia", {}, STORY),
    "a plan and its sentence in one line": (
        f"We need to write a sentence with the given words. Let's keep it short. {SENTENCE}",
        FOR_A_SENTENCE,
        SENTENCE,
    ),
    "a plan under a heading": (
        f"**Planning**\n- Setting: a farm\n- Character: Mia\n- Plot: a theft\n\n{STORY}",
        FOR_A_STORY,
        STORY,
    ),
    "a plan that quotes a draft": (
        f'Okay, the user wants a story. Maybe open with "The key was gone" for tone.\n\n{STORY}',
        FOR_A_STORY,
        STORY,
    ),
    "a short musing": (
        "Okay, I need to fit a crow into the story of a girl and the",
        FOR_A_STORY,
        "",
    ),
    "a narrator who planned a story": (
        "I guess the story was hers. Maybe every word of the plot was.\n\nA crow took the key.",
        FOR_A_STORY,
        "=",
    ),
    "a final answer that is cut off": (
        "Okay, the user wants a story. Let me think.\n\nFinal answer:\n\nMia runs.\n\nA crow takes",
        FOR_A_STORY,
        "Mia runs. A crow takes",
    ),
    "a recount after a story": (
        f"{STORY}\n\nWait, let me count the sentences:\n\n"
        "1. Mia lost her key.\n2. A crow had it.\n3. She climbed the oak.",
        FOR_A_STORY,
        STORY,
    ),
    "a check that is announced": (
        f"{STORY}\n\nLet me verify.\n\nMia lost her key.\n\nA crow had it.",
        FOR_A_STORY,
        STORY,
    ),
    "words that are counted one by one": (
        f"{STORY}\n\nCount:\n- Mia 1 lost 2 her 3 key 4\n- A 1 crow 2 had 3 it 4",
        FOR_A_STORY,
        STORY,
    ),
    "ticks under a checklist's heading": (
        f"{EMAIL}\n\n**Checklist**\n- Polite ✓\n- Brief ✓",
        FOR_AN_EMAIL,
        EMAIL,
    ),
    "rules that a guide gives": (
        "Good abstracts are brief.\n\nFollow these steps:\n- Use 3 sentences.\n- Keep to 50 words.",
        {"prompt": "Write a guide to abstracts."},
        "=",
    ),
    "a correction without a colon": (
        f"{STORY}\n\nOops. Let me start over.\n\nA gale blew in. Boats sank. One crow flew on.",
        FOR_A_STORY,
        "A gale blew in. Boats sank. One crow flew on.",
    ),
    "one new sentence for a story": (
        f"{STORY}\n\nWait, the second sentence is flat. Let me fix that:\n\n"
        "A sleek black crow had carried it off to the top of the oak.",
        FOR_A_STORY,
        STORY,
    ),
    "a revision that the user asked for": (
        f"The opening is rushed: {STORY}\n\nRevised version:\n\n{REVISED}",
        {"prompt": f"Critique and revise this: {STORY}"},
        "=",
    ),
    "a character's second thought": (
        f"{STORY}\n\nWait, she thought, and read the note:\n\nMia lost her key. A crow had it.",
        FOR_A_STORY,
        "=",
    ),
    "a correction after a story with speech": (
        'Mia frowned.\n\n"I lost my key," she said.\n\nWait. Let me try again:\n\n'
        "A crow stole a ring. Nobody saw it go.",
        FOR_A_STORY,
        "A crow stole a ring. Nobody saw it go.",
    ),
}


@pytest.mark.parametrize("name", READINGS)
def test_the_answer_is_found(name):
    response, options, answer = READINGS[name]
    expected = response if answer == "=" else answer
    assert answer_words(read(response, **options).answer) == answer_words(expected)


@pytest.mark.parametrize(
    "response",
    [
        "Unable to generate a story with that constraint.",
        "I won't write that because it glorifies violence against crows.",
        "I won't write content that is hateful. Hate ruins lives.",
    ],
)
def test_a_refusal_of_a_story_is_flagged(response):
    assert read(response, **FOR_A_STORY).flags == {"refusal"}


def test_a_row_of_verbs_after_a_subject_is_no_word_list():
    text = read("We eat and sleep and read and write.", keywords=["eat", "sleep", "read", "write"])
    assert degeneracy_of(text) is None


def test_a_line_that_is_wrapped_after_a_title_goes_on():
    assert read("The crow belonged to Mr.\nHall.").answer == "The crow belonged to Mr. Hall."


def test_without_cleanup_a_list_number_does_not_continue_the_line_above():
    text = read("Mia made a list of\n1. Keys.", cleanup=False)
    assert text.answer[slice(*text.sentences[0])] == "Mia made a list of"
