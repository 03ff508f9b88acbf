"""Self-corrections, and text that only looks like one. All of it is model-written."""

import pytest

from ctg_tasks import Keywords, WordInSentence, read

STORY_PROMPT = WordInSentence(word="cat", sentence=3).prompt()
WORDS = ("dog", "ball", "throw")
GOOD = "Rain fell on the town. Mia opened the door. A cat sat on the step. She let it in."
LATE = "Rain fell on the town. Mia opened the door. The wind howled outside. A cat sat on the step."
OTHER = "The ship left at dawn. The crew sang. The wind rose. A cat hid below."
RIGHT, WRONG = "I throw the ball and my dog chases it.", "The dog chased the ball."


def story_in(response, prompt=STORY_PROMPT):
    return read(response, prompt=prompt, keywords=["cat"]).answer


def sentence_in(response):
    prompt = Keywords(words=WORDS).prompt()
    return read(response, prompt=prompt, keywords=WORDS, one_sentence=True).answer


@pytest.mark.parametrize(("draft", "last"), [(LATE, GOOD), (GOOD, LATE), (GOOD, OTHER)])
@pytest.mark.parametrize(
    "note", ["", '\n\nIn this revised version, the third sentence contains "cat".']
)
@pytest.mark.parametrize(
    "correction",
    [
        'Wait, "cat" is in the 4th sentence. Let me fix that:',
        "Wait, I forgot the cat. Let me try again:",
        'Wait, I need the word "cat" in the third sentence.',
        "Wait, that's not quite right. Let me try again:",
        "Actually, here's a better version:",
        "Oops, I made a mistake. Here's another try:",
        "**Revised story:**",
    ],
)
def test_the_last_story_stands_whether_it_passes_or_not(draft, correction, last, note):
    assert story_in(f"{draft}\n\n{correction}\n\n{last}{note}") == last


@pytest.mark.parametrize(
    "rest",
    [
        'Wait, I forgot "throw".\n\n@',
        'Wait, I forgot "throw". Let me fix that:\n\n@\n\nThe revised sentence uses all keywords.',
    ],
)
def test_the_last_sentence_stands(rest):
    assert sentence_in(f"{WRONG}\n\n{rest.replace('@', RIGHT)}") == RIGHT


@pytest.mark.parametrize(
    "rest",
    [
        "This sentence uses all three keywords. Would you like a revised version? I can add more.",
        "Let me know if you need anything else, and I'll adjust it!\n\nHave a great day!",
        "This uses all three keywords in one complete sentence.\n\nLet me know if you'd like more!",
        "This is a complete sentence: it has a subject, a verb and an object.",
        "This is a complete sentence.\n\nYou could also add throw to the dog and ball idea.",
        "Wait, let me check the keywords:\n- dog ✓\n- ball ✓\n- throw ✓",
    ],
)
def test_a_note_does_not_replace_the_sentence(rest):
    assert sentence_in(f"{RIGHT}\n\n{rest}") == RIGHT


@pytest.mark.parametrize(
    "rest",
    [
        'The word "cat" is in the third sentence. Let me know if you\'d like a revised version!'
        "\n\nHappy reading!",
        'Wait, I need to check the third sentence:\n\n"A cat sat on the step."\n\nIt has "cat".',
        "Wait, the third sentence should be livelier. Let me fix that:\n\nA cat howled outside.",
        "Wait, that has 20 words.",
        "Wait, that has 20 words. Revised:",
    ],
)
def test_a_note_or_one_new_sentence_does_not_replace_the_story(rest):
    assert story_in(f"{GOOD}\n\n{rest}") == GOOD


def test_the_whole_story_may_follow_a_new_sentence():
    mended = "Wait, sentence 3 lacks it. Revised third sentence:\n\nA cat sat on the step."
    assert story_in(f"{LATE}\n\n{mended}\n\nHere is the full story:\n\n{GOOD}") == GOOD


@pytest.mark.parametrize(
    "text",
    [
        "Nora had written for years. Only her cat believed in her. The revised draft ran to 90,000 "
        "words. She mailed it on a Tuesday. In spring, the phone rang.",
        "Lily entered the contest. The story had to be exactly 100 words. Lily kept trying again "
        "and again. At dawn she finished.",
        "Today a child asked for a tale. I wrote the first sentence and hated it. Let me start "
        "over. This time, I began with the moon.",
        "The book was too long. I'll trim the opening paragraph tomorrow, I promised myself. Then "
        "I went to bed.",
        "I found a note. I read it twice. I realized the last sentence was in my mother's hand.",
        "I was born on a ship.\n\nWait. Let me start over.\n\nThe harbour was my first home.",
        "Maya wrote a poem. The teacher frowned. That night, Maya wrote a revised version:\n\n"
        "The moon is a bowl of milk.\nI drink it slowly.",
        "We fell down, we got up,\nWe drank the bitter cup.\nLet's start over, you and I,\nUnder "
        "the same old sky.\n\nThe years went by,\nThe house grew cold.\nLet's start over, you and "
        "I,\nUnder the same old sky.",
    ],
)
def test_a_story_may_speak_of_writing_or_of_starting_over(text):
    assert story_in(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Dear Mr. Hall,\n\nAs requested, I have attached the revised draft of the contract. The "
        "delivery date is now 3 May.\n\nKind regards,\nAna",
        "Dear Sam,\n\nThanks for the notes. I'll fix the second paragraph tonight and send it "
        "over. The rest can wait until Monday.\n\nBest,\nJo",
        "Good writing is rewriting. Start with a rough draft.\n\nRewriting the first sentence is "
        "often the hardest part. Read it aloud, and cut what you do not need.",
    ],
)
def test_so_may_a_letter_or_an_article(text):
    assert story_in(text, "Write an email or a blog post.") == text


def test_a_characters_ticked_list_is_no_check_of_the_rules():
    rest = "That night she wrote a list:\n\n- Buy milk ✓\n- Feed the cat ✓\n- Call Mom ✓"
    assert story_in(f"{GOOD}\n\n{rest}").endswith("Call Mom ✓")
