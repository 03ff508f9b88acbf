"""Seeded property tests: chatter around real sentences and stories changes no verdict."""

import random

from benchmarks.validation import records
from ctg_tasks import check, read

GREETINGS = ["", "", "Sure!", "You bet!", "Of course.", "Happy to help!", "What a fun challenge!"]
LEAD_INS = ["", "Here is my {}:", "One possible {} would be:", "I came up with this {}:", "{}:"]
CLOSERS = [
    "",
    "Let me know if you'd like another {}.",
    "(Note: this {} meets the constraint.)",
    "---\n\nI hope this {} is what you wanted!",
    "**Explanation:**\n- The {} uses every keyword.",
    "User: Thanks. Now write another {}.",
]
REASONING = ["", "", "<think>Let me plan. {}</think>", "[THINK]{}[/THINK]", "Go. {}<channel|>"]
ENDS = ["", "", "<|im_end|>", "\n<|eot_id|>user\nMore.", "</s>"]


def wrapped(choose, text, noun, opening="", closing=""):
    lead_in = choose.choice(LEAD_INS).format(noun)
    above = [choose.choice(GREETINGS), opening, lead_in[:1].upper() + lead_in[1:]]
    parts = [*above, text, closing, choose.choice(CLOSERS).format(noun)]
    thought = choose.choice(REASONING).format("Perhaps: " + text[::-1])
    response = thought + "\n\n".join(filter(None, parts)) + choose.choice(ENDS)
    return response.replace("\n", choose.choice(["\n", "\r\n"]))


def outcome(rule, response):
    verdict = check(rule, response)
    return verdict.passed, verdict.score, verdict.reason


def test_sentences(validation):
    choose, passed = random.Random(0), 0
    for row in records(validation / "commongen_dev.jsonl"):
        sentence = choose.choice(row["references"])
        words = choose.sample(row["concepts"], len(row["concepts"]))
        rule = {"kind": "ordered_keywords", "words": words}
        listed = choose.choice([", ", " → ", " / ", ", then "]).join(words)
        restated = choose.choice(["Order: {}", "I'll use {} in that order.", "{}"]).format(listed)
        around = choose.choice([{}, {"opening": restated}, {"closing": f"({listed})"}])
        response = wrapped(choose, sentence, "sentence", **around)
        assert outcome(rule, response) == outcome(rule, sentence), response
        passed += outcome(rule, sentence)[0]
    assert 50 < passed < 500


def test_stories(validation):
    choose = random.Random(0)
    rows = records(validation / "extraction" / "unlabelled.jsonl")
    texts = [row["response"].strip() for row in rows if "creative-story-gen" in row["source"]]
    stories = [text for text in texts if not read(text).removed and text.endswith(".")]
    assert len(stories) > 200
    for story in stories:
        titled = (
            choose.choice(["", "**The Long Day**\n\n", "## A Start\n", "Title: Gone\n\n"]) + story
        )
        response = wrapped(choose, titled, "story", closing=choose.choice(["", "The End"]))
        word = choose.choice(read(story).words).text
        for rule in (
            {"kind": "word_in_sentence", "word": word, "sentence": 2},
            {"kind": "sentence_count", "exactly": 5},
            {"kind": "word_count", "at_most": 100},
        ):
            assert outcome(rule, response) == outcome(rule, story), response
