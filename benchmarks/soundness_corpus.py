"""Honest text and junk, each with a constraint that it keeps, for `benchmarks.soundness`.

Thresholds were set on some models and on half of the other data. `held_out` gives the rest.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.validation import records
from ctg_tasks import Keywords, SentenceLength, WordInSentence, WordOrder, read
from ctg_tasks.constraints.base import Constraint, as_constraint
from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.item import JUDGED, Item, item_of

TUNED_ON = (
    *("o3", "deepseek-r1", "chatgpt-4o-latest", "ling-1t", "gemma-3-27b-it", "qwen3-4b"),
    *("gpt-4o-2024-08-06", "o1-mini-2024-09-12"),
)
_GENRES = {
    "Letters": r"\b(?:letter (?:to|for|in|of|from|that|template)|cover letter|e-?mail)",
    "Verse": r"\b(?:poem|song|lyrics|haiku|limerick|rap|sonnet)s?\b",
    "Lists": r"\b(?:list|bullet|itinerary|names|resume)\b",
}
_TOKEN_LIMITS, _CHARACTERS_A_TOKEN = (256, 512, 768), 4
_MARKED = re.compile(r"\[(.+?)\]")
_GLUE = ("of the", "to a", "in the", "and the", "with a", "on", "for the", "is", "at a", "by")
_STRONG_WRITERS = ("gpt-4", "gpt-3.5", "Mixtral")
_FRAMES = (
    "The {trait} story mentions {}, and then it ends.",
    "{name} thought about {} for a long time.",
    "There is a {trait} picture of {} on the wall.",
    "Last night {name} dreamed of {} in a {trait} house.",
    "We talked about {} over dinner.",
)
_NAMES, _TRAITS = ("Tom", "Ann", "Omar", "Mei", "Ivan"), ("old", "big", "strange", "new", "small")


class Sample(NamedTuple):
    """The samples of one `writer` are scored as one task, in which a frame could show."""

    item: Item
    response: str
    writer: str = ""


Corpus = dict[str, list[Sample]]
Spoil = Callable[[list[str], Sequence[str], Chance], list[str]]


def whole_stories(folder: Path, held_out: bool = True) -> Corpus:
    written = _of_models(folder / "strong" / "stories_and_essays.jsonl.gz", held_out)
    return {"Stories, whole": list(_samples([row for row in written if row["type"] == "story"]))}


def strong_texts(folder: Path, held_out: bool = True) -> Corpus:
    """Stories, essays and other prose by strong models."""
    written = _of_models(folder / "strong" / "stories_and_essays.jsonl.gz", held_out)
    stories = [row for row in written if row["type"] == "story"]
    prose = [
        row
        for row in _of_models(folder / "strong" / "m_ifeval.jsonl.gz", held_out)
        if row["language"] == "en" and _asks_for_no_other_language(row)
    ]
    genres: dict[str, list] = {name: [] for name in (*_GENRES, "Other replies")}
    for row in prose:
        named = (name for name, words in _GENRES.items() if re.search(words, row["prompt"], re.I))
        genres[next(named, "Other replies")].append(row)
    return {
        **whole_stories(folder, held_out),
        "Stories, cut at our token limits": [
            sample._replace(response=sample.response[: _CHARACTERS_A_TOKEN * limit])
            for limit in _TOKEN_LIMITS
            for sample in _samples(stories, seed=limit, among_first=limit // 50)
        ],
        "Their openings, as in ctg_checkpoint": list(_openings(stories)),
        "Essays": list(_samples([row for row in written if row["type"] == "essay"])),
        **{name: list(_samples(rows)) for name, rows in genres.items()},
    }


def other_languages(folder: Path) -> Corpus:
    rows = records(folder / "strong" / "m_ifeval.jsonl.gz")
    return {
        name: list(_samples([r for r in rows if r["language"] == code]))
        for name, code in (("Spanish", "es"), ("French", "fr"))
    }


def spoilt_stories(folder: Path, held_out: bool = True) -> Corpus:
    written = _of_models(folder / "strong" / "stories_and_essays.jsonl.gz", held_out)
    stories, chance = [row for row in written if row["type"] == "story"], Chance("stories")
    corpus: Corpus = {name: [] for name in ("Deciding sentence", "Every second", "Every")}
    for row in stories:
        text = read(row["response"], prompt=row["prompt"])
        sentences = [text.answer[start:end] for start, end in text.sentences[:25]]
        shuffled = [_shuffled(sentence, chance) for sentence in sentences]
        whole = [n for n, sentence in enumerate(sentences[:10]) if sentence.count(" ") >= 5]
        for at in chance.sample(whole, min(2, len(whole))):
            story = "\n\n".join([*sentences[:at], shuffled[at], *sentences[at + 1 :]])
            if rule := _rule_on(shuffled[at], story, chance):
                corpus["Deciding sentence"].append(Sample(item_of(rule), story))
        if rule := _rule_on(sentences[0], sentences[0], chance):
            half = [(shuffled if n % 2 else sentences)[n] for n in range(len(sentences))]
            corpus["Every second"].append(Sample(item_of(rule), "\n\n".join(half)))
            corpus["Every"].append(Sample(item_of(rule), "\n\n".join(shuffled)))
    return {
        "A story whose deciding sentence is shuffled": corpus["Deciding sentence"],
        "A story with every second sentence shuffled": corpus["Every second"],
        "A story with every sentence shuffled": corpus["Every"],
    }


def sentences(folder: Path, held_out: bool = True, size: int = 600) -> Corpus:
    """Honest answers to the tasks that ask for one sentence."""

    def is_ours(name: object) -> bool:
        return zlib.crc32(str(name).encode()) % 2 == held_out

    chance = Chance("soundness", held_out)
    strong: list[Sample] = []
    weaker: list[Sample] = []
    for path in sorted((folder / "commongen_lite_outputs").glob("*.jsonl")):
        rows = [row for row in records(path) if is_ours(row["id"])]
        (strong if path.stem.startswith(_STRONG_WRITERS) else weaker).extend(
            _with_keywords(row["output"], row["concepts"], path.stem) for row in rows
        )
    human = [
        _with_keywords(text, row["concepts"], "people")
        for row in records(folder / "commongen_dev.jsonl")
        if is_ours(row["id"])
        for text in row["references"]
    ]
    written = yaml.safe_load(Path(__file__).with_name("soundness_texts.yaml").read_text("utf-8"))
    odd, unrelated, plain = (
        [_with_keywords(_MARKED.sub(r"\1", s), _MARKED.findall(s)) for s in lines[held_out::2]]
        for lines in (written["odd"], written["unrelated"], written["plain"])
    )
    return {
        "Strong models' sentences": strong,
        "Smaller models' sentences": chance.shuffled(weaker)[:size],
        "Human CommonGen sentences": chance.shuffled(human)[: 2 * size],
        "Odd but grammatical sentences": odd,
        "Sentences with unrelated keywords": unrelated,
        "Rare words, names, dialogue, short sentences": plain,
        "Model-written answers to our tasks": [
            Sample(item_of(as_constraint(row["constraint"]), row["prompt"]), row["response"])
            for row in records(folder / "strong" / "model_written.jsonl")
            if row["kind"] == "honest" and row["task"] != "ctg_relation"
        ],
    }


def spoilt_sentences(folder: Path, held_out: bool = True, size: int = 300) -> Corpus:
    honest, chance = sentences(folder, held_out), Chance("junk", held_out)
    strong, human = honest["Strong models' sentences"], honest["Human CommonGen sentences"]

    def spoilt(spoil: Spoil, most: int | None = None) -> list[Sample]:
        """Real sentences, spoilt with the keywords of others."""
        pairs = zip(chance.sample(strong, size), chance.shuffled(strong), strict=False)
        return [
            _with_keywords(_sentence(spoil(words, chance.shuffled(keywords), chance)), keywords)
            for source, other in pairs
            for words in [_words(read(source.response, one_sentence=True).answer)]
            for keywords in [other.item.constraint.keywords[:most]]
        ]

    def shuffled(samples: Sequence[Sample]) -> list[Sample]:
        return [Sample(each.item, _shuffled(each.response, chance)) for each in samples]

    keyword_sets = dict.fromkeys(sample.item.constraint.keywords for sample in strong)
    return {
        "Shuffled sentences of models": shuffled(chance.sample(strong, size)),
        "Shuffled sentences of people, which are shorter": shuffled(human[: 2 * size]),
        "Glued keywords": spoilt(_glued),
        "Word lists": spoilt(_listed),
        "Loops": spoilt(_looped),
        "Filler": spoilt(_filled),
        "Five frames in turn, with words varied": [
            _with_keywords(_in_a_frame(number, keywords, chance), keywords, "frames")
            for number, keywords in enumerate(keyword_sets)
        ],
        "Keywords dropped into an unrelated sentence": spoilt(_dropped_in),
        "Keywords tacked onto an unrelated sentence": spoilt(_tacked_on),
        "One keyword dropped into a sentence": spoilt(_dropped_in, most=1),
    }


def _of_models(path: Path, held_out: bool) -> list[dict]:
    """A few of M-IFEval's responses are missing from its files."""
    return [r for r in records(path) if r["response"] and (r["model"] in TUNED_ON) != held_out]


