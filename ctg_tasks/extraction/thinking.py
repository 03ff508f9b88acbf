"""Reasoning that no tag marks, as when a server or a tokenizer has dropped the tags."""

import re
from itertools import dropwhile

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import is_gloss, share_used
from ctg_tasks.extraction.talk import ENOUGH, WORK, talk_in
from ctg_tasks.text.endings import is_finished, looks_cut_off

_PLANS = re.compile(
    r"\b(?:(?:i|we)(?:'m| am| are)? (?:need|have|want|asked|supposed|trying) to|(?:i|we) "
    r"(?:must|should|could)|i(?:'ll|'d)? (?:think|guess|wonder|decide|pick|keep|plan)|hmm+|maybe"
    r"|let(?:'s| me| us) (?!know|write|give)|perhaps|probably|possibly|wait,|analy[sz]e|brainstorm"
    r"|step \d|^need\b|draft:|^goal:|check (?:the|that)|could be(?!:| \")"
    r"|user(?:'s)? (?:\w+s|\w+ed|is|gave|request)\b)"
)
# A narrator plans too, but not in a writer's terms.
_TERMS = re.compile(
    r"\b(?:sentence|story|narrative|(?:key)?word|constraint|prompt|request|task|user|noun|verb"
    r"|instruction|requirement|step(?= \d| by)|grammar|clause|plural|order|sequence|subject|plot"
    r"|character|protagonist|setting|genre|tone|conflict|opening|mention|appear before)s?\b"
)
_TASK = re.compile(r"\b(?:sentence|story|(?:key)?word|constraint|prompt|user|draft)s?\b")
_MUSES = re.compile(r"(?:thought|analysis|okay|ok|alright|hmm+|so|first|well|right)\b")
_PROCESS = re.compile(
    r"(?:thinking|thought) process\b.*:$|^thinking process\b|^(?:plan|approach):$|^step 1\b"
)
# A story may have such a title, so a writer's terms must follow.
_HEADING = re.compile(
    r"(?:(?:my|internal|story) )?(?:thinking|thoughts?|reasoning|plan(?:ning)?|approach|analysis"
    r"|scratchpad|brainstorm(?:ing)?|outline)(?: process| steps)?(?::|\.*$)"
)
_TENTATIVE = re.compile(r"draft|attempt|option|example|revis|rewrite|version|idea", re.I)
_SECOND_THOUGHT = re.compile(
    r"(?:but |oh,? )?(?:wait|hmm+|actually|alternatively|let me(?! know))\b"
)
_SPEECH = re.compile(r'"[^"]*(?:"|$)')
_TELLS = re.compile(r"\b(?:was|were|had|(?<!user )said)\b")
_CONCLUDES = re.compile(rf"[^:\"]{{0,40}}?\b({WORK})(?: is| [cw]ould be)?(?::|$) ?", re.I)
_DRAFT = re.compile(r'"[^" ]+ [^"]*(?:"|$)(?!\w)')
_DRAFT_LABEL = re.compile(rf"\b(?:{WORK}|try|idea)(?: \d)?:", re.I)
_OPENING = 400


def after_thinking(lines: list[Line], request: Request) -> list[Line]:
    """The lines after any thinking aloud, and none if it never ends."""
    thinks, first, last = _opens_with_thought(lines, request), lines[0], lines[-1]
    for index, line in reversed(list(enumerate(lines))[1:]):
        label = _CONCLUDES.match(line.label + line.text)
        # In a story, "Final sentence:" labels only its end.
        if label and (request.one_sentence or "sentence" not in label[1].lower()):
            is_final = "final " in label[0].lower() and talk_in(label[0], request).is_small
            answer = line.part(max(0, label.end() - len(line.label)))
            rest = [answer] * bool(answer.text) + lines[index + 1 :]
            if rest and thinks and _is_a_draft(line, label[0], rest, is_final, request):
                break
            if rest and (thinks or is_final or (len(lines) > 2 and works_up(lines, request))):
                return rest
    if not thinks:
        return lines
    if first is last:  # a plan and its sentence may share a line
        rest = [last.part(*last.sentences()[-1])]
        return rest * (
            is_finished(last.text)
            and share_used(rest[0].text, request) > 0.5
            and not _is_thought(rest[0])
        )
    # The answer follows the thought and its lists. If more thought follows that, it was a draft.
    is_a_plan = any(line.is_item or line.text.endswith(":") for line in lines[:2])
    rest = list(
        dropwhile(
            lambda line: (is_a_plan and (line.is_item or line.is_indented)) or _is_thought(line),
            lines[1:],
        )
    )
    labels = (_DRAFT_LABEL.search(line.label + line.text[:40]) for line in rest)
    runs_on = (
        len(rest) < len(lines) - 1 or any(labels) or first.text.endswith(":")
    ) and not is_finished(last.text)
    return [] if runs_on or any(map(_is_thought, rest[:2])) or _thinks_on(rest) else rest


