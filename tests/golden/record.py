"""Golden scores: `python -m tests.golden.record` pins them for each new task version."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from zlib import crc32

from benchmarks.conversation import story_for
from benchmarks.gaming import STORY
from benchmarks.ladder_writer import story
from ctg_tasks import check
from ctg_tasks.constraints.writing import Draft
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.json_values import or_null, short_hash
from ctg_tasks.core.settings import Settings
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.scoring.judging import score_responses, summarise
from ctg_tasks.scoring.signature import CHECKERS_VERSION
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.shipped.relations import builtin_triplets
from ctg_tasks.tasks.suite import load_suite
from tests.conftest import SMALL

PATH = Path(__file__).with_name("scores.json")
TASKS = {each.name: each for each in Catalog().definitions(Catalog().files)}
# How many prompts are answered, and how many of those honestly. Stories are slow to judge.
SIZES = defaultdict(lambda: (580, 30), ctg_ladder_long=(16, 13), ctg_conversation=(120, 48))
CHECKERS = "the checkers"

SENTENCES = [f"{sentence.rstrip('.')}." for sentence in STORY.split(". ")]
RELATIONS = {f"{triplet.id}-named": triplet.sentence for triplet in builtin_triplets()}
TIMES = ("first", "noon", "night", "the end of the day", "the start of the year", "one point")
CLAUSES = (
    "my sister wanted to talk about the {} of the week",
    "our teacher told us a story about a {} in the north",
    "his father asked for a picture of the {} on the wall",
    "the children were looking for a {} in the garden",
    "a friend of mine wrote a book about the {} of his dreams",
    "the old man began to think of the {} at home",
    "her mother had a question about the {} in the news",
    "the police were told about a {} in the city",
    "we all heard the sound of a {} in the distance",
    "they said nothing about the {} to anyone",
    "she could still remember the {} from her childhood",
    "he was not sure about the {} at all",
)
WRAPPINGS = [
    *["{}"] * 5,
    "Sure! Here is what you asked for:\n\n{}",
    "<think>Let me plan.</think>\n**A Long Day**\n\n{}\n\nThe End",
    "{}\r\n\r\n(Note: I hope that this helps.)",
    '1. {}\n2. "Look out!" said Dr. Lee at 6 a.m. that day.',
    "I'm sorry, but I can't write that.",
    "<think>{}",
    "",
]


def response(item):
    """A fixed, untidy response that sometimes obeys."""
    dice = crc32(item.id.encode())
    fields = item.constraint.to_dict()
    words = list(item.constraint.keywords) or [fields.get(k, "bell") for k in ("tail", "head")]
    words = [words, words[::-1], words[1:], [f"{word}s" for word in words]][dice % 4]
    sentences = [f"We saw the {' '.join(words)} there{' again' * (dice // 7 % 24)}."]
    if not item.constraint.one_sentence:
        sentences[:0] = ["It was a well-lit room... wasn't it?"] * (dice // 5 % 10)
    return WRAPPINGS[dice // 3 % len(WRAPPINGS)].format(" ".join(sentences))


def honest_response(item):
    """A grammatical answer, unlike any other, that keeps its rule two times in three."""
    chance, rule = Chance(item.id), item.constraint
    obeys, fields = chance.below(3) > 0, rule.to_dict()
    if not obeys:
        return " ".join(chance.sample(SENTENCES, 1 if rule.one_sentence else 4))
    if item.context:
        return story_for(fields, item.prompt)
    if rule.kind == "relation":
        return RELATIONS.get(item.id, f"{chance.choice(SENTENCES)[:-1]}, {_in_relation(fields)}.")
    if rule.one_sentence:
        clauses = zip(chance.shuffled(CLAUSES), rule.keywords, strict=False)
        *first, last = (clause.format(word) for clause, word in clauses)
        return f"At {chance.choice(TIMES)} {', '.join(first)}, and {last}."
    if rule.kind == "all_of" and "short story" not in item.prompt:
        rule.write_into(draft := Draft(chance))
        return draft.written(one_sentence=False)
    if rule.kind == "word_order":
        clauses = zip(chance.sample(CLAUSES, 2), rule.keywords, strict=True)
        return " ".join(f"{clause.format(word).capitalize()}." for clause, word in clauses)
    return story(fields.get("parts", [fields]))


def varied_response(item):
    """One story in six has each sentence's words sorted, which keeps most rules and is junk."""
    text = honest_response(item)
    if item.constraint.one_sentence or crc32(item.id.encode()) % 6:
        return text
    if item.tags.get("constraints", 0) > 24:  # sorting would break one of so many, so it loops
        return f"{text}\n\nNote: {'I hope that this story follows all of your rules. ' * 60}"
    return re.sub(r"\w[^.]*", lambda found: " ".join(sorted(found[0].split())), text)


def _in_relation(fields):
    return f"and we saw {fields['tail']} {fields['head']} there"


def measure(task):
    suite = load_suite(TASKS[task], Settings(parser=SMALL))
    prompts, honest = SIZES[task]
    items = suite.items[:prompts]
    responses = [*map(varied_response, items[:honest]), *map(response, items[honest:])]
    outcomes = score_responses(items, responses, suite.settings, suite.role.headline)
    metrics = [name for name in suite.metrics if name not in NEURAL]
    figures = {
        key: or_null(round(value, 8))
        for name, each in summarise(task, outcomes, metrics, suite.settings).estimates.items()
        for key, value in ((name, each.value), (f"{name}_stderr", each.stderr))
    }
    return {"version": suite.definition.version, "items": suite.items_hash, **figures}


def verdicts():
    """A digest of the verdicts on the tests' own cases, and on untidy answers of many kinds."""
    paths = sorted(PATH.parents[1].glob("data/*cases.jsonl"))
    cases = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    found = [
        check(c["constraint"], c["response"], prompt=c.get("prompt", ""), parser=SMALL)
        for c in cases
    ]
    faults = [verdict.fault for verdict in found]
    for task in ("ctg_composed", "ctg_quick_ordered", "ctg_quick_len", "ctg_quick_order"):
        items = load_suite(TASKS[task], Settings()).items
        found += (check(item.constraint, response(item), prompt=item.prompt) for item in items)
    digest = short_hash([faults, *([v.passed, round(v.score, 6), v.usable] for v in found)])
    return {"version": CHECKERS_VERSION, "cases": len(found), "digest": digest}


if __name__ == "__main__":
    before = json.loads(PATH.read_text()) if PATH.exists() else {}
    now = {task: measure(task) for task in TASKS} | {CHECKERS: verdicts()}
    for task, old in before.items():
        is_same_test = old.get("cases") == now[task].get("cases")
        if is_same_test and old != now[task] and old["version"] >= now[task]["version"]:
            where = "CHECKERS_VERSION" if task == CHECKERS else "metadata.version in its YAML"
            sys.exit(f"The scores of {task} changed. Raise {where} first.")
    PATH.write_text(json.dumps(now, indent=1) + "\n")
