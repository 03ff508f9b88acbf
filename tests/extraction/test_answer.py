"""What is removed from a response, and what only looks as if it should be."""

import pytest

from ctg_tasks import SentenceLength, WordInSentence, WordOrder
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import UNUSABLE_FLAGS
from ctg_tasks.extraction.reading import read
from ctg_tasks.scoring.judging import score_responses
from ctg_tasks.tasks.item import item_of

KEYWORDS = ("goat", "climb", "fence", "eat")
SENTENCE = "The goat climbed the fence to eat."
STORY = "Mia lost her key. A crow had it."

AROUND_A_SENTENCE = {
    "assent": "Sure! @",
    "assent on its own line": "Of course! 😊\n\n@",
    "lead-in": "Here's a sentence with those words:\n\n@",
    "lead-in on the same line": "Sure, here is a sentence: @",
    "lead-in with a dash": "Here's one possible sentence — @",
    "lead-in with a full stop": "Here is a sentence with goat, climb, fence and eat. @",
    "lead-in that lists the keywords": "Here is one with the words: goat, climb, fence, eat:\n@",
    "lead-in that ends with a list": "A sentence with the keywords: goat, climb, fence, eat. @",
    "lead-in that quotes them": 'Using "goat", "climb", "fence" and "eat", we get: @',
    "any lead-in above a gap": "To get a goat to climb a fence and eat, I came to this:\n\n@",
    "here you go": "Here you go: @",
    "suggestion": "How about this: @",
    "possible sentence": "One possible sentence could be: @",
    "announcement": "Okay, I'll write a sentence with the given words.\n@",
    "chat": "What a funny bunch of words!\n\n@",
    "two lead-ins": "Certainly!\n\nHappy to help. Here it is:\n\n**Sentence:** @",
    "label": "Answer: @",
    "label on its own line": "**Sentence:**\n@",
    "keywords above": "Keywords: goat, climb, fence, eat\nSentence: @",
    "keywords beside": "Concepts: goat, climb, fence, eat Sentence: @",
    "bare keywords above": "goat, climb, fence, eat\n\n@",
    "question and answer": "Q: What is a sentence?\nA: @",
    "apology": "I apologize for the confusion. @",
    "complaint": "These words are hard to combine, but I'll try. @",
    "plan": "To make a sentence with goat, climb, fence and eat, I mind the order.\n\n@",
    "steps": "Step 1: List the words.\nStep 2: Join them.\n\nAnswer: @",
    "glosses": "1. Goat: an animal.\n2. Climb: to go up.\n\nSo, the sentence would be:\n\n@",
    "words in turn": "1. Goat.\n2. Climb.\n3. Fence.\n\nThe sentence is: @",
    "clauses in turn": "- A goat is hungry.\n- It climbs a fence.\n\nSentence: @",
    "a role in a list": "1. Goat: a pet.\n2. Instruction: join them.\n\nThe answer is: @",
    "options, then another": "1. @\n2. Goats climb.\n\nThe sentence is: Goats eat.",
    "bold glosses": "- **Fence** - a barrier.\n- **Eat** - to feed.\nThe complete sentence is: @",
    "glosses after a lead-in": "The words:\n\ngoat (noun)\nclimb (verb)\n\nHere is a sentence: @",
    "glosses below": "@\n\n1. Goat: an animal.\n2. Climb: to go up.\n\nSentence: Goats climb.",
    "claim": "@ It includes goat, climb, fence and eat.",
    "more keywords above": ", and hay.\n\n@",
    "title": "**The Hungry Goat**\n\n@",
    "heading": "## Example\n@",
    "only a heading": "# @",
    "bold": "**@**",
    "block quote": "> *@*",
    "code fence": "```text\n@\n```",
    "bullet": "- @\n- A goat ate.",
    "options": "Option 1: @\nOption 2: A goat ate.",
    "options on one line": "Here are two sentences: 1. @ 2. A goat ate.",
    "unmarked alternatives": "@\nA goat eats after it climbs a fence.",
    "or": "@\nOr: A bird sang.",
    "note on the same line": "@ This sentence uses all four words.",
    "note on the next line": "@\nIn this sentence, the goat is hungry.",
    "note in brackets": "@ (Note: I changed the tense.)",
    "keywords in brackets": "@ (goat, climb, fence, eat)",
    "keywords below": "@\ngoat, climb, fence, eat",
    "keywords are in order": '@ The words "goat" and "eat" appear in the specified order.',
    "explanation": "@\nExplanation:\n- goat: the subject",
    "offer": "@ Let me know if you'd like another!",
    "word count": "@ (7 words)",
    "next exercise": "@\nGenerate a sentence with keywords: cow, jump, moon.\nA cow jumped.",
    "end of turn": "@<|im_end|>\n<|im_start|>user\nThanks, goat.",
    "header of a turn": "<|start_header_id|>assistant<|end_header_id|>\n\n@<|eot_id|>",
    "role name": "assistant\n@",
    "next turn": "Assistant: @\nUser: Now one with a cow.",
    "instruction tags": "<s>[INST] Use a goat. [/INST] @</s>",
    "answer tags": "The goat comes first.\n<answer>@</answer>",
    "reasoning": "<think>\nA goat... a fence.\n</think>\n\n@",
    "reasoning twice": "<think>goat</think><think>fence</think>@",
    "reasoning without an opening": "Goat first, I suppose.\n</think>\n@",
    "other reasoning tags": "[THINK]A goat.[/THINK]@",
    "channels": "analysisWe need a goat.assistantfinal@",
    "final answer": "A goat is an animal.\n\nIt can climb.\n\n**Final answer:** @",
    "one thought": "We need to write a sentence with the given words.\n\n@",
    "greeting": "Ooh, tricky one!\n\n@",
    "greeting that holds a keyword": "Let me climb to this challenge!\n\n@",
    "order above": "**Sequence:** goat > climb > fence > eat\n@",
    "order as a sum": "goat + climb + fence + eat = @",
    "order in a table": "| Word | Place |\n|---|---|\n| goat | 1 |\n| climb | 2 |\n\n@",
    "order as ticks": "@ goat ✔ climb ✔ fence ✔ eat ✔",
    "plan with a list": "Plan:\n- Open with the goat\n- End with eat\n\n@",
    "restated question": "Sure!\nQuestion: one sentence, please\nAnswer: @",
    "glued role name": "@user\nNow a cow.",
    "unknown special token": "@<|reserved_17|>A goat ate.",
    "json": '{"keywords": ["goat", "climb"], "reason": "Goats do.", "output": "@"}',
    "json after a lead-in": 'Here it is:\n```json\n{"title": "Goat", "line": "@"}\n```',
    "refusal, then an attempt": "I can't make a sentence with these words. But here is a try: @",
}

