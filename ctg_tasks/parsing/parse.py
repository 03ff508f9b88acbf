"""Dependency parsing of answers: in short passages, in batches, into Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import TYPE_CHECKING, NamedTuple

from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.parsing.pipelines import Parser, load_parser
from ctg_tasks.parsing.tree import Token, Tree
from ctg_tasks.parsing.ud import rewrite
from ctg_tasks.text.endings import unwrap

if TYPE_CHECKING:
    from spacy.tokens import Doc


_BATCH_SIZE = 64
_PASSAGES_WORTH_A_BAR = 1000
# Prose has fewer tokens in 50,000 characters; noise, such as letters and commas, can have more.
MAX_PARSED_TOKENS = 14_000
_ROUGH_TOKEN = re.compile(r"\w+|\S")


class Passage(NamedTuple):
    """Runs joined by single spaces. `starts[i]:ends[i]` is the source of `text[i]`."""

    text: str
    starts: tuple[int, ...]
    ends: tuple[int, ...]


def parse_many(answers: Sequence[str], parser: str = DEFAULT_PARSER) -> list[Tree]:
    """The tree of each answer. Any text has one; only a bad `parser` raises.

    After `MAX_PARSED_TOKENS` in one answer, repeats aside, tokens get no arcs.
    """
    if isinstance(answers, str):
        raise TypeError("parse_many takes a sequence of answers, not one string")
    if not answers:
        return []
    loaded = load_parser(parser)
    cut = {answer: list(passages(answer)) for answer in dict.fromkeys(answers)}
    chosen = {answer: _within_budget(parts) for answer, parts in cut.items()}
    texts = list(dict.fromkeys(chain.from_iterable(chosen.values())))
    parsed = dict(zip(texts, _parse_texts(texts, loaded), strict=True))
    trees = {
        answer: _assemble(answer, parts, {text: parsed[text] for text in chosen[answer]}, loaded)
        for answer, parts in cut.items()
    }
    return [trees[answer] for answer in answers]


def _within_budget(parts: list[Passage]) -> list[str]:
    texts = list(dict.fromkeys(passage.text for passage in parts))
    totals = accumulate(len(_ROUGH_TOKEN.findall(text)) for text in texts)
    return [text for text, total in zip(texts, totals, strict=True) if total <= MAX_PARSED_TOKENS]


def _parse_texts(texts: list[str], parser: Parser) -> Iterator[list[Token]]:
    from tqdm import tqdm

    is_short = len(texts) < _PASSAGES_WORTH_A_BAR
    with tqdm(desc="Parsing", total=len(texts), leave=False, disable=is_short) as progress:
        for start in range(0, len(texts), _BATCH_SIZE):
            docs = _annotate(texts[start : start + _BATCH_SIZE], parser)
            yield from (_tokens(doc, parser) for doc in docs)
            progress.update(len(docs))


def _annotate(texts: list[str], parser: Parser) -> list["Doc"]:
    nlp = parser.nlp
    if not parser.needs_rewrite:
        return list(nlp.pipe(texts))
    docs = list(nlp.pipe(texts, disable=["lemmatizer", "ner"]))
    # Entities cost as much as the parse, and the rewrite needs them only for names.
    named = [
        at for at, doc in enumerate(docs) if any(t.pos_ == "PROPN" and len(t) > 2 for t in doc)
    ]
    if "ner" in nlp.pipe_names:
        others = [name for name in nlp.pipe_names if name != "ner"]
        for at, doc in zip(
            named, nlp.pipe([docs[at] for at in named], disable=others), strict=True
        ):
            docs[at] = doc
    return docs


def _tokens(doc: "Doc", parser: Parser) -> list[Token]:
    arcs: list[tuple[int | None, str]]
    if parser.needs_rewrite:
        arcs = [(node.head.index if node.head else None, node.label) for node in rewrite(doc)]
    else:
        arcs = [
            (None, "root") if token.head.i == token.i else (token.head.i, token.dep_.lower())
            for token in doc
        ]
    return [
        Token(token.text, token.idx, token.idx + len(token), token.pos_, head, label)
        for token, (head, label) in zip(doc, arcs, strict=True)
    ]


def _assemble(
    answer: str, parts: list[Passage], parsed: dict[str, list[Token]], parser: Parser
) -> Tree:
    tokens: list[Token] = []
    for passage in parts:
        first = len(tokens)
        for token in parsed.get(passage.text) or _unparsed(passage.text, parser):
            start, end = passage.starts[token.start], passage.ends[token.end - 1]
            head = None if token.head is None else first + token.head
            tokens.append(Token(answer[start:end], start, end, token.pos, head, token.label))
    return Tree(tuple(tokens), parser.labels)


def _unparsed(text: str, parser: Parser) -> list[Token]:
    words = parser.nlp.make_doc(text)
    return [Token(word.text, word.idx, word.idx + len(word), "", None, "root") for word in words]


# spaCy's tokenizer is quadratic in the length of a run without spaces, and its parser in the
# length of a sentence. Both limits are far above what a real word or sentence needs.
MAX_RUN = 120
MAX_MARKS_IN_A_ROW = 8
MAX_PASSAGE_RUNS = 200
MAX_PASSAGE_CHARACTERS = 1500

_LINE = re.compile(r"[^\n]+")
_RUN = re.compile(r"\S+")
_WORD_OR_MARKS = re.compile(r"[^\W_]+|[\W_]+")
_MANY_MARKS = re.compile(rf"[\W_]{{{MAX_MARKS_IN_A_ROW + 1}}}")
# Where a missing space hides a word from spaCy: body(African, said"no, well- and 20mins.
_HIDDEN_GAP = re.compile(
    r"""(?<=[\w.][("<)])(?=[\w("<])|(?<=[\w.])(?=[("<)][\w("<.,])|(?<=[^\W\d]{2})(?=-$)"""
    r"|(?<=^-)(?=[^\W\d])|(?<=^--)(?=\w)|(?<=\d)(?=(?i:k|am|pm|[a-z]{3,})\W*$)"
)
# Before these words, "its" and "thats" have lost an apostrophe, and hide a verb.
_RUN_TOGETHER = re.compile(
    r"(?i:it|that|there|what|he|she)(?=s (?:a|an|the|not|so|too|just|really|like"
    r"|my|your|been|going|because|what|why|how|no|ok|called)\b)"
)
_UNENCODABLE = re.compile("[\ud800-\udfff]")
_SENTENCE_END = re.compile(r"[.!?][\"')\]]*$")
# The English pipelines were trained on straight quotes. Each swap keeps the length.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Run(NamedTuple):
    """The stretch `start:end` of the source, and what the parser is shown in its place."""

    shown: str
    start: int
    end: int


def passages(source: str) -> Iterator[Passage]:
    """An ordinary line is one passage; a long one is cut at sentence ends where it has any."""
    readable = unwrap(_UNENCODABLE.sub("\ufffd", source).translate(_STRAIGHT_QUOTES))
    for line in _LINE.finditer(readable):
        yield from _group(_runs(readable, *line.span()))


def _group(runs: Iterator[Run]) -> Iterator[Passage]:
    held: list[Run] = []
    size = 0
    for run in runs:
        held.append(run)
        size += len(run.shown)
        fullness = max(len(held) / MAX_PASSAGE_RUNS, size / MAX_PASSAGE_CHARACTERS)
        if fullness >= 1 or (fullness >= 0.5 and _SENTENCE_END.search(run.shown)):
            yield _join(held)
            held, size = [], 0
    if held:
        yield _join(held)


def _runs(source: str, start: int, end: int) -> Iterator[Run]:
    for run in _RUN.finditer(source, start, end):
        if pronoun := _RUN_TOGETHER.match(source, run.start(), end):
            yield Run(pronoun[0], *pronoun.span())
            yield Run("s", pronoun.end(), run.end())
            continue
        if len(run[0]) <= MAX_RUN and not _MANY_MARKS.search(run[0]):
            at = run.start()
            for part in [run[0]] if "://" in run[0] else filter(None, _HIDDEN_GAP.split(run[0])):
                yield Run(part, at, at + len(part))
                at += len(part)
            continue
        # Cut only where letters meet marks, so that no part of a word becomes a token.
        for part in _WORD_OR_MARKS.finditer(source, *run.span()):
            limit = MAX_RUN if part[0].isalnum() else MAX_MARKS_IN_A_ROW
            yield Run(part[0] if len(part[0]) <= limit else part[0][0], *part.span())


def _join(runs: list[Run]) -> Passage:
    starts: list[int] = []
    ends: list[int] = []
    for shown, start, end in runs:
        last = start + len(shown) - 1
        starts += [*range(start, last + 1), end]
        ends += [*range(start + 1, last + 1), end, end]
    return Passage(" ".join(run.shown for run in runs), tuple(starts), tuple(ends))
