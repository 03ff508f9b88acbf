"""`ctg show`: answers in the terminal, or as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from more_itertools import chunked
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.core.wording import counted
from ctg_tasks.io.display import printable
from ctg_tasks.output.answer_search import RunAnswers, SideBySide
from ctg_tasks.output.explanations import (
    FAILED,
    OUTCOMES,
    PASSED,
    Explanation,
    badges_of,
    explain,
    outcome_names,
    outcomes_of,
    reasons_of,
    rule_of,
    sense_verdict,
    tags_of,
)
from ctg_tasks.output.marking import Piece
from ctg_tasks.output.terminal import console, plain
from ctg_tasks.runs.samples import Sample
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.tasks.item import Message, own_tags

_STYLES = {"mark": "reverse", "aside": "dim italic", "number": "cyan", "gap": "dim"}
_MARKS = "(1) numbers a sentence, [[…]] decided the verdict, and {…} was not scored."
_MOST_REASONS = 8
_NARROWEST_COLUMN = 40


def show_answers(
    found: Sequence[SideBySide], names: Sequence[str], limit: int | None, in_full: bool
) -> None:
    """Print the first prompts with each model's answers, then each model's counts over them all.
    Unless `in_full`, a prompt's system prompt and earlier turns are only counted."""
    out = console()
    for answers in found[:limit]:
        run, (sample, *_) = answers[0]
        title = "  ".join(
            [f"{run.record.role.title}: {sample.outcome.id}", *tags_of(sample.outcome)]
        )
        out.print(plain(printable(title), "bold"))
        contexts = [own.samples[0].context for own in answers]
        is_shared = len(set(contexts)) == 1
        for name, context in zip(names, contexts[:1] if is_shared else contexts, strict=False):
            for line in _context_lines(context, in_full):
                out.print(plain(line if is_shared else f"{name}: {line}", "dim"))
        out.print(plain(sample.prompt, "dim"))
        if rule := rule_of(sample):
            out.print(plain(f"[What is checked: {rule}]", "dim"))
        _print_side_by_side(out, answers, names)
    is_cut = limit is not None and len(found) > limit
    more = f" Above are the first {limit:,}, and --limit 0 shows all." if is_cut else ""
    if found and not out.is_terminal:
        out.print(plain(_MARKS))
    out.print(plain(f"Matching prompts: {len(found):,}.{more}", "bold"))
    for name, of_model in zip(names, zip(*found, strict=True), strict=False):
        rows = [(run, sample.outcome) for run, samples in of_model for sample in samples]
        outcomes = Counter(outcome for row in rows for outcome in outcomes_of(*row))
        reasons = Counter(reason for row in rows for reason in reasons_of(*row))
        counts = _outcomes_in_words(outcomes)
        samples = f", in its {len(rows):,} answers to them" if len(rows) > len(found) else ""
        out.print(plain(f"{name}{samples}: {counts}"))
        for reason, count in reasons.most_common(_MOST_REASONS):
            out.print(plain(f"{count:>8,}  {printable(reason)}", "dim"))


def _outcomes_in_words(counts: Counter[str]) -> str:
    """Such as "3 passed, 7 failed. Among them: junk (2), repetitive (2)"."""
    main = ", ".join(f"{counts[name]:,} {name}" for name in (PASSED, FAILED) if counts[name])
    others = [name for name in OUTCOMES if counts[name] and name not in (PASSED, FAILED)]
    rest = ", ".join(f"{OUTCOMES[name]} ({counts[name]:,})" for name in others)
    return f"{main}. Among them: {rest}" if rest else main


def _context_lines(context: Sequence[Message], in_full: bool) -> list[str]:
    if in_full or not context:
        return [f"[{role}] {content}" for role, content in context]
    earlier = sum(turn.role != "system" for turn in context)
    parts = ["a system prompt"] if earlier < len(context) else []
    parts += [counted(earlier, "earlier message")] if earlier else []
    return [f"[After {' and '.join(parts)}, which --context shows]"]