AROUND_A_STORY = {
    "lead-in": 'Sure! Here is a story with "crow" in the 2nd sentence:\n\n@',
    "lead-in of two sentences": "Here is a tale about keys. It is short and has a bird:\n\n@",
    "lead-in with a full stop": "Here's a short story about a crow.\n\n@",
    "lead-in and title": "Certainly! Here's your story:\n\n---\n\n### The Key\n\n@\n\n---",
    "title above the lead-in": "# Story\nHere is a story for you:\n@",
    "plain title": "A Walk through the Woods\n@",
    "quoted title": '"The Lost Key"\n\n@',
    "title as a question": "**Who Took the Key?**\n\n@",
    "title without capitals": "The lost key\n\n@",
    "underlined title": "Keys and crows in town\n=====\n@",
    "title after a label": "Story: The Lost Key\n\n@",
    "bracketed title": "<<The Lost Key>> @",
    "title on the same line": "Title: The Lost Crow. @",
    "bold title with a full stop": "**The Lost Key.**\n\n@",
    "chapter": "Chapter 1: The Key\n\n@",
    "chapter as a label": "Part 1: @",
    "rest of the prompt": "The story must have at least two sentences.\n\n@",
    "the end": "@\n\n*The End.*",
    "the end on the same line": "@ The End.",
    "after the end": "@\n\nTHE END\n\nThanks for reading about the crow.",
    "word count": "@\n\nWord count: 8",
    "count of a sentence": "@\n\nThe 2nd sentence has exactly 4 words.",
    "place of a word": '@\n\nAs requested, the word "key" comes before "crow".',
    "commentary": "@\n\nIn this story, the crow is a thief:\n1. It takes the key.",
    "note with a list": "@\n\n**Note:** a few things.\n- The crow is second.",
    "offer": "@\n\nI hope you enjoyed the story! Would you like me to continue?",
    "another version": "@\n\nHere is another version:\n\nA crow lost its key.",
    "greeting": "Challenge accepted!\n\n@",
    "greeting beside an offer": "Certainly.\n\n@\n\nFeel free to ask for another one.",
    "remark beyond a rule": "@\n\n---\n\nI left the bird unnamed on purpose.",
    "checklist": "@\n\n| Requirement | Met |\n|---|---|\n| crow in sentence 2 | yes |",
    "invented exercise": "@\n\nProblem 2: Add 3 and 4.\nSolution: 7.",
    "json that was cut off": '{"title": "Keys", "story": "@',
    "unclosed reasoning after it": "@\n<think>Was the crow second",
}

