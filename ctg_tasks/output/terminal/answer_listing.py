"""`ctg show`: answers in the terminal, or as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.table import Table
from rich.text import Text

from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.io.display import printable
from ctg_tasks.output.answer_search import SideBySide
from ctg_tasks.output.explanations import (
    OUTCOMES,
    Explanation,
    badges_of,
    explain,
    outcomes_of,
    reasons_of,
)
from ctg_tasks.output.marking import Piece
from ctg_tasks.output.terminal import console, plain

_STYLES = {"mark": "reverse", "aside": "dim italic", "number": "cyan", "gap": "dim"}
_MOST_REASONS = 8


def show_answers(found: Sequence[SideBySide], names: Sequence[str], limit: int | None) -> None:
    """Print the first prompts with each model's answer, then each model's counts over them all."""
    out = console()
    for answers in found[:limit]:
        run, sample = answers[0]
        out.print(plain(printable(f"{run.record.role.title}: {sample.outcome.id}"), "bold"))
        out.print(plain(sample.prompt, "dim"))
        grid = Table.grid(padding=(0, 3), expand=len(names) > 1)
        for _ in names:
            grid.add_column(ratio=1, overflow="fold")
        if len(names) > 1:
            grid.add_row(*(plain(name, "underline") for name in names))
        grid.add_row(*(_styled_answer(explain(*answer), out.is_terminal) for answer in answers))
        out.print(grid, "")
    is_cut = limit is not None and len(found) > limit
    more = f" Above are the first {limit:,}, and --limit 0 shows all." if is_cut else ""
    if found and not out.is_terminal:
        out.print(plain("[[…]] decided the verdict, and {…} was not scored."))
    out.print(plain(f"Matching prompts: {len(found):,}.{more}", "bold"))
    for name, of_model in zip(names, zip(*found, strict=True), strict=False):
        outcomes = Counter(o for run, sample in of_model for o in outcomes_of(run, sample.outcome))
        reasons = Counter(r for run, sample in of_model for r in reasons_of(run, sample.outcome))
        counts = ", ".join(f"{outcomes[kind]:,} {kind}" for kind in OUTCOMES if outcomes[kind])
        out.print(plain(f"{name}: {counts}"))
        for reason, count in reasons.most_common(_MOST_REASONS):
            out.print(plain(f"{count:>8,}  {printable(reason)}", "dim"))


def _styled_answer(answer: Explanation, in_colour: bool) -> Text:
    text = plain("PASS", "bold green") if answer.passed else plain("FAIL", "bold red")
    text += plain(f" {answer.reason}")
    text += plain(f" [{', '.join(answer.badges)}]\n" if answer.badges else "\n", "yellow")
    for piece in answer.response:
        text += _styled_piece(piece, in_colour)
    text.rstrip()
    removals = [f'Not scored: "{removed}", as {why}' for removed, why in answer.removed]
    for note in removals + answer.notes:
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
    return [
        {
            "task": answers[0].run.task,
            "id": answers[0].sample.outcome.id,
            "prompt": answers[0].sample.prompt,
            "answers": [
                {
                    **asdict(run.identity),
                    "response": sample.response,
                    "answer": sample.outcome.answer,
                    "outcomes": outcomes_of(run, sample.outcome),
                    "reasons": reasons_of(run, sample.outcome),
                    "badges": badges_of(sample.outcome),
                    "sound_score": sample.outcome.sound_score,
                    "verdict": sample.outcome.verdict.to_dict(),
                }
                for run, sample in answers
            ],
            "format_version": TABLE_FORMAT,
        }
        for answers in found
    ]
