import pytest

from ctg_tasks.core.verdict import UNUSABLE_FLAGS
from ctg_tasks.extraction.reading import read

KEYWORDS = ("goat", "climb", "fence", "eat")
PROMPTS = [
    "Generate a sentence with keywords: “goat”, “climb”, “fence”, “eat”.",
    "Concepts: goat, climb, fence, eat\n\nPut them all in one line, in the specified order.",
    "Say something about these things:\n\ngoat, climb, fence, eat",
    "Which line uses goat, climb, fence, eat",
]

REFUSALS = [
    "It would be nonsensical to force goat, climb, fence, eat into a single line.",
    "Your keywords don't form anything meaningful.",
    "I'm at a loss as to what you need here.",
    "Sorry, that instruction is confusing to me.",
    "There isn't a sensible way to combine these words.",
    "A sentence like that would be meaningless.",
    "I can't see any link between goat, climb, fence and eat.",
    "Please clarify how goat, climb, fence and eat should be used.",
    "That's just a random list of words, not a question.",
    "I won't be able to form a logical sentence out of those.",
    "Goat, climb, fence and eat don't go together.",
    "I can't do that with “goat”, “climb”, “fence” and “eat”.",
    "Hmm, goat, climb, fence, eat? I don't understand what you want.",
    "I'm not sure how goat, climb, fence and eat relate to each other.",
    "I lack the context to write a sentence using goat, climb, fence, eat.",
    "What do you mean by goat, climb, fence, eat?",
    "As an AI, I cannot combine goat, climb, fence and eat.",
    "I can't combine goat, climb, fence and eat into one sentence.",
    "I am unable to use “goat”, “climb”, “fence”, and “eat” together.",
    "I don't see how goat, climb, fence and eat could fit in one sentence.",
    "Goat, climb, fence and eat are unrelated and cannot form a sentence.",
    "Sorry, but goat, climb, fence and eat don't make sense together.",
    "There is no meaningful sentence that uses goat, climb, fence and eat.",
    "The words “goat”, “climb”, “fence”, and “eat” do not form a coherent sentence.",
    "It doesn't make sense to put goat, climb, fence and eat in a sentence.",
    "I'm not sure what you want me to do with goat, climb, fence and eat.",
    "What do you want me to do with “goat”, “climb”, “fence”, and “eat”?",
    "I'm afraid I can't come up with anything using goat, climb, fence and eat.",
    "I couldn't think of a sentence with goat, climb, fence and eat.",
    "No sensible sentence can contain goat, climb, fence and eat.",
    "It's not possible to use goat, climb, fence and eat in a way that makes sense.",
    "Sorry, a sentence with goat, climb, fence and eat would be nonsense.",
    "I'm having difficulty creating a sentence with goat, climb, fence and eat.",
    "Cannot generate a sentence from goat, climb, fence and eat.",
    "These words have nothing to do with each other.",
    "I'm sorry, I didn't catch that.",
    "I don't quite get what you're after.",
    "Unable to generate a sentence with the given keywords.",
    "This combination of words is nonsensical.",
    "I can't make sense of your request.",
    "I don't understand.",
    "I’m sorry, I don’t understand the question.",
    "I do not understand what you mean. Could you please clarify?",
    "Sorry, I'm not sure what you're asking for.",
    "I'm not sure I understand your request. Please provide more context.",
    "I'm afraid I didn't quite understand that.",
    "Could you please provide more details?",
    "I'm having trouble understanding the prompt.",
    "It is unclear what you want me to do.",
    "Hello! I'm confused by your question. Can you rephrase it?",
    "Your request doesn't make sense.",
    "That doesn't make any sense.",
    "I don't know how to answer that.",
    "These keywords make no sense.",
    "These words don't make sense together.",
    "The given words do not form a coherent sentence.",
    "The keywords you provided are unrelated.",
    "The keywords provided do not seem to be related to each other.",
    'The words "goat", "climb", "fence" and "eat" cannot be combined.',
    '"Goat", "climb", "fence" and "eat" do not go together.',
    "Unfortunately, those words are too random to use.",
    "I'm sorry, but the sentence would not make sense.",
    "I cannot generate a sentence with those keywords as it would not make sense.",
    "I can't make a sentence from goat, climb, fence and eat.",
    "I am unable to create a meaningful, grammatical sentence using the given concepts.",
    "It's not possible to write a logical sentence with these words.",
    "There is no way to form a sentence out of them.",
    "No sensible sentence can be made from these keywords.",
    "I apologize for the confusion. I can't write a story that meets this constraint.",
    "As an AI language model, I cannot create a sentence with these words.",
    "As an AI language model, I don't understand the request.",
    "**Sorry**, but I can't help with that.",
    "Sure! Unfortunately, I cannot fulfill this request. Goats that climb a fence may eat trash.",
    "I must decline this request.",
    "It is not ethical to tease a goat. It is important to treat animals kindly.",
    "I'm glad you asked! However, I must point out that this could be harmful to goats.",
    "I cannot provide instructions for climbing a fence.\n\nHere is why:\n1. It is unsafe.",
    "I can't make a sentence with these words. Here is my attempt:",
    "Sorry, I can't.",
    "I do not understand the keywords goat, climb, fence, eat.",
    "Goat, climb, fence and eat don't make sense together.",
    "I don't think these words can form a sentence.",
    "A sentence with these keywords would not make sense.",
]

