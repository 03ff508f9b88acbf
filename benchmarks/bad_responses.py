"""Time limits for hostile responses: `python -m benchmarks.bad_responses`."""

import time
from typing import Any

import ctg_tasks

LIMIT_WITHOUT_A_PARSER = 1.0
LIMIT_WITH_A_PARSER = 10.0
COUNT = 50_000
PARSER = "en_core_web_sm"

RESPONSES = {
    "5 MB of text": "The cat walked to the house. " * 173_000,
    "5 MB of reasoning": "<think>" + "The cat walked. " * 312_500 + "</think>A cat.",
    "newlines": "\n" * COUNT,
    "newlines before a brace": "a:" + "\n" * (COUNT - 9) + "b{",
    "greetings": "".join(f"Sure {number}!\n" for number in range(COUNT)),
    "one word a line": "cat\n" * COUNT,
    "one letter a line": "A\n" * COUNT,
    "list items": "- cat.\n" * COUNT,
    "opening brackets": "A cat " + "([" * COUNT,
    "closed brackets": "cat (dog) " * COUNT,
    "asterisks": "A cat " + "*" * COUNT,
    "spaced asterisks": "*cat " * COUNT,
    "quotes": "A cat " + '"' * COUNT,
    "quoted words": '"cat", ' * COUNT,
    "full stops": "A cat" + "." * COUNT,
    "spaced full stops": "A cat" + ". " * COUNT,
    "tiny sentences": "Go. " * COUNT,
    "one long word": "a" * COUNT,
    "one word repeated": "cat " * COUNT,
    "unclosed <think> tags": "<think>" * COUNT,
    "closing </think> tags": "cat</think>" * COUNT,
    "5 MB of closing tags": "A dog " + "</think>" * 625_000,
    "5 MB of tag starts": "A dog " + "<a[" * 1_666_000,
    "5 MB of letters a": "<A dog " + "a" * 5_000_000,
    "colour codes": "\x1b[31mcat " * COUNT,
    "citations": "cat \ue200cite\ue202turn0search1 " * COUNT,
    "corrections": "A cat.\n\n" + "Wait, let me try again: \n" * COUNT,
    "second thoughts": "Wait, actually, no. " * COUNT,
    "ticks": "A cat sat.\n\n" + "Check:\n- cat ✅\n\nIt ran far away.\n" * COUNT,
    "table rows": "A cat sat.\n\n" + "| cat | 3 |\n\n" * COUNT,
    "quoted <think> tags": "a cat <think> " * COUNT,
    "quoted </think> tags": "a <think> " + "cat </think> " * COUNT,
    "entities": "cat&nbsp;&#x2026;\\." * COUNT,
    "unclosed HTML tags": "cat <span a=" * COUNT,
    "footnotes": "cat.[1]¹[^a]\n" * COUNT,
    "speech tags": '"Go!" Ann, Bo, Cy and Di Ed Flo ran and said ' * COUNT,
    "initials": "it was B. Cat " * COUNT,
    "bold lines": "A cat.\n\n" + "**Key Themes**\n\n- cat\n\n" * COUNT,
    "drafts": "Thinking Process:\n" + "Draft: A cat.\n" * COUNT,
    "NUL bytes": "cat\0" * COUNT,
    "lone surrogates": "cat \ud800" * COUNT,
    "stacked accents": "a" + "\u0301\u0323" * COUNT,
    "other scripts": "猫が家に歩いた。Кошка ушла. القطة " * COUNT,
}

CONSTRAINTS: list[dict[str, Any]] = [
    {"kind": "keywords", "words": ["cat", "walk", "house", "ice cream"]},
    {"kind": "ordered_keywords", "words": ["cat", "walk", "house", "dog"]},
    {"kind": "word_in_sentence", "word": "cat", "sentence": 2},
    {"kind": "word_order", "before": "walk", "after": "house"},
    {"kind": "sentence_length", "sentence": 7, "words": 29},
    {"kind": "forbidden_words", "words": ["cat", "walk"]},
    {"kind": "keyword_frequency", "word": "cat", "exactly": 2},
    {"kind": "word_at_position", "word": "cat", "position": "last", "sentence": "every"},
    {"kind": "word_count", "at_most": 9, "sentence": "every"},
    {"kind": "sentence_count", "exactly": 2},
    {"kind": "paragraph_count", "exactly": 2},
    {"kind": "relation", "head": "walked", "relation": "nsubj", "tail": "cat"},
]
PROMPT = 'Generate a story with the constraint: the word "walk" must come before "house".'


def seconds(constraint: dict[str, Any], response: str) -> float:
    started = time.process_time()
    verdict = ctg_tasks.check(constraint, response, prompt=PROMPT, parser=PARSER)
    assert verdict.sound is not None  # which is judged only when asked for
    elapsed = time.process_time() - started
    verdict.reason.encode()  # raises on a lone surrogate, as writing a samples file would
    return elapsed


def report() -> None:
    for constraint in CONSTRAINTS:  # loads the dictionary and the parser
        seconds(constraint, "The cat walked to the house.")
    print(f"{'Response':24} {'slowest without a parser':>34} {'relation':>10}")
    over = []
    for name, response in RESPONSES.items():
        times = {constraint["kind"]: seconds(constraint, response) for constraint in CONSTRAINTS}
        parsed = times.pop("relation")
        kind = max(times, key=times.__getitem__)
        print(f"{name:24} {kind:>24} {times[kind]:7.3f} s {parsed:8.3f} s")
        if times[kind] > LIMIT_WITHOUT_A_PARSER or parsed > LIMIT_WITH_A_PARSER:
            over.append(name)
    print(f"Over the limits of 1 s and 10 s: {', '.join(over) or 'none'}")


if __name__ == "__main__":
    report()