MARKED_SENTENCES = [
    "1) Mia lost her key.\n2) A crow had it.",
    "Day One:\nMia lost her key.\n\nDay Two:\nA crow had it.",
    "I. Mia lost her key.\nII. A crow had it.",
    "(1) Mia lost her key. (2) A crow had it.",
    "Mia lost her key. (1) A crow had it. (2)",
    "Mia lost her key (4 words). A crow had it. [Sentence 2: 4 words]",
    "**Sentence 1:** Mia lost her key. **Sentence 2:** A crow had it.",
    "First sentence: Mia lost her key.\nFinal sentence: A crow had it.",
    "Sentence 1 (4 words):\nMia lost her key.\n\nSentence 2 (4 words):\nA crow had it.",
    "Mia lost her key.\n\n## Later\n\nA **crow** had it.",
    "Mia lost her key.\n\n(Note: the next sentence has the keyword.)\n\nA crow had it.",
    'Mia lost her key. (This is sentence 1.) A <b>crow</b> had it. (has the word "crow")',
    "[Verse 1]\nMia lost her key.\n\n(Chorus)\nA crow had it.",
    "Mia lost\r\nher key. A crow\r\nhad it.",
]

KEPT_WHOLE = [
    "Here is where it began. A crow came.",
    "Here is the story of how I lost my key. A crow came.",
    "Here is a story about a crow named Jo. She stole keys.",
    "Here is my advice: let the goat climb the fence and eat.",
    "Here's the thing: crows steal.",
    "Sure enough, the crow came back.",
    "Of course, the crow came back.",
    '"Sure!" said Mia. "Here is a sentence: be kind."',
    "The note read:\nBring the key.",
    "Grandpa told us a story: a crow once stole his key.",
    'The word "love" was carved into the tree. Mia smiled.',
    'She found a stone (with the word "love" on it) by the road.',
    "All the words escaped her. She ran.",
    "The first sentence of the letter made her cry. She read on.",
    "This sentence was the harshest the judge ever gave.",
    "Write a story about your goat and read it aloud.",
    "I have to write a story for class. My goat ate the last one.",
    "The user asked for a new password.",
    "I'll tell you a story. It starts with a crow.",
    "We baked. I used flour, eggs, milk and sugar.",
    "The first sentence is the hardest to write.",
    "Dear Jo, I left. Let me know if you need the key. Goodbye.",
    "Jo: Where to?\n\nMia: New York\n\nJo: Good.",
    "Run!\nThe crow dived.",
    '"Help Me Now!"\n\nThe crow dived.',
    "Dear Mia,\nI have your key.",
    "It ended.\nThe result: chaos.",
    "Part one of the plan was easy. Mia took the key.",
    "The end of the road was near.",
    "Mia was 2. Her brother was 3. They played.",
    "It cost 3 * 4 coins at 10:30.",
    'He wrote back. "I hope this helps. Let me know if you need more."',
    "Mia: Where is my key?\nJo: Is there anything else you lost?",
    "Human: Who are you?\nRobot: A friend.\nHuman: Good.",
    "Would you like me to climb the fence?",
    "Absolutely not.\n\nThat was Jo's reply to every plan.",
    "Here we go again.\n\nI had lost my key, and we all knew it.",
    "To whom it may concern:\n\nYour crow has my key.",
    "There was one requirement: no crows. Mia agreed.",
    "The crow flew off.\n\nBut that is a story for another time.",
    "The crow flew off.\n\nYou did it!",
    "I left you the key.\n\nLet me know if you need anything else.",
    "The ice broke.\n\nNote to self: bring a rope.",
    "Jo smiled.\n\nShe gave her final answer:\n\nNever.",
    "Jo read it.\n\nQuestion: why had he come?\n\nShe never knew.",
]


def spaced(text):
    return " ".join(text.split())


