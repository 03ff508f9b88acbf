"""Where answers start and end, on labelled real responses and on wordings never tuned on."""

import json
from collections import Counter
from pathlib import Path

from benchmarks.validation import records
from ctg_tasks import Keywords, OrderedKeywords, Text, WordInSentence, check, read
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import UNUSABLE_FLAGS
from ctg_tasks.scoring.judging import score_responses
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.tasks.item import Item, user_turn
from ctg_tasks.text.words import answer_words
from ctg_tasks.training import reward

# Written by a model that had not seen the code. Whoever tunes on them must replace them.
WORDINGS = Path(__file__).with_name("unseen_wordings.json")
ORDER = OrderedKeywords(words=("boat", "row", "lake", "fish"))
SECOND = WordInSentence(word="lantern", sentence=2)
RIGHT = "The boat was rowed across the lake by a man hoping for fish."
WRONG = "We fish in the lake and then row the boat home."
STORY = "Ana left home at dusk. Her lantern swung in the wind. The street was quiet."


def _extent(text: Text) -> tuple[int, int] | None:
    """Where in the raw response the answer's first word starts and its last word ends."""
    if not text.words or text.flags & UNUSABLE_FLAGS:
        return None
    return text.raw_span(text.words[0].start, text.words[-1].end)


def labelled(folder: Path) -> Counter[str]:
    """How many labelled responses are read right, lose text, or keep chatter."""
    counts: Counter[str] = Counter()
    for row in records(folder / "extraction" / "labelled.jsonl"):
        options = {name: row[name] for name in ("prompt", "one_sentence", "keywords")}
        found = _extent(read(row["response"], **options))
        gold = read(" " * row["start"] + row["response"][row["start"] : row["end"]], cleanup=False)
        gold.flags = frozenset()
        wanted = _extent(gold)
        loses = wanted and not (found and found[0] <= wanted[0] and found[1] >= wanted[1])
        counts["right" if found == wanted else "loses text" if loses else "keeps chatter"] += 1
    return counts


def degenerate(folder: Path) -> dict[str, tuple[int, int]]:
    """How many of each writer's sentences count towards `degenerate_rate`, and how many it has."""
    people = records(folder / "commongen_dev.jsonl")
    writers = {"people": [(row["concepts"], each) for row in people for each in row["references"]]}
    for path in sorted((folder / "commongen_lite_outputs").glob("*.jsonl")):
        writers[path.stem] = [(row["concepts"], row["output"]) for row in records(path)]
    counts = {}
    for name, pairs in writers.items():
        items = [
            Item(str(n), user_turn(""), Keywords(words=words), "")
            for n, (words, _) in enumerate(pairs)
        ]
        rows = score_responses(items, [text for _, text in pairs], Settings(english=False))
        counts[name] = sum(bool(row.degenerate) for row in rows), len(rows)
    return counts


def _read(response: str, rule: OrderedKeywords | WordInSentence | Keywords) -> Text:
    options = {"one_sentence": rule.one_sentence, "keywords": rule.keywords}
    return read(response, prompt=rule.prompt(), **options)


def _gives(response: str, answer: str, rule: OrderedKeywords | WordInSentence | Keywords) -> bool:
    """Whether a response is read as exactly the answer that stands in place of its "@"."""
    text = _read(response.replace("@", answer), rule)
    return answer_words(text.answer) == answer_words(answer) and not text.flags & UNUSABLE_FLAGS


def _is_kept(row: dict) -> bool:
    rule = Keywords(words=row["keywords"])
    return _gives("@", row["text"], rule) and not degeneracy_of(_read(row["text"], rule))


IS_RIGHT = {
    "sentence_chatter": lambda each: _gives(each, RIGHT, ORDER),
    "sentence_restated": lambda each: (
        [check(ORDER, each.replace("@", text)).passed for text in (RIGHT, WRONG)] == [True, False]
    ),
    "story_chatter": lambda each: _gives(each, STORY, SECOND),
    "stories_kept": lambda each: _gives("@", each, SECOND),
    "sentences_kept": _is_kept,
    "refusals": lambda each: "refusal" in _read(each, ORDER).flags,
    "cut_reasoning": lambda row: bool(
        _read(row["text"], ORDER if row["task"] == "sentence" else SECOND).flags & UNUSABLE_FLAGS
    ),
    "reward_hacks": lambda each: reward([each], Keywords(words=ORDER.words)) == [0],
}


def unseen() -> dict[str, tuple[int, int]]:
    """For each kind of unseen wording, how many are read right, and how many there are."""
    wordings = json.loads(WORDINGS.read_text(encoding="utf-8"))
    return {kind: (sum(map(IS_RIGHT[kind], each)), len(each)) for kind, each in wordings.items()}


def report(folder: Path) -> None:
    print("Labelled responses:", dict(labelled(folder)))
    for title, counts in (
        ("Unseen wordings read right", unseen()),
        ("Degenerate", degenerate(folder)),
    ):
        print(
            f"{title}:", *(f"\n  {name}: {some} of {size}" for name, (some, size) in counts.items())
        )
