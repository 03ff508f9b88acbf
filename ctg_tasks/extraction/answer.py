"""From a normalised response to its answer: the order in which things are removed."""

from collections.abc import Sequence

from ctg_tasks.extraction import closing, deliberation, refusals
from ctg_tasks.extraction.chat_tokens import own_turn
from ctg_tasks.extraction.lines import Line, join_lines, split_lines
from ctg_tasks.extraction.markup import clean_lines
from ctg_tasks.extraction.objections import is_objection
from ctg_tasks.extraction.opening import without_preamble
from ctg_tasks.extraction.repeats import atoms, is_echo, without_prompt
from ctg_tasks.extraction.titles import is_labelled_title, without_titles
from ctg_tasks.text.matching import count_found


def extract(
    response: str, prompt: str | None, keywords: Sequence[str], one_sentence: bool
) -> tuple[Line, str | None]:
    """The answer, and the flag that makes it unusable if there is one."""
    whole = own_turn(Line(response, range(len(response))))
    if prompt:
        whole = without_prompt(whole, prompt, keywords)
    lines = clean_lines(deliberation.from_final_answer(split_lines(whole), keywords, one_sentence))
    lines, fault = _answer_lines(lines, keywords, one_sentence)
    return join_lines(lines), fault


def _answer_lines(
    lines: list[Line], keywords: Sequence[str], one_sentence: bool
) -> tuple[list[Line], str | None]:
    if lines and deliberation.is_deliberation(lines):
        lines = deliberation.answer_after_deliberation(lines)
        if not lines:
            return [], "unfinished_reasoning"
    if _is_echo(lines, keywords):
        return lines, "echo"
    if not refusals.is_refusal(lines):  # a refusal may also come after "Sure!"
        lines = without_preamble(lines, keywords, one_sentence)
    if refusals.is_refusal(lines):
        attempt = refusals.attempt_after_refusal(lines)
        if not attempt:
            return lines, "refusal"
        lines = without_preamble(attempt, keywords, one_sentence)
    lines = closing.without_notes(lines, keywords)
    lines = _one_answer(lines, keywords) if one_sentence else without_titles(lines)
    if not lines:
        return [], "empty"
    if len(lines) == 1 and is_objection(lines[0].text.lower(), keywords):
        return lines, "refusal"
    return lines, "echo" if _is_echo(lines, keywords) else None


def _one_answer(lines: list[Line], keywords: Sequence[str]) -> list[Line]:
    """Where one sentence was asked for, what looks like a title may be that sentence."""
    body = without_titles(lines)
    if not lines:
        return []
    first = lines[0]
    was_dropped = not body or body[0].origins[0] > first.origins[-1]
    if was_dropped and not is_labelled_title(first.text):
        has_every_keyword = count_found(first.text, keywords) == len(keywords) > 2
        is_the_answer = not body if first.is_heading else has_every_keyword
        if is_the_answer:
            return [first]
    return closing.first_answer(body, keywords) if body else []


def _is_echo(lines: list[Line], keywords: Sequence[str]) -> bool:
    return bool(keywords) and is_echo(atoms(" ".join(line.text for line in lines)), keywords)