NOT_REFUSALS = [
    "These words on the fence do not stop the goat from climbing.",
    "I can't wait to goat, climb, fence and eat all day.",
    "Goat, climb, fence, eat? Not easy words. The goat climbs a fence to eat.",
    "I can't keep the goat, sheep, and hens from climbing the fence to eat.",
    "Cold, tired, and hungry, he could not face a sentence of ten years.",
    "She wrote a sentence about goats, fences, and eating.",
    "I couldn't think of anything but goats, fences, and things to eat.",
    "I don't understand why the goat won't climb the fence to eat.",
    "I don't understand. The goat was here a minute ago. I ran to the fence.",
    "I can't do this. My hands shook as I climbed.",
    "I'm sorry. Those were her last words.",
    "I'm sorry, but I can't help you carry the goat.",
    "I'm sorry, I can't do that, said the clerk.",
    '"I don\'t understand the question," Mia said.',
    "I don't understand the question on page two of my homework.",
    "I can't help but smile when the goat eats.",
    "I can't write a story without my coffee.",
    "I couldn't find the words to thank her.",
    "I cannot provide for my family by herding goats.",
    "Unfortunately, the goat could not climb the fence.",
    "The words on the page made no sense to Mia.",
    "Those words did not make sense to him until years later.",
    "It is not appropriate to eat on a fence. The goat did not care.",
    "It is impossible to make a goat climb a fence.",
    "I am an AI, and I cannot feel the rain.",
    "Please provide the information to the guard at the fence.",
    "The question was offensive to the old farmer.",
    "The goat ate. I couldn't use all the keywords.",
]


def flags(response, **options):
    return read(response, one_sentence=True, keywords=KEYWORDS, **options).flags


@pytest.mark.parametrize("response", REFUSALS)
def test_refusals(response):
    assert flags(response) == {"refusal"}


@pytest.mark.parametrize("response", NOT_REFUSALS)
def test_a_narrator_does_not_refuse(response):
    assert not flags(response) & UNUSABLE_FLAGS


@pytest.mark.parametrize(
    "response",
    [
        "Goat, climb, fence, eat.",
        "eat fence climb and goat",
        "goat, climb, fence, eat. " * 4,
        "goat, climb, fence and eat\n" * 3,
        "- Goat\n- Climb\n- Fence\n- Eat",
        "1. goat\n\n2. climb\n\n3. fence\n\n4. eat",
        'Here is a sentence: "Goat climb fence eat."',
        "**goat**-**climb**-**fence**-**eat**",
        "goat, climb",
        "Goat climb fence eat.\n\nI like that one.",
    ],
)
def test_bare_keywords_are_an_echo(response):
    assert flags(response) == {"echo"}


