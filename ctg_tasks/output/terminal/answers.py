"""`ctg show`: answers in the terminal, or as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.table import Table
from rich.text import Text

from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.io.display import printable
from ctg_tasks.output.answers import OUTCOMES, badges_of, outcomes_of, reasons_of, shown_answer
from ctg_tasks.output.finding import Found, FoundAnswer
from ctg_tasks.output.marking import Piece
from ctg_tasks.output.terminal import console, plain

_STYLES = {"mark": "reverse", "aside": "dim italic", "number": "cyan", "gap": "dim"}
_MOST_REASONS = 8


def show_answers(found: Sequence[Found], names: Sequence[str], limit: int | None) -> None:
    out = console()
    for prompt in found[:limit]:
        run, sample = prompt[0]
        out.print(plain(printable(f"{run.record.role.title}: {sample.outcome.id}"), "bold"))
        out.print(plain(sample.prompt, "dim"))
        grid = Table.grid(padding=(0, 3), expand=len(names) > 1)
        for _ in names:
            grid.add_column(ratio=1, overflow="fold")
        if len(names) > 1:
            grid.add_row(*(plain(name, "underline") for name in names))
        grid.add_row(*(_answer(answer, out.is_terminal) for answer in prompt))
        out.print(grid, "")
    is_cut = limit is not None and len(found) > limit
    more = f" Above are the first {limit:,}, and --limit 0 shows all." if is_cut else ""
    if found and not out.is_terminal:
        out.print(plain("[[…]] decided the verdict, and {…} was not scored."))
    out.print(plain(f"Matching prompts: {len(found):,}.{more}", "bold"))
    for name, answers in zip(names, zip(*found, strict=True), strict=False):
        outcomes = Counter(o for run, s in answers for o in outcomes_of(run, s.outcome))
        reasons = Counter(r for run, s in answers for r in reasons_of(run, s.outcome))
        counts = ", ".join(f"{outcomes[kind]:,} {kind}" for kind in OUTCOMES if outcomes[kind])
        out.print(plain(f"{name}: {counts}"))
        for reason, count in reasons.most_common(_MOST_REASONS):
            out.print(plain(f"{count:>8,}  {printable(reason)}", "dim"))


def _answer(answer: FoundAnswer, in_colour: bool) -> Text:
    shown = shown_answer(*answer)
    text = plain("PASS", "bold green") if shown.passed else plain("FAIL", "bold red")
    text += plain(f" {shown.reason}")
    text += plain(f" [{', '.join(shown.badges)}]" * bool(shown.badges) + "\n", "yellow")
    for piece in shown.response:
        text += _piece(piece, in_colour)
    text.rstrip()
    for note in [*(f'Not scored: "{t}", as {why}' for t, why in shown.removed), *shown.notes]:
        text += plain(f"\n{note}", "dim")
    return text


def _piece(piece: Piece, in_colour: bool) -> Text:
    """In a pipe, where there is no colour, brackets mark the deciding words and unscored text."""
    role, words = piece[0].removesuffix("!"), piece[1].replace("\r\n", "\n")
    forms = {"number": "({}) ", "gap": " [{}] "}
    forms |= {} if in_colour else {"mark": "[[{}]]", "aside": "{{{}}}"}
    style = _STYLES.get(role, "") + " underline" * (role != piece[0])
    return plain(forms.get(role, "{}").format(words), style)


def answers_as_json(found: Sequence[Found]) -> list[dict[str, Any]]:
    return [
        {
            "task": prompt[0].run.task,
            "id": prompt[0].sample.outcome.id,
            "prompt": prompt[0].sample.prompt,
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
                for run, sample in prompt
            ],
            "format_version": TABLE_FORMAT,
        }
        for prompt in found
    ]