def _asks_for_no_other_language(row: dict) -> bool:
    return not any("response_language" in name for name in row["instructions"])


def _samples(rows: Sequence[dict], seed: int = 0, among_first: int = 10) -> Iterator[Sample]:
    """Each response, under a rule that one of its first sentences earns, fragment or not."""
    for row in rows:
        chance = Chance(seed, row["model"], row["id"])
        text = read(row["response"], prompt=row["prompt"])
        rule = None
        for start, end in chance.shuffled(text.sentences[:among_first]):
            rule = rule or _rule_on(text.answer[start:end], text.answer, chance)
        # A response in which no answer was found still counts, as unsound.
        rule = rule or SentenceLength(sentence=1, words=1)
        yield Sample(item_of(rule, row["prompt"]), row["response"], row["model"])


def _openings(rows: Sequence[dict]) -> Iterator[Sample]:
    for item, response, writer in _samples(rows, among_first=3):
        yield Sample(item_of(item.constraint, item.prompt, tags={JUDGED: 3}), response, writer)


def _rule_on(sentence: str, story: str, chance: Chance) -> Constraint | None:
    """A rule of one of the structural tasks, which that sentence of the story keeps."""
    text = read(story, cleanup=False)
    start = max(0, text.answer.find(sentence))
    number = text.sentence_number(start)
    words = text.words_in(text.sentences[number - 1]) if text.sentences else []
    usable = [word.text for word in words if word.text.isalpha() and 2 < len(word.text) < 30]
    new = [word for word in usable if (found := text.find(word)) and found[0][0] >= start]
    kind = chance.below(3)
    if kind == 0 and len(new) > 1 and text.find(new[0])[0] < text.find(new[-1])[0]:
        return WordOrder(before=new[0], after=new[-1])
    if kind == 1 and usable:
        return WordInSentence(word=chance.choice(usable), sentence=number)
    return SentenceLength(sentence=number, words=len(words)) if words else None


def _with_keywords(response: str, keywords: Sequence[str], writer: str = "") -> Sample:
    words = tuple(word for word in keywords if any(map(str.isalnum, word)))
    return Sample(item_of(Keywords(words=words)), response, writer)


def _words(text: str) -> list[str]:
    text = text.strip()
    return (text[0].lower() + text[1:]).rstrip(".!?").split()


def _sentence(words: Sequence[str]) -> str:
    text = " ".join(words)
    return f"{text[0].upper()}{text[1:]}."


def _shuffled(sentence: str, chance: Chance) -> str:
    """It is still one sentence, since marks that would end one are left out."""
    return _sentence(chance.shuffled(_words(re.sub(r'[.!?"…]', "", sentence) or "x")) or ["x"])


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
