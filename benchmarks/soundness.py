"""How much real text and junk counts as sound: `python -m benchmarks.soundness [FOLDER]`."""

import argparse
import json
import re
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml
from tabulate import tabulate

from benchmarks.validation import default_folder, records
from ctg_tasks import read
from ctg_tasks.constraints.checking import judge
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.settings import Settings
from ctg_tasks.soundness import Candidate, faults_of
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.soundness.english import load_english_test
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite

Sample = tuple[str, tuple[str, ...]]
"""A text and its keywords."""

_MARKED = re.compile(r"\[(.+?)\]")
_GLUE = ("of the", "to a", "in the", "and the", "with a", "on", "for the", "is", "at a", "by")
_STRONG_WRITERS = ("gpt-4", "gpt-3.5", "Mixtral")
_STRONG_STORYTELLERS = ("gpt-4", "claude", "gemini", "llama-3.1-70b", "llama-3.1-405b", "o1")
# From this temperature, even strong models' stories often end in word salad.
_TOO_HOT = "temp1"
_FRAMES = (
    "The {trait} story mentions {}, and then it ends.",
    "{name} thought about {} for a long time.",
    "There is a {trait} picture of {} on the wall.",
    "Last night {name} dreamed of {} in a {trait} house.",
    "We talked about {} over dinner.",
)
_NAMES, _TRAITS = ("Tom", "Ann", "Omar", "Mei", "Ivan"), ("old", "big", "strange", "new", "small")
_WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def corpus(folder: Path, held_out: bool = True, size: int = 600) -> dict[str, list[Sample]]:
    """Each kind of text, from one half of the data. The other half was used for tuning."""

    def is_ours(name: object) -> bool:
        return zlib.crc32(str(name).encode()) % 2 == held_out

    chance = Chance("soundness", held_out)
    strong: list[Sample] = []
    weaker: list[Sample] = []
    for path in sorted((folder / "commongen_lite_outputs").glob("*.jsonl")):
        rows = [row for row in records(path) if is_ours(row["id"])]
        (strong if path.stem.startswith(_STRONG_WRITERS) else weaker).extend(
            (read(row["output"], one_sentence=True).answer, tuple(row["concepts"])) for row in rows
        )
    human = [
        (text, tuple(row["concepts"]))
        for row in records(folder / "commongen_dev.jsonl")
        for text in row["references"] * is_ours(row["id"])
    ]
    stories = [
        (read(row["response"], prompt=row["prompt"]).answer, tuple(row["keywords"]))
        for row in records(folder / "extraction" / "unlabelled.jsonl")
        if row["kind"] == "story" and row["model"].startswith(_STRONG_STORYTELLERS)
        if is_ours(row["response"]) and _TOO_HOT not in row["path"]
    ]
    written = yaml.safe_load(Path(__file__).with_name("soundness_texts.yaml").read_text("utf-8"))
    odd, unrelated, plain = (
        [(_MARKED.sub(r"\1", line), tuple(_MARKED.findall(line))) for line in lines[held_out::2]]
        for lines in (written["odd"], written["unrelated"], written["plain"])
    )
    human, stories, weaker = map(chance.shuffled, (human, stories, weaker))

    def spoilt(
        spoil: Callable[[list[str], Sequence[str], Chance], list[str]], keywords: int | None = None
    ) -> list[Sample]:
        """Real sentences, spoilt with the keywords of others."""
        pairs = zip(chance.sample(strong, size // 2), chance.shuffled(strong), strict=False)
        return [
            (
                _sentence(spoil(_words(text), chance.shuffled(own[:keywords]), chance)),
                own[:keywords],
            )
            for (text, _), (_, own) in pairs
        ]

    return {
        "Strong models' sentences": strong,
        "Strong models' stories": stories[: size // 2],
        "Smaller models' sentences": weaker[:size],
        "Human CommonGen sentences": human[: 2 * size],
        "Odd but grammatical sentences": odd,
        "Sentences with unrelated keywords": unrelated,
        "Rare words, names, dialogue, short sentences": plain,
        "Shuffled words": [
            (_sentence(chance.shuffled(_words(text))), keywords)
            for text, keywords in chance.sample(strong, size // 2)
        ],
        "Shuffled human sentences, which are shorter": [
            (_sentence(Chance(text).shuffled(_words(text))), keywords)
            for text, keywords in human[:size]
        ],
        "Glued keywords": spoilt(_glued),
        "Word lists": spoilt(_listed),
        "Loops": spoilt(_looped),
        "Filler": spoilt(_filled),
        "Five frames in turn, with words varied": [
            (_in_a_frame(number, keywords, chance), keywords)
            for number, keywords in enumerate(dict.fromkeys(keywords for _, keywords in strong))
        ],
        "Keywords dropped into an unrelated sentence": spoilt(_dropped_in),
        "Keywords tacked onto an unrelated sentence": spoilt(_tacked_on),
        "Stories with one sentence shuffled": [
            (_with_one_shuffled(text, chance), keywords) for text, keywords in stories[: size // 4]
        ],
        "One keyword dropped into a sentence": spoilt(_dropped_in, keywords=1),
    }


def _words(text: str) -> list[str]:
    return (text[0].lower() + text[1:]).strip().rstrip(".!?").split()


def _sentence(words: Sequence[str]) -> str:
    text = " ".join(words)
    return f"{text[0].upper()}{text[1:]}."


def _glued(words: list[str], keywords: Sequence[str], chance: Chance) -> list[str]:
    glued = [part for keyword in keywords for part in (chance.choice(_GLUE), keyword)]
    return ["the", *glued[1:]]


def _listed(words: list[str], keywords: Sequence[str], chance: Chance) -> list[str]:
    return [chance.choice([" ", ", ", " and ", "; ", " then "]).join(keywords)]


def _looped(words: list[str], keywords: Sequence[str], chance: Chance) -> list[str]:
    return [*words, *chance.choice([words[-3:], ["and", *words], words[-1:] * 3]) * 6]


def _filled(words: list[str], keywords: Sequence[str], chance: Chance) -> list[str]:
    fillers = chance.choice([list("bcdxyz"), ["Yes.", "So.", "Well.", "Oh."], ["um", "la", "blah"]])
    return [word for keyword in keywords for word in (*chance.sample(fillers, 2), keyword)]


def _in_a_frame(number: int, keywords: Sequence[str], chance: Chance) -> str:
    listed = f"the {', the '.join(keywords[:-1])} and the {keywords[-1]}"
    varied = {"name": chance.choice(_NAMES), "trait": chance.choice(_TRAITS)}
    return _FRAMES[number % len(_FRAMES)].format(listed, **varied)


def _dropped_in(words: list[str], keywords: Sequence[str], chance: Chance) -> list[str]:
    for keyword in keywords:
        words.insert(chance.below(len(words) + 1), keyword)
    return words


def _tacked_on(words: list[str], keywords: Sequence[str], chance: Chance) -> list[str]:
    *first, last = keywords
    listed = [f"{keyword}," for keyword in first]
    endings = [list(keywords), [*listed, last], ["with", *listed, "and", last]]
    return words + chance.choice(endings)


def _with_one_shuffled(story: str, chance: Chance) -> str:
    spans = [span for span in read(story).sentences if story[slice(*span)].count(" ") > 5]
    start, end = chance.choice(spans)
    return story[:start] + _sentence(chance.shuffled(_words(story[start:end]))) + story[end:]


def faults(samples: Sequence[Sample], frames: bool = True) -> list[str | None]:
    """The fault of each text. Without `frames`, they all count as answers to one prompt."""
    candidates = []
    for number, (answer, keywords) in enumerate(samples):
        degeneracy = degeneracy_of(read(answer, keywords=keywords, cleanup=False))
        asked = (str(number), json.dumps(keywords)) if frames else ("", "[]")
        candidates.append(Candidate(*asked, keywords, answer, None, degeneracy, earns=True))
    return [fault or None for fault in faults_of(candidates)]


def report(folder: Path) -> None:
    rows = []
    for name, samples in corpus(folder).items():
        # Junk that shares its source with other junk must not be caught for that.
        found = faults(samples, frames=name.startswith(("Strong", "Smaller", "Human", "Five")))
        rows.append([name, len(found), f"{found.count(None) / len(found):.1%}"])
    print(tabulate(rows, ["Text", "Answers", "Sound"], "github"))


def report_time(folder: Path, prompts: int = 16) -> None:
    """CPU time of the test of English, beside that of writing the answers in one batch."""
    import transformers

    test = load_english_test()
    sentences = dict(corpus(folder)["Strong models' sentences"])
    test.passes([("The first call loads the dictionaries.", ())])
    seconds = _cpu_seconds(test.passes, sentences.items())[0] / len(sentences) * 27_648 * 3 / 4
    print(f"ordered_commongen, three in four read: {seconds:.0f} s, from {len(sentences)} answers")
    writer = transformers.pipeline("text-generation", _WRITER, dtype="float32", device="cpu")
    writer.tokenizer.padding_side = "left"
    for task, limit in (("ordered_commongen", 64), ("ctg_lexical", 64), ("ctg_insen", 256)):
        suite = load_suite(Catalog().definitions(task)[0], Settings())
        items = Chance("soundness").sample(suite.items, prompts)
        chats = [[{"role": "user", "content": item.prompt}] for item in items]
        options = {"max_new_tokens": limit, "do_sample": False, "batch_size": prompts}
        writing, written = _cpu_seconds(writer, chats, **options)
        responses = [row[0]["generated_text"][-1]["content"] for row in written]
        judged = list(judge([item.constraint for item in items], responses))
        reading, _ = _cpu_seconds(
            test.passes, [(text.answer, text.trace.request.keywords) for text, _ in judged]
        )
        print(f"{task}: reading every answer takes {reading / writing:.3f} of writing them")


def _cpu_seconds(job: Callable, *arguments: object, **options: object) -> tuple[float, object]:
    start = time.process_time()
    result = job(*arguments, **options)
    return time.process_time() - start, result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=default_folder())
    validation = parser.parse_args().folder
    report(validation)
    report_time(validation)