@pytest.mark.parametrize("kind", AROUND_A_SENTENCE)
def test_only_the_sentence_is_left(kind):
    response = AROUND_A_SENTENCE[kind].replace("@", SENTENCE)
    text = read(response, one_sentence=True, keywords=KEYWORDS)
    assert (text.answer, text.flags) == (SENTENCE, frozenset())
    start, end = text.raw_span(0, len(SENTENCE))
    assert response[start:end] == SENTENCE


@pytest.mark.parametrize("kind", AROUND_A_STORY)
def test_only_the_story_is_left(kind):
    text = read(AROUND_A_STORY[kind].replace("@", STORY), keywords=["crow"])
    assert (text.answer, text.flags) == (STORY, frozenset())


@pytest.mark.parametrize("response", MARKED_SENTENCES)
def test_marks_between_sentences_are_removed(response):
    text = read(response)
    assert spaced(text.answer) == STORY
    assert len(text.sentences) == 2


@pytest.mark.parametrize("response", KEPT_WHOLE)
def test_text_that_only_resembles_chatter_is_kept(response):
    text = read(response)
    assert text.answer == response
    assert not text.flags & UNUSABLE_FLAGS


@pytest.mark.parametrize(
    "response",
    [
        'A sentence with those keywords could be "@"',
        'The sentence "@" uses all of the keywords.',
        '"@" is a sentence with all the given words.',
        'I cannot use all of these words.\n\n"@"',
    ],
)
def test_a_quoted_answer_is_taken_out_of_the_talk_around_it(response):
    text = read(response.replace("@", SENTENCE), one_sentence=True, keywords=KEYWORDS)
    assert (text.answer, text.flags) == (f'"{SENTENCE}"', frozenset())


@pytest.mark.parametrize(
    "response",
    [
        "Sure! Here is a sentence with goat, climb, fence and eat:",
        'Here is a sentence using "goat", "climb", "fence", and "eat".',
        "I will use the words goat, climb, fence and eat in a sentence.",
        "The words are goat, climb, fence and eat.",
        "This sentence contains the keywords goat, climb, fence and eat.",
        'The 3rd sentence of the story must contain the word "goat". ' * 20,
        "Title: Goats Climb a Fence and Eat",
        "<think>The goat climbed the fence to eat.</think>",
    ],
)
def test_talk_with_no_answer_is_empty(response):
    assert read(response, one_sentence=True, keywords=KEYWORDS).flags == {"empty"}


def test_a_headline_with_every_keyword_is_the_sentence():
    response = "Goat Climbs Fence To Eat\n\nIt was hungry."
    assert read(response, one_sentence=True, keywords=KEYWORDS).answer == "Goat Climbs Fence To Eat"
    assert read(response, keywords=KEYWORDS).answer == "It was hungry."


def test_one_sentence_keeps_a_whole_paragraph():
    text = read(
        "A goat climbed.\nIt ate the fence.\n\nThen it slept.", one_sentence=True, keywords=KEYWORDS
    )
    assert (text.answer, text.flags) == ("A goat climbed.\nIt ate the fence.", {"multi_sentence"})


def test_layout_is_kept():
    text = read("One ran.\nTwo\nhid.\n\n\n\nThree slept.")
    assert text.answer == "One ran.\nTwo hid.\n\nThree slept."
    assert [text.answer[start:end] for start, end in text.paragraphs] == text.answer.split("\n\n")


def test_without_cleanup_the_answer_is_raw_and_the_flags_stay():
    response = "<think>Hm.</think>\r\nI don’t understand the question."
    text = read(response, cleanup=False)
    assert text.answer == "<think>Hm.</think>\nI don't understand the question."
    assert text.flags == {"refusal"}


def test_each_removal_has_its_step_and_its_place():
    response = f"<think>Hm.</think>Sure!\r\n\r\n# Keys\n\n{STORY}\n\nWord count: 8<|im_end|>More."
    removed = read(response).removed
    assert [(each.step, each.text) for each in removed] == [
        ("reasoning", "<think>Hm.</think>"),
        ("lead-in", "Sure!"),
        ("markup", "#"),
        ("title", "Keys"),
        ("markup", "Word count: 8"),
        ("turn", "<|im_end|>More."),
    ]
    assert all(response[each.start : each.end] == each.text and each.reason for each in removed)
    assert read(response, cleanup=False).removed == read(STORY).removed == []


def test_json_escapes_are_read_and_lead_back_to_the_response():
    response = r'{"sentences": ["A \"caf\u00e9\" shut.\n\nIt\u2019s sad.", "We left."]}'
    text = read(response)
    assert text.answer == 'A "café" shut.\n\nIt\'s sad.\nWe left.'
    assert response[slice(*text.raw_span(*text.find("sad")[0]))] == "sad"