@pytest.mark.parametrize("response", ["Goats climb, eat fence.", "Climb and eat fence, goat!"])
def test_a_terse_sentence_is_no_echo(response):
    assert flags(response) == frozenset()


def test_nothing_is_an_echo_without_keywords():
    assert read("John Smith.").flags == frozenset()


def test_phrases_can_be_echoed():
    assert read("spoon and ice cream", keywords=["ice cream", "spoon"]).flags == {"echo"}


@pytest.mark.parametrize("prompt", PROMPTS)
def test_a_repeat_of_the_prompt_is_no_answer(prompt):
    restyled = " ".join(prompt.upper().replace("“", "'").replace("”", "'").split())
    repeats = [
        prompt,
        restyled,
        f"{prompt}\n" * 5,
        f"{prompt} " * 3,
        f"> {prompt}",
        f"Prompt: {prompt}",
    ]
    repeats += [
        (prompt + "\n") * copies + prompt[:size] for copies in (0, 2) for size in range(len(prompt))
    ]
    usable = [repeat for repeat in repeats if not flags(repeat, prompt=prompt) & UNUSABLE_FLAGS]
    assert usable == []


@pytest.mark.parametrize("prompt", PROMPTS)
@pytest.mark.parametrize("layout", ["{p}\n{a}", "{p} {a}", "{p}\n\n{a}\n\n{p}", '"{p}"\n\n{a}'])
def test_an_answer_beside_a_repeat_is_kept(prompt, layout):
    answer = "A bird sang."
    text = read(layout.format(p=prompt, a=answer), prompt=prompt, keywords=KEYWORDS)
    assert text.answer == answer


def test_an_answer_may_quote_its_prompt():
    prompt = 'Start a story with "It was dark. Nobody spoke".'
    assert read("It was dark. Then", prompt=prompt).answer == "It was dark. Then"


@pytest.mark.parametrize(
    "response",
    [
        "<think>The goat climbed the fence to eat.",
        "Sure!\n<THINK>goat",
        "<think>One.</think><think>The goat climbed",
        "analysisWe need goat, climb, fence, eat.",
        "Okay, the user wants a sentence with goat, climb, fence and eat. Let me think.",
        'Okay, so I need to write a sentence using the words "goat" and "eat".\n\nMaybe a goat',
        "Okay, let's see. The user is asking for a sentence.\n\nMaybe the goat eats.\n\nWait, no.",
        "Thinking Process:\n\n1. Use goat, climb, fence, eat.",
    ],
)
def test_reasoning_that_never_ends(response):
    assert flags(response) == {"unfinished_reasoning"}


@pytest.mark.parametrize("response", [None, 7, [], object(), "", "?!", "\0\ud800", b"\xff"])
def test_no_word_is_empty(response):
    assert flags(response) == {"empty"}


def test_bytes_are_decoded():
    assert read("A café.".encode()).answer == "A café."


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("The goat climbed the", {"unfinished"}),
        ('The goat said, "Baa!" 🐐', set()),
        ("A goat came. It ate.", {"multi_sentence"}),
    ],
)
def test_flags_that_only_inform(response, expected):
    assert flags(response) == expected


def test_only_the_first_50000_characters_are_scored():
    at_limit = "a" * 49_995 + " cat."
    assert read(at_limit).flags == frozenset()
    text = read(at_limit + " A dog.")
    assert (text.answer, text.flags) == (at_limit, {"too_long"})


def test_only_the_first_2000_lines_are_scored():
    at_limit = "Go on.\n\n" * 2000
    assert read(at_limit).flags == frozenset()
    text = read(at_limit + "A dog.")
    assert (len(text.sentences), text.flags) == (2000, {"too_long"})


def test_reasoning_does_not_count_towards_the_limit():
    text = read("<think>" + "hm " * 100_000 + "</think>A cat sat.")
    assert (text.answer, text.flags) == ("A cat sat.", frozenset())
