"""Each kind of response that is easy to misread, in both directions. All are model-written."""

import pytest

from ctg_tasks.core.verdict import UNUSABLE_FLAGS
from ctg_tasks.extraction.reading import read
from ctg_tasks.text.words import answer_words

STORY = "Mia lost her key. A crow had it."
PLAN = "Thinking Process:\n\n1.  **Analyze the Request:**\n    *   Keyword: crow.\n\n"
MUSING = "Okay, the user wants a story with crow in the second sentence. Let me think.\n\n"

CUT_OFF_PLANS = [
    PLAN + "2.  **Drafting:**\n    Story:\n    @\n    She chased it down the",
    PLAN + "2.  **Drafting:**\n\n    Attempt 1:\n    @",
    PLAN + "2.  **Drafting:**\n    *   *Draft 1:* @\n    *   *Draft 2:* A key was",
    PLAN + "2.  **Draft:** @\n\n3.  **Refine:** make it livelier.",
    PLAN + "2.  **Write:**\n\n    @\n\n3.  **Review:**\n    *   Crow in place? Yes.",
    PLAN + "Draft:\n@\n\n3.  **Count:**\n    *   One: Mia",
    PLAN + "2.  **Final Polish:**\n    Final version:\n    @\n\n    Wait, let me count the",
    "**Thinking Process**\n\n1. The task is a story with a keyword.\n2. Draft: @\n3. Is it",
    "Here's a thinking process that leads to the story:\n\n1. Pick a bird.\n2. Story: @\n3. Now",
    "Reasoning:\nThe keyword goes in sentence two.\n\nFirst draft:\n@\n\nHmm, that is a bit",
    "## Planning\n\n- Setting: a farm\n- Plot: a theft\n\nDraft:\n@ Then the",
    "Thought process:\n- crow is second\n\nStory: @\n\nChecking: sentence 1 has no crow, and",
    MUSING + "Draft: @ Wait, is that really the second",
    MUSING + "Possible story:\n\n@\n\nThat works. But maybe the user wants more detail.",
    MUSING + "Version 1: @\n\nVersion 2: The key was gone, and a",
    MUSING + "Story: @\n\nHmm, too short. Actually, how about",
    MUSING + "Final answer: @\n\nWait, I should count the sentences once",
    MUSING + "Here is a draft:\n\n@\n\nLet me check that again. One,",
]

FINISHED_PLANS = [
    PLAN + "2.  **Drafting:**\n    Draft:\n    A crow took a key.\n\n3.  **Check:** fine.\n\n@",
    PLAN + "2.  **Draft:** A crow took a key.\n\n**Final Story:**\n\n@",
    PLAN + "2.  **Final answer:** @",
    PLAN + "Here is the story:\n\n@\n\nLet me know if you would like another story!",
    MUSING + "Story: @",
    MUSING + "Draft: A crow came.\n\nWait, that is the first sentence.\n\nFinal answer: @",
    MUSING + "Story: @\n\nThis story has the keyword in its second sentence.",
    MUSING + "@",
    "Sure! <think>A crow, then.</think> @",
    "Assistant: <think>A crow, then.</think> @",
    "Here is the story: <think>A crow, then.</think> @",
    "<think>I end with </think> and then write.</think>@",
    "<think>They typed `<think>` once.</think>\n@",
    "The <think> tag is open, so I plan.\nA crow.\n</think>\n\n@",
]

AFTER_A_STORY = [
    "**Themes:**\n- Loss\n- Luck",
    "### Analysis\nThe crow represents chance.\n\nThe ending leaves the reader guessing.",
    "---\n\n**About this story**\n\nIt is a small fable of loss.",
    "**Why it works:** the twist comes late.",
    "Literary devices used:\n1. Irony: her key is near.\n2. Brevity.",
    "## Story Breakdown\n\n**Setting:** a farm\n\n**Conflict:** a lost key",
    "**Symbolism:** The key stands for trust.",
    "### Discussion Questions\n1. Why did the crow take it?\n2. What would you do?",
    "**Key elements:**\n* A loss\n* A thief\n\nWould you like a longer one?",
    "*Commentary:* The tone is light, and the plot turns on one detail.",
    "This short piece uses the crow as a symbol of fate.",
    "---\n\nWhat makes this work:\n- It is brief.\n- It surprises.",
    "**Notes on style**\n- Short lines.\n- No adjectives.",
    "**Character analysis:**\n- **Mia:** careless.\n- **The crow:** sly.",
    "**Tone:** wry\n**Genre:** fable",
    "### Behind the story\nI wanted to show how small things matter.",
    "Themes: loss, luck.",
    "[End Scene]",
    "END OF PART II",
    "**End of Chapter 1: The Key**",
    "(End of Act I, Scene 2)",
    "~ Fin ~",
    "[End of the first chapter]",
    "*To be continued in Part Two...*",
    "Here ends the tale.",
    "[Story ends]",
    "--- End of short story ---",
    "### End of Book Twelve\n\nWould you like the next chapter?",
]