def test_the_last_of_several_examples_is_no_conclusion():
    response = "Example: A goat ran.\n\nExample: It ate.\n\nExample: Goats climb fences to eat."
    text = read(response, one_sentence=True, keywords=["goat", "climb", "fence", "eat"])
    assert text.answer == "A goat ran."


RULES = (
    'Write a very short story. The 2nd sentence must end with "weak". Begin with this line: '
    "The night was very long and dark. Count sentences from the start. Reply with the story alone."
)


@pytest.mark.parametrize(
    "given_back",
    [
        "",
        "\"The 2nd sentence must end with 'weak'. ",
        'The 2nd sentence must end with "weak". Count sentences from the start.\n\n',
        "Reply with the story alone. Write a very short story. ",
    ],
)
def test_instructions_that_are_given_back_are_not_the_storys_sentences(given_back):
    story = "The night was very long and dark. The lamp was weak."
    assert read(given_back + story, prompt=RULES).answer == story


DRINK, ORDER = WordInSentence(word="drink", sentence=3), WordOrder(before="roughly", after="sadly")
TEN = SentenceLength(sentence=3, words=10)
AROUND = "Mara walked to the river at dawn. The water was cold.", "Then she rowed home."


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
@pytest.mark.parametrize(
    ("rule", "statement"),
    [
        (DRINK, 'The 3rd sentence of the story must contain the word "drink".'),
        (DRINK, "The third sentence has the word drink in it."),
        (DRINK, "This sentence contains 'drink'."),
        (DRINK, 'Sentence 3 of this glorious story includes the word "drink".'),
        (DRINK, "The word 'drink' is the first word in the sentence."),
        (ORDER, 'The word "roughly" must come before "sadly".'),
        (ORDER, "The word roughly comes before the word sadly."),
        (ORDER, 'In this story, "roughly" appears before "sadly".'),
        (TEN, "The 3rd sentence of the story has exactly 10 words."),
        (TEN, "This sentence has exactly ten words, as you asked for."),
    ],
)
def test_a_sentence_that_states_the_rule_does_not_keep_it(rule, statement, gap):
    first, last = AROUND
    for parts in ([first, statement, last], [first, statement], [statement]):
        item = item_of(rule)
        (row,) = score_responses([item], [gap.join(parts)], Settings())
        assert not row.verdict.passed
        assert parts == [statement] or not row.answer.count(statement)


@pytest.mark.parametrize(
    "sentence",
    [
        'She whispered the word "drink" to her horse.',
        'The word "drink" appears on the sign.',
        '"Drink," I say.',
        'We must use the word "drink".',
        "The first sentence is about a drink.",
        'The teacher frowned: "Listen. This sentence must contain the word drink. Try again."',
    ],
)
def test_a_story_may_speak_of_words(sentence):
    story = f"{AROUND[0]} {sentence} {AROUND[1]}"
    assert read(story, prompt=item_of(DRINK).prompt, keywords=["drink"]).answer == story


def test_instructions_that_follow_the_story_are_not_its_sentences():
    story = "The night was very long and dark. The lamp was weak."
    assert read(f"{story} Count sentences from the start.", prompt=RULES).answer == story
    quoted = f'"{story} Count sentences from the start. It rained.'
    assert "Count" not in read(quoted, prompt=RULES).answer


@pytest.mark.parametrize(
    "rest",
    [
        "The story begins with Nora, who studies the symbols on its lid.",
        "The story then jumps to winter, when Nora finds that each symbol is a letter.",
        "This tale follows Nora to York, where one more symbol waits on an old church door.",
    ],
)
def test_a_story_that_goes_on_as_a_summary_is_kept(rest):
    story = f"In a quiet town, a girl found a box. It was locked.\n\n{rest}"
    assert read(story).answer == story


def test_a_sentence_that_the_prompt_gives_the_story_is_kept():
    given = "The old man never kept his word."
    story = f"{given} It rained. {given} Nobody came."
    assert read(story, prompt=f"Write a story. Use this line twice: {given}").answer == story


def test_every_field_of_a_json_document_is_read():
    response = '{"title": "Fair", "when": "Come on Monday.", "prizes": "There is a raffle."}'
    assert read(response).answer == "Come on Monday.\n\nThere is a raffle."
