"""Our keyword, ban, frequency and count verdicts beside M-IFEval's own.

    python -m benchmarks.m_ifeval [FOLDER] [--show]

M-IFEval judges the raw response by substrings and regular expressions, and we judge the answer by
words and their inflections. So each disagreement is put down to the first thing that explains it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

from benchmarks.validation import folder_and_show, records
from ctg_tasks import check, read

AGREE = "Agree"


class Case(NamedTuple):
    name: str
    rule: dict[str, Any]
    prompt: str
    response: str
    followed: bool


def rule_for(instruction: str, given: dict[str, Any], **matching: str) -> dict[str, Any] | None:
    def bound(count: int) -> dict[str, int]:
        if given["relation"] in ("at least", "al menos", "au moins"):
            return {"at_least": count}
        return {"at_most": count if given["relation"] == "como máximo" else count - 1}

    def frequency(word: str, **bounds: int) -> dict[str, Any]:
        return {"kind": "keyword_frequency", "word": word, **bounds, **matching}

    match instruction.rpartition(":")[2]:
        case "existence":  # `keywords` would ask for one sentence
            parts = [frequency(word, at_least=1) for word in given["keywords"]]
            return {"kind": "all_of", "parts": parts}
        case "forbidden_words":
            return {"kind": "forbidden_words", "words": given["forbidden_words"], **matching}
        case "frequency":
            return frequency(given["keyword"], **bound(given["frequency"]))
        case "number_words":
            return {"kind": "word_count", **bound(given["num_words"])}
        case "number_sentences":
            return {"kind": "sentence_count", **bound(given["num_sentences"])}
    return None


def cases(folder: Path) -> Iterator[Case]:
    for row in records(folder / "strong" / "m_ifeval.jsonl.gz"):
        if row["language"] != "en" or not row["response"]:
            continue
        asked = zip(row["instructions"], row["arguments"], row["followed"], strict=True)
        for instruction, given, followed in asked:
            if rule := rule_for(instruction, given):
                name = instruction.rpartition(":")[2]
                yield Case(name, rule, row["prompt"], row["response"], followed)


def kind_of_difference(case: Case) -> str:
    verdict = check(case.rule, case.response, prompt=case.prompt, reading="story")
    if verdict.passed == case.followed:
        return AGREE
    if not verdict.usable:
        return "We find no answer, as in a refusal"
    if check(case.rule, case.response, cleanup=False).passed == case.followed:
        return "We leave out titles, lead-ins, notes and markup"
    if case.name == "number_sentences":
        return "We end a sentence at a line break, and not at a list's number"
    if case.name == "number_words":
        return 'We count "don\'t" and "well-known" as one word'
    whole = read(case.response, cleanup=False)
    parts = case.rule.get("parts", [case.rule])
    words = [word for part in parts for word in part.get("words", [part.get("word")])]
    is_inside_a_word = any(
        len(whole.find(word)) < len(re.findall(re.escape(word), whole.answer, re.I))
        for word in words
    )
    if is_inside_a_word and case.name != "forbidden_words":
        return "They count a keyword inside another word"
    return "We count inflections"


def differences(folder: Path, show: bool = False) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in cases(folder):
        counts[kind := kind_of_difference(case)] += 1
        if show and kind != AGREE:
            reason = check(case.rule, case.response, prompt=case.prompt, reading="story").reason
            print(f"{kind}: {case.rule}: {reason}\n    {case.response!r}")
    return counts


def report(folder: Path, show: bool = False) -> None:
    counts = differences(folder, show)
    rows = [[kind, count, count / counts.total()] for kind, count in counts.most_common()]
    print(tabulate(rows, ["", "Verdicts", "Share"], "github", floatfmt=".1%"))


if __name__ == "__main__":
    report(*folder_and_show(__doc__))