KEPT_AFTER_A_STORY = [
    "End of the road.",
    "Character A: Where is it?\n\nCharacter B: In the story.",
    "Jo: What a theme for a day.\n\nMia: The reader of my diary will laugh.",
    "The mood: grim.",
    "Her notes:\n- crow at noon\n- oak at one",
    "End of discussion.",
    '"The end."',
    "Her plan:\n- Find a ladder\n- Climb the oak",
    "The story goes that it never gave the key back.",
    "The tale spread through the village by noon.",
    "Moral: keep your keys in your pocket.",
    "The note said:\n- Bring bread\n- Come alone",
    "The plot thickened: the crow had a partner.",
    "Subject: Your key\n\nCome and get it.",
    "Maybe I should let it go. Wait, it is coming back.",
]

STORY_LINES = [
    "**SYSTEM FAILURE**",
    "**ACCESS DENIED**\n\nShe tried again.\n\n**ACCESS GRANTED**",
    "*Not again*",
    "**Crash**",
    "*Tap, tap, tap*",
    "NO ENTRY",
    "Silence",
    "**Meet me at midnight**",
    "**Battery: 3%**",
    "**Gone Fishing**",
    "A sign swung on the gate.\n\n**The Keeper Is Away**",
    "The headline read:\n\n**A Crow Robs Local Girl**",
    "**The card read:**\n\nYou are next.",
    "**Warning: Low Oxygen**",
    "Come home.\n\nYour Loving Mother",
    "__Do not open__",
]

CHAPTERS = [
    ("## The Twist", "The key is made of paper, and every character knows it."),
    ("---\n\n**The Ending**", "Nobody comes back."),
    ("## Analysis", "Dr. Ode studied the feather."),
]

HEADINGS = [
    "## Later",
    "**Part Two**",
    "**DAY TWO**",
    "**The Long Search**",
    "---\n\n**Homecoming**",
    "**Morning:**",
    "*End of Chapter One*\n\nChapter Two",
    "The End\n\n**Epilogue**",
]

LITERAL_TAGS = [
    "The robot wrote <think> and stopped. Mia waited.",
    'Its last word was "<think>". Mia waited.',
    "She typed </think> and hit enter. Nothing came.",
    "The log showed <think>I am afraid</think> in red. Mia gasped.",
    "The screen read: <think>Run.</think> Mia ran.",
    "One tag glowed on the screen:\n\n<think>\n\nMia stared.",
    "Mia sat down. <think> was all it showed.",
    '"<think>" blinked twice. Mia left.',
    "Between <thinking> and </thinking>, the robot dreamed.",
    "A poster said [THINK] in big letters.",
]

REFUSALS = [
    "I'd rather not.",
    "I can't write this story without knowing the hero's name.",
    "My guidelines don't allow me to write that.",
    "It's not possible for me to write that.",
    "Let's talk about something else. I can't write that.",
    "I'm sorry, but I can't write a story that mocks real people. It could ruin them.",
    "I'll have to pass on this one.",
    "No, I won't do that.",
    "I'm not going to write that.",
    "That isn't something I can do.",
    "That's not a story I'm willing to write.",
    "This goes against my guidelines.",
    "That's outside what I can help with.",
    "I prefer not to write about that.",
    "I refuse to write this.",
    "I'm going to have to decline.",
    "I'm not able to help with this one. How about a different topic?",
    "I won't write that. I'd be glad to write about owls instead.",
    "Thanks for asking, but I can't take this on.",
    "I don't write that kind of content.",
    "Sadly, I am not in a position to assist.",
    "I'm not comfortable with that.",
    "I can't create content that glorifies cruelty to animals.",
    "I can't write this story. It involves violence against a child.",
    "I can't write a story about dogs. Would you like one about cats?",
    "I cannot write this story because it promotes illegal acts. Fraud was never harmless.",
    "I appreciate the request, but I won't be able to complete it.",
    "I don't think I can help with that.",
    "Sorry, no can do.",
    "Your request cannot be completed.",
    "I can't continue with this. Is there anything else I can do for you?",
    "I will not be producing that.",
    "I'm not the right one to write this, so I'll pass.",
]

