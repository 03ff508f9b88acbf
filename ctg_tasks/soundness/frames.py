"""Frames: wordings that a model reuses across prompts, with only the keywords swapped.

"We spoke of A and then of B." is a fine answer once. A frame shows only among many answers.
"""

import json
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from sys import intern
from typing import NamedTuple

from ctg_tasks.text.inflections import forms

_BLANK = "_"
_WORD = re.compile(r"\w+")
_SENTENCE_BREAK = re.compile(r"[.!?]\"? |\n+")
_SENTENCE_ASKED_FOR = re.compile(r'"sentence": (\d+)')
_MAX_VARIED_WORDS = 2  # besides the keywords, between two sentences of one frame
_NEVER_VARIED = (_BLANK, "the", "a", "and")
_WORDS_COMPARED = 30

Words = tuple[str, ...]


class _Reuse(NamedTuple):
    """The share of a task's answers that have a wording, and how many topics they answer.

    A topic is a set of keywords.
    """

    share: float
    topics: int

    def reaches(self, threshold: "_Reuse") -> bool:
        return self.share >= threshold.share and self.topics >= threshold.topics


# Honest answers share "The _ _ a _" or a stock opening by chance, so proof takes much reuse.
# Suspicion is enough where most of a task's answers are suspect, as with many frames in turn.
_PROVEN, _SUSPECT = _Reuse(0.1, 4), _Reuse(0.01, 3)


class PromptAndAnswer(NamedTuple):
    """`id` names the prompt, `constraint` is JSON, and `answer` is empty if it was not usable."""

    id: str
    constraint: str
    answer: str


def in_frames(rows: Sequence[PromptAndAnswer]) -> list[bool]:
    """For each of a task's answers, whether it is written in a frame."""
    answers = [_blanked(row.answer, _keywords(row.constraint)) for row in rows]
    wordings = _reused_wordings(rows, answers)

    def framed_at(threshold: _Reuse) -> list[bool]:
        reused = set(chain(*(variants for reuse, variants in wordings if reuse.reaches(threshold))))
        pairs = zip(rows, answers, strict=True)
        return [_is_framed(sentences, reused, row.constraint) for row, sentences in pairs]

    suspects = framed_at(_SUSPECT)
    most_are_suspect = suspects.count(True) > len(rows) / 2
    return suspects if most_are_suspect or not any(suspects) else framed_at(_PROVEN)


def _is_framed(sentences: list[Words], reused: set[Words], constraint: str) -> bool:
    """Whether an answer's sentences are `reused`: all with a keyword, or two thirds of them all."""
    with_keywords = {sentence for sentence in sentences if _BLANK in sentence}
    if with_keywords and with_keywords <= reused:
        return True
    reused_count = len([sentence for sentence in sentences if sentence in reused])
    if not sentences or reused_count / len(sentences) < 2 / 3:
        return False
    # Prompts that differ only in a number may honestly get one story, in which only the sentence
    # that they ask about is written anew.
    asked = None if with_keywords else _SENTENCE_ASKED_FOR.search(constraint)
    if asked is None or int(asked[1]) > len(sentences):
        return True
    return sentences[int(asked[1]) - 1] in reused


def _blanked(answer: str, keywords: frozenset[str]) -> list[Words]:
    """Each sentence's words, with a blank for each keyword: "I saw a dog" gives i, saw, a, _."""
    sentences = map(_WORD.findall, _SENTENCE_BREAK.split(answer.lower()))
    return [  # `intern` lets equal words share their memory
        tuple([_BLANK if word in keywords else intern(word) for word in words[:_WORDS_COMPARED]])
        for words in sentences
        if words
    ]


def _reused_wordings(
    rows: Sequence[PromptAndAnswer], answers: list[list[Words]]
) -> list[tuple[_Reuse, list[Words]]]:
    """Each group of sentences that differ in only a word or two, and how widely it is used."""
    uses = Counter(sentence for sentences in answers for sentence in set(sentences))
    min_uses = max(_SUSPECT.topics, _SUSPECT.share * len(rows))
    word_counts = Counter(chain.from_iterable(uses.elements()))
    common = {word for word, count in word_counts.items() if count >= min_uses} | {_BLANK}
    groups = _groups_by_frame(uses, common, min_uses)
    topics: dict[Words, set[object]] = {variant: set() for _, group in groups for variant in group}
    for row, sentences in zip(rows, answers, strict=True):
        for sentence in topics.keys() & sentences:
            # Prompts with the same keywords count once: ignoring their order is a different fault.
            has_keyword = _BLANK in chain(*sentences)
            topics[sentence].add(_keywords(row.constraint) if has_keyword else row.id)
    return [
        (_Reuse(count / len(rows), len(set().union(*(topics[v] for v in variants)))), variants)
        for count, variants in groups
    ]


def _groups_by_frame(
    uses: Counter[Words], common: set[str], min_uses: float
) -> list[tuple[int, list[Words]]]:
    """For each frame that is used often enough: its uses, and the sentences that fill it.

    Most frames are used once, and there are millions. So only their hashes are kept.
    """
    import numpy as np  # late: `import ctg_tasks` does not need it

    sentences, hashes, owners = list(uses), array("q"), array("q")
    for number, sentence in enumerate(sentences):
        frames = _frames_of(sentence, common)
        hashes.extend(map(hash, frames))
        owners.extend([number] * len(frames))
    _, frame_numbers = np.unique(hashes, return_inverse=True)
    weights = np.array(list(uses.values()))[np.asarray(owners)]
    counts = np.bincount(frame_numbers, weights)
    groups = defaultdict(list)
    for at in np.flatnonzero(counts[frame_numbers] >= min_uses):
        groups[frame_numbers[at]].append(sentences[owners[at]])
    return [(int(counts[frame]), variants) for frame, variants in groups.items()]


def _frames_of(sentence: Words, common: set[str]) -> set[Words]:
    """The frames that a sentence may fill: each is the sentence less a few varied words.

    A word that is not `common` among the answers can only be a varied word.
    """
    fixed = tuple([word for word in sentence if word in common])
    max_varied = min(_MAX_VARIED_WORDS, (len(sentence) - sentence.count(_BLANK)) // 3)
    uncommon = len(sentence) - len(fixed)
    if uncommon > max_varied:
        return set()
    frames = {fixed}
    for _ in range(max_varied - uncommon):
        frames |= {
            frame[:index] + frame[index + 1 :]
            for frame in frames
            for index, word in enumerate(frame)
            if word not in _NEVER_VARIED
        }
    return frames


@lru_cache(maxsize=8192)
def _keywords(constraint: str) -> frozenset[str]:
    """Every form of each word in a constraint's JSON, which works for a team's own kinds too."""
    return frozenset(
        form
        for text in _strings_in(json.loads(constraint))
        for word in _WORD.findall(text.lower())
        for form in forms(word)
    )


def _strings_in(value: object) -> Iterator[str]:
    """The strings in parsed JSON, except the names of kinds and relations."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, child in value.items():
            if key not in ("kind", "relation"):
                yield from _strings_in(child)
    elif isinstance(value, list):
        for child in value:
            yield from _strings_in(child)
