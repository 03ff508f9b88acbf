"""Dependency parsing of answers: in short passages, in batches, into Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import TYPE_CHECKING

from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.parsing.passages import Passage, passages
from ctg_tasks.parsing.pipelines import Parser, load_parser
from ctg_tasks.parsing.tree import Token, Tree
from ctg_tasks.parsing.ud import rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc

_BATCH_SIZE = 64
_MIN_PASSAGES_FOR_A_BAR = 1000
# Prose has fewer tokens in 50,000 characters; noise, such as letters and commas, can have more.
MAX_PARSED_TOKENS = 14_000
_ROUGH_TOKEN = re.compile(r"\w+|\S")


def parse_many(answers: Sequence[str], parser: str = DEFAULT_PARSER) -> list[Tree]:
    """Parse answers, each distinct passage once. Any text has a tree; only a bad `parser` raises.

    After `MAX_PARSED_TOKENS` in one answer, repeats aside, tokens get no arcs.
    """
    if isinstance(answers, str):
        raise TypeError("parse_many takes a sequence of answers, not one string")
    if not answers:
        return []
    loaded = load_parser(parser)
    passages_of = {answer: list(passages(answer)) for answer in dict.fromkeys(answers)}
    to_parse = {answer: _texts_within_limit(parts) for answer, parts in passages_of.items()}
    texts = list(dict.fromkeys(chain.from_iterable(to_parse.values())))
    parsed = dict(zip(texts, _parse_texts(texts, loaded), strict=True))
    trees = {
        answer: _assemble(answer, parts, {text: parsed[text] for text in to_parse[answer]}, loaded)
        for answer, parts in passages_of.items()
    }
    return [trees[answer] for answer in answers]


def _texts_within_limit(parts: list[Passage]) -> list[str]:
    """List the distinct texts of an answer's passages, as far as `MAX_PARSED_TOKENS` allows."""
    texts = list(dict.fromkeys(passage.text for passage in parts))
    totals = accumulate(len(_ROUGH_TOKEN.findall(text)) for text in texts)
    return [text for text, total in zip(texts, totals, strict=True) if total <= MAX_PARSED_TOKENS]


def _parse_texts(texts: list[str], parser: Parser) -> Iterator[list[Token]]:
    from tqdm import tqdm

    is_short = len(texts) < _MIN_PASSAGES_FOR_A_BAR
    with tqdm(desc="Parsing", total=len(texts), leave=False, disable=is_short) as progress:
        for start in range(0, len(texts), _BATCH_SIZE):
            docs = _annotate(texts[start : start + _BATCH_SIZE], parser)
            yield from (_tokens(doc, parser) for doc in docs)
            progress.update(len(docs))


def _annotate(texts: list[str], parser: Parser) -> list["Doc"]:
    """Run spaCy. Entities cost as much as the parse, so they are found only in texts with names."""
    nlp = parser.nlp
    if not parser.needs_rewrite:
        return list(nlp.pipe(texts))
    docs = list(nlp.pipe(texts, disable=["lemmatizer", "ner"]))
    if "ner" in nlp.pipe_names:
        with_names = [doc for doc in docs if any(t.pos_ == "PROPN" and len(t) > 2 for t in doc)]
        all_but_ner = [name for name in nlp.pipe_names if name != "ner"]
        list(nlp.pipe(with_names, disable=all_but_ner))  # this annotates the docs in place
    return docs


def _tokens(doc: "Doc", parser: Parser) -> list[Token]:
    """Convert a spaCy doc to tokens with UD arcs, whose offsets and heads are within the doc."""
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
    """Join the tokens of an answer's passages into one tree, with offsets into the answer."""
    tokens: list[Token] = []
    for passage in parts:
        first = len(tokens)
        for token in parsed.get(passage.text) or _tokens_without_arcs(passage.text, parser):
            start, end = passage.starts[token.start], passage.ends[token.end - 1]
            head = None if token.head is None else first + token.head
            tokens.append(Token(answer[start:end], start, end, token.pos, head, token.label))
    return Tree(tuple(tokens), parser.labels)


def _tokens_without_arcs(text: str, parser: Parser) -> list[Token]:
    words = parser.nlp.make_doc(text)
    return [Token(word.text, word.idx, word.idx + len(word), "", None, "root") for word in words]