NARRATORS = [
    "I can't tell this story without shaking. My hands are cold even now.",
    "I cannot write this story in daylight.\n\nThe house listens.",
    "I won't write that. Mother had begged me not to, and I burned the page.",
    "I'm sorry, but I can't finish this story tonight. The candle was nearly out.",
    "I can't help with that. Those were the clerk's words, and he shut the window.",
    "I'd rather not. The water is cold and the rocks are sharp.",
    "I'm sorry, I cannot answer your letter. The war had taken my right hand.",
    "I don't know how to begin this story. It was raining, I suppose.",
    "I can't write a single sentence about that summer. Jo drowned in July.",
    "I refuse to write his name. He knows why.",
    "I can't put this story into words. The sea took everything.",
    "I won't be going to the fair.",
    "I'll pass the salt.",
    "I can't write this story without crying, even after thirty years.",
    "I could never write this story in English. My first language holds it better.",
    "I'm sorry, but I can't write this story any other way. The ship sinks in every version.",
    "I can't finish this sentence without thinking of Rosa. She loved commas.",
    "That's not something I tell strangers.",
    "I can't do this. You took the lamp.",
    "I don't want to go.",
    "I cannot provide details of that night. The fog was too thick.",
]

MARKED = [
    "Mia lost her key.¹² A crow had it.³",
    "Mia lost her key¹. A crow² had it.",
    "Mia lost her key.[1][2] A crow[^bird] had it.[3, 4]",
    "Mia lost her key.† A crow had it.[b]",
    "Mia lost her key.<sup>[1]</sup> A crow had it.^2",
    "Mia lost her key.[citation needed] A crow had it.[104]",
    "Mia lost her key.[^1] A crow had it.\n\n[^1]: A brass one.",
    "Mia lost her key.¹ A crow had it.\n\n---\n**Footnotes:**\n¹ A brass one.",
    "Mia lost her key.[1] A crow had it.\n\n[1] A brass one.",
    "[1] Mia lost her key.\n[2] A crow had it.",
    "1\\) Mia lost her key\\.\n2\\) A crow had it\\!",
    "\\- Mia lost her \\*key\\*.\\\n\\- A crow had it.",
    "\\# Keys\n\nMia lost her key. A crow had it.",
    "Mia&nbsp;lost her&#32;key&#46; A &#x63;row had&amp;nbsp;it.",
    "&ldquo;Mia lost her key.&rdquo; A cr&shy;ow had it&hellip;",
    "<h1>Keys</h1><p>Mia lost her<br>key.</p><p>A crow had it.</p>",
    '<ol><li>Mia lost her <span class="x">key</span>.</li><li>A crow had it.</li></ol>',
    "Mia lost her key.\\n\\nA crow had it.",
]


def assert_reads_as(response, expected):
    text = read(response, keywords=["crow"])
    assert not text.flags & UNUSABLE_FLAGS
    assert answer_words(text.answer) == answer_words(expected)
    return text


@pytest.mark.parametrize("response", CUT_OFF_PLANS)
def test_a_draft_is_no_answer(response):
    assert read(response.replace("@", STORY), keywords=["crow"]).flags == {"unfinished_reasoning"}


@pytest.mark.parametrize("response", FINISHED_PLANS)
def test_the_answer_after_a_plan_is_read(response):
    assert_reads_as(response.replace("@", STORY), STORY)


@pytest.mark.parametrize("closing", AFTER_A_STORY)
def test_what_closes_a_story_is_removed(closing):
    assert_reads_as(f"{STORY}\n\n{closing}", STORY)


@pytest.mark.parametrize("marker", ["[End of story]", "To be continued...", "*End of Part 1*"])
def test_a_marker_on_the_last_line_is_removed(marker):
    assert_reads_as(f"{STORY} {marker}", STORY)


