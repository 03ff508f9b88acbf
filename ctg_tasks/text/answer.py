"""From a normalised response to its answer: the order in which things are removed."""

from collections.abc import Sequence

from ctg_tasks.text import closing, opening
from ctg_tasks.text.chat_tokens import own_turn
from ctg_tasks.text.lines import Line, join_lines, split_lines
from ctg_tasks.text.markup import clean_lines
from ctg_tasks.text.repeats import atoms, is_echo, without_prompt
from ctg_tasks.text.titles import without_titles


def extract(
    response: str, prompt: str | None, keywords: Sequence[str], one_sentence: bool
) -> tuple[Line, str | None]:
    """The answer, and the flag that makes it unusable, if there is one."""
    whole = own_turn(Line(response, range(len(response))))
    if prompt:
        whole = without_prompt(whole, prompt, keywords)
    lines = clean_lines(split_lines(whole))
    if lines and opening.is_deliberation(lines):
        lines = opening.answer_after_deliberation(lines)
        if not lines:
            return join_lines([]), "unfinished_reasoning"
    if opening.is_refusal(lines):
        attempt = opening.attempt_after_refusal(lines)
        if not attempt:
            return join_lines(lines), "refusal"
        lines = attempt
    if _is_echo(lines, keywords):
        return join_lines(lines), "echo"
    body = opening.without_preamble(lines, keywords)
    if opening.is_refusal(body):
        return join_lines(body), "refusal"
    body = without_titles(closing.without_notes(body), keep_last_resort=one_sentence)
    if not body:
        return join_lines([]), "empty"
    if _is_echo(body, keywords):
        return join_lines(body), "echo"
    if one_sentence:
        body = closing.first_answer(body, keywords)
    return join_lines(body), "echo" if one_sentence and _is_echo(body, keywords) else None


def _is_echo(lines: list[Line], keywords: Sequence[str]) -> bool:
    return bool(keywords) and is_echo(atoms(" ".join(line.text for line in lines)), keywords)