def _is_a_draft(line: Line, label: str, rest: list[Line], is_final: bool, request: Request) -> bool:
    """Whether what follows a label such as "Story:" is still a part of the thinking."""
    is_whole = is_finished(rest[-1].text)
    is_in_the_plan = line.is_indented or (line.is_item and not line.label)
    if is_in_the_plan and any(below.is_item and not below.is_indented for below in rest[1:]):
        return True
    if is_final or label.lower().startswith("here"):
        return not is_whole and _thinks_on(rest)
    goes_on = len(rest) > 1 and not talk_in(rest[-1].text, request).narrates
    is_abandoned = not is_whole and (goes_on or bool(_TENTATIVE.search(label)))
    return line.is_indented or is_abandoned or _thinks_on(rest)


def _thinks_on(lines: list[Line]) -> bool:
    """Whether the writer goes back to planning. A closing note only speaks of what is done."""
    is_cut_off = bool(lines) and not is_finished(lines[-1].text)
    for line in lines:
        for start, end in line.sentences():
            said = _SPEECH.sub("it", line.text[start:end][:_OPENING].lower())
            plans, names_the_task = bool(_PLANS.search(said)), bool(_TASK.search(said))
            turns = is_cut_off and bool(line.is_item or _SECOND_THOUGHT.match(said))
            if plans + names_the_task + turns > 1 and not _TELLS.search(said):
                return True
    return False


def works_up(lines: list[Line], request: Request) -> bool:
    """Whether lines open by taking the keywords one or two at a time, as if to join them later."""
    steps = lines[lines[0].text.endswith(":") :][:2]
    if len(steps) < 2 or not request.keywords:
        return False
    # A label such as "Example:" offers its line as an answer.
    is_a_list = request.one_sentence and all(step.is_item and not step.label for step in steps)
    first = steps[0].text
    return is_gloss(first, request) or (is_a_list and share_used(first, request) <= 0.5)


def _opens_with_thought(lines: list[Line], request: Request) -> bool:
    first = lines[0].text[:_OPENING].lower()
    if _PROCESS.search(first):
        return len(lines) > 1 and bool(request.keywords or "process" in first)
    if heading := _HEADING.match(first):
        below = _before_drafts(lines[:4])[heading.end() :]
        is_laid_out = ":" in first or any(line.is_item for line in lines[1:3])
        if is_laid_out and len(set(_TERMS.findall(below))) > 1 and not _TELLS.search(below):
            return True
    runs_on = " " not in first or any(line.is_item or _is_thought(line) for line in lines[1:2])
    opening = _before_drafts(lines[: 5 if runs_on else 1])
    if not _PLANS.search(first if " " in first else opening) or _TELLS.search(opening):
        return False
    cues = talk_in(opening, request._replace(one_sentence=False)).cues
    terms = min(3, len(set(_TERMS.findall(opening))) + ("task" in cues))
    manner = min(2, len(_PLANS.findall(opening))) + bool(_MUSES.match(opening))
    is_cut_off = looks_cut_off(f"{first} {lines[-1].text}", None)
    presents = "presents" in cues and "presents" in talk_in(first, request).cues
    is_lead_in = presents or (first[-1] == ":" and not (runs_on or _TENTATIVE.search(first[-12:])))
    return terms > 0 and not is_lead_in and terms + manner + is_cut_off > ENOUGH


def _before_drafts(lines: list[Line]) -> str:
    """The start of some lines, in lower case, less the drafts, whose tense is a narrator's."""
    opening = " ".join([line.label + line.text[:_OPENING] for line in lines])[:_OPENING].lower()
    label = _DRAFT_LABEL.search(opening, 1)
    is_cut = label and _TELLS.search(opening, label.end())
    return _DRAFT.sub("it", opening[: label.end()] if label and is_cut else opening)


def _is_thought(line: Line) -> bool:
    opening = line.text[:_OPENING].lower()
    signs = len(_TERMS.findall(opening)) + len(_PLANS.findall(opening))
    return not _TELLS.search(opening) and signs > (is_finished(line.text) and len(opening) > 40)