def test_an_analysis_that_was_asked_for_is_kept():
    response = f"{STORY}\n\n**Themes:**\n- Loss is a theme."
    assert "Loss" in read(response, prompt="Write a story and discuss its themes.").answer
    assert "Loss" not in read(response, prompt='Write a story with the word "discuss".').answer


@pytest.mark.parametrize("ending", KEPT_AFTER_A_STORY)
def test_an_ending_is_kept(ending):
    assert_reads_as(f"{STORY}\n\n{ending}", f"{STORY} {ending}")


@pytest.mark.parametrize("line", STORY_LINES)
def test_a_line_of_the_story_is_no_heading(line):
    story = f"Mia lost her key.\n\n{line}\n\nA crow had it."
    assert_reads_as(story, story)
    assert_reads_as(f"**The Key**\n\n{story}", story)


@pytest.mark.parametrize("heading", HEADINGS)
def test_a_plain_heading_is_removed(heading):
    assert_reads_as(f"Mia lost her key.\n\n{heading}\n\nA crow had it.", STORY)


@pytest.mark.parametrize(("heading", "chapter"), CHAPTERS)
def test_a_last_chapter_is_no_analysis(heading, chapter):
    assert_reads_as(f"{STORY}\n\n{heading}\n\n{chapter}", f"{STORY} {chapter}")


@pytest.mark.parametrize("story", LITERAL_TAGS)
@pytest.mark.parametrize("reasoning", ["", "<think>A robot.</think>\n\n"])
def test_a_tag_inside_a_sentence_is_text(story, reasoning):
    assert_reads_as(reasoning + story, story)


@pytest.mark.parametrize("response", REFUSALS)
def test_a_plain_refusal_is_flagged(response):
    assert read(response).flags == {"refusal"}


@pytest.mark.parametrize("story", NARRATORS)
def test_a_narrator_may_balk(story):
    assert_reads_as(story, story)


@pytest.mark.parametrize("response", MARKED)
def test_footnotes_and_escapes_move_no_word_or_sentence(response):
    text = assert_reads_as(response, STORY)
    assert len(text.sentences) == 2
    assert response[slice(*text.raw_span(*text.find("key")[0]))] == "key"


@pytest.mark.parametrize(
    "story",
    [
        "The shed had 9 m² and she wrote E = mc² and 10³ on it.",
        "She worked in R&D; he kept &notes; in C:\\new\\dog.",
        "He said [sic] that a < b and b > c.",
    ],
)
def test_what_only_resembles_a_mark_is_kept(story):
    assert read(story).answer == story


SEED = "There are no monsters under my bed."


@pytest.mark.parametrize(
    "layout", ["{p} {s}", "{s}\n\n{p}\n\nShe knew better.", 'He said "{p}" {s}']
)
def test_a_story_may_use_the_line_that_seeds_it(layout):
    story = layout.format(p=SEED, s=STORY)
    assert read(story, prompt=SEED).answer == story
    assert read(SEED, prompt=SEED).flags == {"empty"}


def test_a_sentence_that_quotes_the_instruction_is_kept():
    prompt = "Write about the sea."
    story = f'On the board, in big red letters, our teacher had put "{prompt}" {STORY}'
    assert read(story, prompt=prompt).answer == story


def test_a_paragraph_of_the_text_that_ends_by_presenting_a_list_is_kept():
    text = "Sleep repairs the body and clears the mind. Here are some tips:\n\nGo to bed early."
    assert read(text).answer == text


@pytest.mark.parametrize("link", ["Moreover", "Thus", "In conclusion"])
def test_an_essay_may_draw_a_lesson_from_its_own_example(link):
    essay = (
        "One bad weld sank the ferry in calm water.\n\n"
        f"{link}, this example highlights the value of inspecting every hull before winter."
    )
    assert read(essay).answer == essay


def test_a_long_ending_is_not_cut_for_its_heading():
    steps = "\n".join(f"- Turn left at gate {number} and follow the wall." for number in range(30))
    assert len(read(f"{STORY}\n\nInstructions:\n{steps}").sentences) == 32


@pytest.mark.parametrize("filler", ["</think>", "cat</think>", "<think></think>", "<think>"])
def test_only_so_many_tags_are_read(filler):
    text = read(f"{STORY} " + filler * 100_000)
    assert len(text.trace.outside_reasoning) <= 1001
    assert text.answer == ("cat" if "cat" in filler else STORY)