def _print_side_by_side(out: Console, answers: SideBySide, names: Sequence[str]) -> None:
    """Two models get a column each. One model's samples fill as many columns as fit."""
    columns = [_styled_samples(own, out.is_terminal) for own in answers]
    headings = [_heading(name, own) for name, own in zip(names, answers, strict=True)]
    if len(columns) > 1:
        rows = [headings, *map(list, zip_longest(*columns, fillvalue=Text()))]
    else:
        rows = list(chunked(columns[0], max(1, out.width // _NARROWEST_COLUMN)))
        if len(columns[0]) > 1:
            out.print(headings[0])
    grid = Table.grid(padding=(0, 3), expand=len(rows[0]) > 1)
    for _ in rows[0]:
        grid.add_column(ratio=1, overflow="fold")
    for row in rows:
        grid.add_row(*row)
    out.print(grid, "")


def _heading(name: str, answers: RunAnswers) -> Text:
    right, total = answers.right_and_counted
    return plain(f"{name}: {right} of {total} samples right" if total > 1 else name, "underline")


def _styled_samples(answers: RunAnswers, in_colour: bool) -> list[Text]:
    texts = [_styled_answer(explain(answers.run, sample), in_colour) for sample in answers.samples]
    if len(texts) == 1:
        return texts
    return [plain(f"Sample {number}: ") + text for number, text in enumerate(texts, 1)]


def _styled_answer(answer: Explanation, in_colour: bool) -> Text:
    text = plain("PASS", "bold green") if answer.outcome == PASSED else plain("FAIL", "bold red")
    text += plain(f" ({answer.credit}) {answer.reason}" if answer.credit else f" {answer.reason}")
    text += plain(f" [{', '.join(answer.badges)}]\n" if answer.badges else "\n", "yellow")
    for piece in answer.response:
        text += _styled_piece(piece, in_colour)
    text.rstrip()
    removals = [f'Not scored: "{removed}", as {why}' for removed, why in answer.removed]
    for note in filter(None, [*removals, *answer.notes, answer.sense]):
        text += plain(f"\n{note}", "dim")
    return text


def _styled_piece(piece: Piece, in_colour: bool) -> Text:
    """In a pipe, where there is no colour, brackets mark the deciding words and unscored text."""
    role = piece[0].removesuffix("!")
    words = piece[1].replace("\r\n", "\n")
    forms = {"number": "({}) ", "gap": " [{}] "}
    if not in_colour:
        forms |= {"mark": "[[{}]]", "aside": "{{{}}}"}
    style = _STYLES.get(role, "") + (" underline" if piece[0].endswith("!") else "")
    return plain(forms.get(role, "{}").format(words), style)


def answers_as_json(found: Sequence[SideBySide]) -> list[dict[str, Any]]:
    """An object for each prompt. Its `answers` are the first model's samples, then the second's."""
    return [
        {
            "task": answers[0].run.task,
            "id": answers[0].samples[0].outcome.id,
            "prompt": answers[0].samples[0].prompt,
            "tags": own_tags(answers[-1].samples[0].outcome.tags),
            "answers": [_answer_as_json(run, one) for run, samples in answers for one in samples],
            "format_version": TABLE_FORMAT,
        }
        for answers in found
    ]


def _answer_as_json(run: TaskRun, sample: Sample) -> dict[str, Any]:
    outcome, sense = sample.outcome, sense_verdict(run, sample.outcome)
    return {
        **asdict(run.identity),
        "sample": outcome.sample,
        "context": [turn._asdict() for turn in sample.context],
        "response": sample.response,
        "answer": outcome.answer,
        "outcomes": outcome_names(run, outcome),
        "reasons": reasons_of(run, outcome),
        "badges": badges_of(outcome),
        "sound_score": outcome.sound_score,
        "verdict": outcome.verdict.to_dict(),
        "sense": sense and {"sensible": sense.sensible, "reason": sense.reason},
    }
