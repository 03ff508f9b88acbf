"""Which rules of reading matter: `python -m benchmarks.ablation [FOLDER] [--all] [--tries N]`.

Each rule is switched off in turn, and the texts that are then read differently are counted. The
rules are found in the source: each step, each compiled pattern of a module, and each condition.
The texts are those that the tests and the other benchmarks read, and the real responses in FOLDER.
"""

import argparse
import ast
import inspect
import re
import signal
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from math import inf
from pathlib import Path
from pkgutil import iter_modules
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import pytest
from tabulate import tabulate

import ctg_tasks.extraction
from benchmarks import extraction
from benchmarks.validation import default_folder, records
from ctg_tasks import Text
from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.extraction import reading
from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.soundness import chains, degeneracy, loops
from ctg_tasks.text import endings

TESTS = Path(__file__).parents[1] / "tests"
TESTS_WITH_CASES = (
    "extraction",
    "soundness/test_loops.py",
    "constraints/test_checker_cases.py",
    "constraints/test_real_responses.py",
    "constraints/test_relation.py::test_talk_about_the_grammar_is_no_answer",
    "text/test_words_and_sentences.py",
)
# `bans` and `letters` have rules, but none that reads a story.
MODULES_WITHOUT_RULES = ("bans", "generation", "letters", "lines", "reading", "response", "steps")
ENOUGH_CHANGES = 3  # a rule is not tried again once it has changed so many texts
CPU_SECONDS = 2  # for one call: without some rules, a loop never ends
SENTENCES_IN_AN_OPENING = 4
NEVER_MATCHES = re.compile("(?!)")


class Case(NamedTuple):
    response: str
    request: Request


@dataclass(eq=False)
class Rule:
    """`fired` counts the texts in which the rule had a say, and `changed` holds those that are
    read differently without it."""

    kind: str
    place: str
    source: str
    fired: int = 0
    changed: list[Case] = field(default_factory=list)


class Switchboard:
    """The rules, which of them is switched off, and which have fired in the current call."""

    def __init__(self, modules: Sequence[ModuleType]) -> None:
        self.rules: list[Rule] = []
        self.switched_off: Rule | None = None
        self.fired: set[Rule] = set()
        values = (value for module in modules for value in vars(module).values())
        self._caches = {value for value in values if hasattr(value, "cache_clear")}

    def add(self, kind: str, place: str, source: str) -> Rule:
        self.rules.append(Rule(kind, place, source))
        return self.rules[-1]

    def is_on(self, rule: Rule) -> bool:
        """Note that a rule fires, and say whether it may."""
        self.fired.add(rule)
        return rule is not self.switched_off

    def condition(self, number: int, value: object, neutral: bool) -> object:
        """The value of a condition, or `neutral` if the condition is switched off."""
        return value if bool(value) == neutral or self.is_on(self.rules[number]) else neutral

    def call(self, function: Callable[[], object], without: Rule | None = None) -> object:
        """What a function returns, or raises, with one rule switched off."""
        for cache in self._caches:
            cache.cache_clear()
        self.switched_off, self.fired = without, set()
        if without is None:
            return function()
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        try:
            return function()
        except Exception as error:
            return error
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self.switched_off = None


def _time_out(*_: object) -> None:
    raise TimeoutError


class SwitchedPattern:
    """A compiled pattern that never matches while it is switched off."""

    def __init__(self, pattern: re.Pattern[str], rule: Rule, board: Switchboard) -> None:
        self._pattern, self._rule, self._board = pattern, rule, board

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            result = getattr(self._pattern, method)(*arguments)
            if result is None or self._board.is_on(self._rule):
                return result
            return getattr(NEVER_MATCHES, method)(*arguments)

        return call


