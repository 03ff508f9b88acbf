"""Reasoning that no tag marks, as when a server or a tokenizer has dropped the tags."""

import re
from itertools import dropwhile

from ctg_tasks.extraction.generation import looks_cut_off
from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import is_gloss, share_used
from ctg_tasks.extraction.talk import ENOUGH, WORK, talk_in
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.wrapping import is_finished

_PLANS = re.compile(
    r"\b"
    + any_of(
        r"(?:i|we)(?:'m| am| are)? (?:need|have|want|asked|supposed|trying) to",
        r"(?:i|we) (?:must|should|could)|i(?:'ll|'d)? (?:think|guess|wonder|decide|pick|keep)",
        r"let(?:'s| me| us) (?!know|write|give)",
        r"hmm+|maybe|perhaps|probably|possibly|wait,|analy[sz]e|brainstorm|step \d|^need\b|draft:",
        r"user(?:'s)? (?:\w+s|\w+ed|is|gave|request)\b|could be(?!:| \")|check (?:the|that)",
    )
)
# A narrator plans too, but not in a writer's terms.
_TERMS = re.compile(
    r"\b(?:sentence|story|narrative|(?:key)?word|constraint|prompt|request|task|user|noun|verb"
    r"|instruction|requirement|step(?= \d| by)"
    r"|grammar|clause|plural|order|sequence|subject|character|protagonist|setting|genre|tone|plot"
    r"|conflict|opening|arc|point of view|mention|(?:appear|come) (?:before|after))s?\b"
)
_MUSES = re.compile(r"(?:thought|analysis|okay|ok|alright|hmm+|so|first|well|right)\b")
_PROCESS = re.compile(r"(?:thinking|thought) process\b.*:$|^(?:plan|approach):$")
_TELLS = re.compile(r"\b(?:was|were|had|(?<!user )said)\b")
_CONCLUDES = re.compile(
    rf"[^:\"]{{0,40}}?\b(?P<noun>{WORK})(?: is| [cw]ould be)?(?::|$) ?",
    re.I,
)
_DRAFT = re.compile(r'"[^" ]+ [^"]*(?:"|$)(?!\w)')
_OPENING_CHARACTERS = 400


def after_thinking(lines: list[Line], request: Request) -> list[Line]:
    """The lines after any thinking aloud, and none if it never ends."""
    thinks = _opens_with_thought(lines, request)
    first = lines[len(lines) > 1 and lines[0].text.endswith(":")]
    works_up = len(lines) > 2 and is_gloss(first.text, request.keywords)
    for index in range(len(lines) - 1, 0, -1):
        label = _CONCLUDES.match(lines[index].label + lines[index].text)
        is_final = label and "final " in label[0].lower() and talk_in(label[0], request).is_small
        if not label or not (thinks or works_up or is_final):
            continue
        # In a story, "Final sentence:" labels only its end.
        if request.one_sentence or not label["noun"].lower().startswith("sentence"):
            answer = lines[index].part(max(0, label.end() - len(lines[index].label)))
            if rest := [line for line in [answer, *lines[index + 1 :]] if line.text]:
                return rest
    if not thinks:
        return lines
    if len(lines) == 1:  # a plan and its sentence may share a line
        last = lines[0].part(*lines[0].sentences()[-1])
        is_attempt = is_finished(last.text) and share_used(last.text, request) > 0.5
        return [last] if is_attempt and not _is_thought(last) else []
    # The answer follows the thought and its lists. If more thought follows that, it was a draft.
    rest = list(dropwhile(lambda line: line.is_item or _is_thought(line), lines[1:]))
    if len(rest) < len(lines) - 1 and not is_finished(lines[-1].text):
        return []
    is_a_plan = lines[0].is_item or lines[0].text.endswith(":")
    if not rest and not is_a_plan and not any(map(_is_thought, lines[1:])):
        return lines[1:]  # a story may be numbered
    return [] if any(map(_is_thought, rest[:2])) else rest


def _opens_with_thought(lines: list[Line], request: Request) -> bool:
    first = lines[0].text[:_OPENING_CHARACTERS].lower()
    if _PROCESS.search(first) or (request.keywords and first.startswith("step 1")):
        return len(lines) > 1
    if not _PLANS.search(first if " " in first else " ".join(_openings(lines[:2]))):
        return False
    runs_on = " " not in first or any(each.is_item or _is_thought(each) for each in lines[1:2])
    opening = " ".join(_openings(lines[: 5 if runs_on else 1]))[:_OPENING_CHARACTERS]
    opening = _DRAFT.sub("it", opening)
    cues = talk_in(opening, request._replace(one_sentence=False)).cues
    if "presents" in cues or _TELLS.search(opening) or (first[-1] == ":" and not runs_on):
        return False
    terms = len(set(_TERMS.findall(opening))) + ("task" in cues)
    manner = min(2, len(_PLANS.findall(opening))) + bool(_MUSES.match(opening))
    is_cut_off = looks_cut_off(f"{lines[0].text} {lines[-1].text}", None)
    return terms > 0 and min(terms, 3) + manner + is_cut_off > ENOUGH


def _is_thought(line: Line) -> bool:
    (opening,) = _openings([line])
    signs = len(_TERMS.findall(opening)) + len(_PLANS.findall(opening))
    return not _TELLS.search(opening) and signs > is_finished(line.text) * (len(opening) > 40)


def _openings(lines: list[Line]) -> list[str]:
    return [line.text[:_OPENING_CHARACTERS].lower() for line in lines]
