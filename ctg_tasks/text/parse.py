"""Dependency parsing of answers, in batches and into Universal Dependencies."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ctg_tasks.text.parser_load import DEFAULT_PARSER, Parser, load_parser, parser_versions
from ctg_tasks.text.passages import Passage, passages
from ctg_tasks.text.tree import Token, Tree
from ctg_tasks.text.ud.rewrite import rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc

__all__ = ["DEFAULT_PARSER", "Token", "Tree", "load_parser", "parse_many", "parser_versions"]

_BATCH_SIZE = 64
_PASSAGES_WORTH_A_BAR = 1000


def parse_many(answers: Sequence[str], parser: str = DEFAULT_PARSER) -> list[Tree]:
    """The tree of each answer. Any text has one; only a bad `parser` raises."""
    if isinstance(answers, str):
        raise TypeError("parse_many takes a sequence of answers, not one string")
    if not answers:
        return []
    loaded = load_parser(parser)
    cut = {answer: list(passages(answer)) for answer in dict.fromkeys(answers)}
    texts = list(dict.fromkeys(passage.text for parts in cut.values() for passage in parts))
    parsed = dict(zip(texts, _parse_texts(texts, loaded), strict=True))
    trees = {answer: _assemble(answer, parts, parsed, loaded) for answer, parts in cut.items()}
    return [trees[answer] for answer in answers]


def _parse_texts(texts: list[str], parser: Parser) -> Iterator[list[Token]]:
    from tqdm import tqdm

    unused = ["lemmatizer"] if parser.needs_rewrite else []
    docs = parser.nlp.pipe(texts, batch_size=_BATCH_SIZE, disable=unused)
    is_short = len(texts) < _PASSAGES_WORTH_A_BAR
    for doc in tqdm(docs, "Parsing", len(texts), leave=False, unit="answer", disable=is_short):
        yield _tokens(doc, parser)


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
        for token in parsed[passage.text]:
            start, end = passage.starts[token.start], passage.ends[token.end - 1]
            head = None if token.head is None else first + token.head
            tokens.append(Token(answer[start:end], start, end, token.pos, head, token.label))
    return Tree(tuple(tokens), parser.labels)