class ConditionSwitcher(ast.NodeTransformer):
    """Passes each test of an `if`, and each operand of `and` and `or`, through the switchboard."""

    def __init__(self, place: str, board: Switchboard) -> None:
        self._place, self._board = place, board

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        neutral = isinstance(node.op, ast.And)
        node.values = [self._switched(operand, neutral) for operand in node.values]
        return node

    def visit_If(self, node: ast.If | ast.IfExp) -> ast.AST:
        test, node.test = node.test, ast.Constant(None)
        self.generic_visit(node)
        node.test = self._switched(test, neutral=False)
        return node

    visit_IfExp = visit_If

    def _switched(self, condition: ast.expr, neutral: bool) -> ast.expr:
        number = len(self._board.rules)
        self._board.add("condition", self._place, f"{ast.unparse(condition)} -> {neutral}")
        arguments = [ast.Constant(number), self.visit(condition), ast.Constant(neutral)]
        return ast.Call(ast.Name("switched_condition", ast.Load()), arguments, [])


def _switched_code(function: FunctionType, place: str, board: Switchboard) -> CodeType:
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    tree = ast.fix_missing_locations(ConditionSwitcher(place, board).visit(tree))
    constants = compile(tree, place, "exec").co_consts
    return next(code for code in constants if getattr(code, "co_name", "") == function.__name__)


def _switched_step(step: Any, board: Switchboard) -> Any:
    rule = board.add("step", f"steps.{step.name}", step.keep.__name__)

    def keep(lines: list[Line], request: Request) -> list[Line]:
        return step.keep(lines, request) if board.is_on(rule) else lines

    return step._replace(keep=keep)


@contextmanager
def switches_in(modules: Sequence[ModuleType]) -> Iterator[Switchboard]:
    """Put a switch on each step, and on each pattern and condition of some modules."""
    board = Switchboard(modules)
    patterns: dict[re.Pattern[str], SwitchedPattern] = {}
    with ExitStack() as undo:
        undo.callback(signal.signal, signal.SIGVTALRM, signal.signal(signal.SIGVTALRM, _time_out))
        steps = [_switched_step(step, board) for step in reading.STORY_STEPS]
        undo.enter_context(patch.object(reading, "STORY_STEPS", steps))
        for module in modules:
            replacements: dict[str, object] = {"switched_condition": board.condition}
            for name, value in vars(module).items():
                place = f"{module.__name__.rpartition('.')[2]}.{name}"
                function = inspect.unwrap(value)
                if isinstance(value, re.Pattern):
                    if value not in patterns:  # several modules may import it
                        rule = board.add("pattern", place, value.pattern)
                        patterns[value] = SwitchedPattern(value, rule, board)
                    replacements[name] = patterns[value]
                elif inspect.isfunction(function) and function.__module__ == module.__name__:
                    undo.callback(setattr, function, "__code__", function.__code__)
                    function.__code__ = _switched_code(function, place, board)
            undo.enter_context(patch.dict(vars(module), replacements))
        yield board


def modules_with_rules() -> list[ModuleType]:
    names = [module.name for module in iter_modules(ctg_tasks.extraction.__path__)]
    own = [f"ctg_tasks.extraction.{name}" for name in names if name not in MODULES_WITHOUT_RULES]
    return [*map(import_module, own), chains, degeneracy, loops, endings]


def _read(case: Case) -> Text:
    return reading.read_for(case.response, case.request, True, DEFAULT_PARSER)


def _judgements(text: Text) -> tuple[object, ...]:
    opening = text.opening(SENTENCES_IN_AN_OPENING)
    return (
        degeneracy.degeneracy_of(text),
        None if text.trace.request.one_sentence else loops.starts_to_loop(opening),
        endings.looks_cut_off(text.raw, None),
    )


def outcome(case: Case) -> tuple[object, ...]:
    """All that a verdict takes from the reading of a response."""
    text = _read(case)
    return text.answer, text.flags, *_judgements(text)


def _stages(case: Case) -> Iterator[Callable[[], object]]:
    """Each stage of reading a case, as a call that can be repeated by itself."""
    text = _read(case)
    yield partial(_judgements, text)
    if text.trace.source is None:  # one plain sentence, which skips the steps
        yield partial(outcome, case)
        return
    yield partial(outside_reasoning, case.response, False)
    yield partial(outside_reasoning, case.response, True)
    lines = [Line(text.trace.said, range(len(text.trace.said)))]
    for step in reading.STORY_STEPS:
        stage = partial(_run_step, step, lines, case.request)
        yield stage
        if not (lines := stage()):
            return


def _run_step(step: Any, lines: list[Line], request: Request) -> list[Line]:
    return step.keep([copy(line) for line in lines], request)


def try_rules(case: Case, board: Switchboard, tries: float) -> None:
    """Read a case without each rule that fires on it.

    To save time, the whole case is read again only if the stage in which the rule fires changes.
    """
    fired: set[Rule] = set()
    suspects: set[Rule] = set()
    for stage in _stages(case):
        usual = board.call(stage)
        fired |= board.fired
        undecided = [
            rule
            for rule in board.fired
            if len(rule.changed) < ENOUGH_CHANGES and rule.fired < tries
        ]
        suspects.update(rule for rule in undecided if board.call(stage, without=rule) != usual)
    for rule in fired:
        rule.fired += 1
    usual = board.call(partial(outcome, case)) if suspects else None
    for rule in suspects:
        if board.call(partial(outcome, case), without=rule) != usual:
            rule.changed.append(case)


def ablate(cases: Iterable[Case], modules: Sequence[ModuleType], tries: float = inf) -> list[Rule]:
    """Every rule, with the first few cases that are read differently without it.

    Each rule is tried only on the first `tries` cases on which it fires.
    """
    with switches_in(modules) as board:
        for case in cases:
            try_rules(case, board, tries)
    return board.rules


def labelled_cases() -> list[Case]:
    """Every response that the tests of reading, and the benchmark of unseen wordings, read."""
    texts: list[Text] = []
    construct = Text.__init__

    def record(text: Text, *arguments: Any, **options: Any) -> None:
        construct(text, *arguments, **options)
        texts.append(text)

    with patch.object(Text, "__init__", record):
        paths = [str(TESTS / name) for name in TESTS_WITH_CASES]
        pytest.main(["-qq", "-k", "not test_chatter and not test_ablation", *paths])
        extraction.unseen()
    return [Case(text.raw, text.trace.request) for text in texts if hasattr(text, "trace")]


def real_cases(folder: Path) -> Iterator[Case]:
    """Every model's response in the validation data."""
    for path in sorted(folder.glob("*/*.jsonl*")):
        for row in records(path):
            prompt = row.get("prompt", "")
            if "constraint" in row:
                request = as_constraint(row["constraint"]).reading_request(prompt)
            elif "concepts" in row:
                request = Request(prompt, tuple(row["concepts"]), one_sentence=True)
            else:
                keywords = tuple(row.get("keywords", ()))
                request = Request(prompt, keywords, row.get("one_sentence", False))
            yield Case(row.get("response") or row.get("output") or "", request)


def report(rules: Sequence[Rule], show_all: bool = False) -> None:
    shown = [rule for rule in rules if show_all or not rule.changed]
    rows = [[rule.place, rule.source[:70], rule.fired, len(rule.changed)] for rule in shown]
    print(tabulate(rows, ["Where", "Rule", "Fired on", f"Changed (up to {ENOUGH_CHANGES})"]))
    for kind in ("step", "pattern", "condition"):
        changes = [len(rule.changed) for rule in rules if rule.kind == kind]
        print(f"{changes.count(0)} of {len(changes)} {kind}s change no text.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=default_folder())
    parser.add_argument("--all", action="store_true", help="list the rules that matter too")
    parser.add_argument("--tries", type=int, default=inf, help="try each rule on only N texts")
    options = parser.parse_args()
    distinct = dict.fromkeys([*labelled_cases(), *real_cases(options.folder)])
    print(f"{len(distinct):,} texts")
    report(ablate(distinct, modules_with_rules(), options.tries), options.all)
