"""Reasoning that no tag marks, as when a server or a tokenizer has dropped the tags.

A draft is a trial answer inside the reasoning, and a writer's term is a word such as "plot". Talk
is words to the user.
"""

import re
from itertools import dropwhile

from ctg_tasks.extraction.lines import Line, Request, lines_from
from ctg_tasks.extraction.mentions import is_gloss, share_used
from ctg_tasks.extraction.talk import SPEECH, THRESHOLD, WORK, count_true, talk_in
from ctg_tasks.text.endings import is_finished, looks_cut_off

_PLANNING = re.compile(
    r"\b(?:(?:i|we)(?:'m| am| are)? (?:need|have|want|asked|supposed|trying) to|(?:i|we) "
    r"(?:must|should|could)|i(?:'ll|'d)? (?:think|guess|wonder|decide|pick|keep|plan)|hmm+|maybe"
    r"|let(?:'s| me| us) (?!know|write|give)|perhaps|probably|possibly|wait,|analy[sz]e|brainstorm"
    r"|step \d|^need\b|draft:|^goal:|check (?:the|that)|could be(?!:| \")"
    r"|user(?:'s)? (?:\w+s|\w+ed|is|gave|request)\b)"
)
# A narrator plans too, but not in a writer's terms.
_WRITERS_TERM = re.compile(
    r"\b(?:sentence|story|narrative|(?:key)?word|constraint|prompt|request|task|user|noun|verb"
    r"|instruction|requirement|step(?= \d| by)|grammar|clause|plural|order|sequence|subject|plot"
    r"|character|protagonist|setting|genre|tone|conflict|opening|mention|appear before)s?\b"
)
_NAMES_THE_TASK = re.compile(r"\b(?:sentence|story|(?:key)?word|constraint|prompt|user|draft)s?\b")
_MUSING_OPENER = re.compile(r"(?:thought|analysis|okay|ok|alright|hmm+|so|first|well|right)\b")
_THINKING_PROCESS = re.compile(
    r"(?:thinking|thought) process\b.*:$|^thinking process\b|^(?:plan|approach):$|^step 1\b"
)
# A story may have such a title, so a writer's terms must follow.
_PLAN_HEADING = re.compile(
    r"(?:(?:my|internal|story) )?(?:thinking|thoughts?|reasoning|plan(?:ning)?|approach|analysis"
    r"|scratchpad|brainstorm(?:ing)?|outline)(?: process| steps)?(?::|\.*$)"
)
_TENTATIVE = re.compile(r"draft|attempt|option|example|revis|rewrite|version|idea", re.I)
_SECOND_THOUGHT = re.compile(
    r"(?:but |oh,? )?(?:wait|hmm+|actually|alternatively|let me(?! know))\b"
)
_NARRATION = re.compile(r"\b(?:was|were|had|(?<!user )said)\b")
_ANSWER_LABEL = re.compile(rf"[^:\"]{{0,40}}?\b({WORK})(?: is| [cw]ould be)?(?::|$) ?", re.I)
_QUOTED_DRAFT = re.compile(r'"[^" ]+ [^"]*(?:"|$)(?!\w)')
_DRAFT_LABEL = re.compile(rf"\b(?:{WORK}|try|idea)(?: \d)?:", re.I)
_CHARACTERS_READ = 400


def after_thinking(lines: list[Line], request: Request) -> list[Line]:
    """The lines after any thinking aloud, and none if the thinking never ends."""
    thinks = _opens_with_thought(lines, request)
    if answer := _after_answer_label(lines, request, thinks):
        return answer
    if not thinks:
        return lines
    if len(lines) > 1:
        return _after_the_plan(lines)
    last = lines[0].part(*lines[0].sentences()[-1])  # a plan and its sentence may share a line
    is_an_attempt = is_finished(lines[0].text) and share_used(last.text, request) > 0.5
    return [last] if is_an_attempt and not _is_thought(last) else []


def _after_answer_label(lines: list[Line], request: Request, thinks: bool) -> list[Line]:
    """The text after the last label that ends some reasoning, such as "Final answer:", if any.

    `thinks` says that the response opens with thinking, after which a plain "Story:" is enough.
    """
    for index in reversed(range(1, len(lines))):
        line = lines[index]
        label = _ANSWER_LABEL.match(line.label + line.text)
        # In a story, "Final sentence:" labels only its end.
        if not label or (not request.one_sentence and "sentence" in label[1].lower()):
            continue
        if not (rest := lines_from(lines, index, max(0, label.end() - len(line.label)))):
            continue
        is_final = "final " in label[0].lower() and talk_in(label[0], request).is_small_talk
        if thinks:
            return [] if _is_a_draft(line, label[0], rest, is_final, request) else rest
        if is_final or (len(lines) > 2 and works_up(lines, request)):
            return rest
    return []


def _after_the_plan(lines: list[Line]) -> list[Line]:
    """The unlabelled answer below some thinking and its lists, or none if the thinking resumes."""
    has_lists = any(line.is_item or line.text.endswith(":") for line in lines[:2])

    def is_in_the_plan(line: Line) -> bool:
        return (has_lists and (line.is_item or line.is_indented)) or _is_thought(line)

    rest = list(dropwhile(is_in_the_plan, lines[1:]))
    is_a_long_plan = len(lines) - len(rest) > 1
    has_drafts = any(_DRAFT_LABEL.search(line.label + line.text[:40]) for line in rest)
    is_cut_off_in_the_plan = (is_a_long_plan or has_drafts) and not is_finished(lines[-1].text)
    if is_cut_off_in_the_plan or any(map(_is_thought, rest[:2])) or _resumes_thinking(rest):
        return []
    return rest


def _is_a_draft(line: Line, label: str, rest: list[Line], is_final: bool, request: Request) -> bool:
    """Whether `rest`, which follows a label such as "Story:" in `line`, is still thinking."""
    is_cut_off = not is_finished(rest[-1].text)
    is_in_the_plan = line.is_indented or (line.is_item and not line.label)
    if is_in_the_plan and any(below.is_item and not below.is_indented for below in rest[1:]):
        return True  # the plan goes on to its next point
    if is_final or label.lower().startswith("here"):
        return is_cut_off and _resumes_thinking(rest)
    ends_outside_the_story = len(rest) > 1 and not talk_in(rest[-1].text, request).narrates
    is_abandoned = is_cut_off and (ends_outside_the_story or bool(_TENTATIVE.search(label)))
    return line.is_indented or is_abandoned or _resumes_thinking(rest)


def _resumes_thinking(lines: list[Line]) -> bool:
    """Whether the writer goes back to planning. A closing note only speaks of what is done."""
    is_cut_off = bool(lines) and not is_finished(lines[-1].text)
    for line in lines:
        for start, end in line.sentences():
            said = SPEECH.sub("it", line.text[start:end][:_CHARACTERS_READ].lower())
            reconsiders = is_cut_off and _SECOND_THOUGHT.match(said)
            signs = count_true(_PLANNING.search(said), _NAMES_THE_TASK.search(said), reconsiders)
            if signs >= 2 and not _NARRATION.search(said):
                return True
    return False


def works_up(lines: list[Line], request: Request) -> bool:
    """Whether lines open by taking the keywords one by one, to join them later: "Dog: a pet"."""
    steps = lines[1:3] if lines[0].text.endswith(":") else lines[:2]
    if len(steps) < 2 or not request.keywords:
        return False
    # A label such as "Example:" offers its line as an answer.
    is_a_list = request.one_sentence and all(step.is_item and not step.label for step in steps)
    first = steps[0].text
    return is_gloss(first, request) or (is_a_list and share_used(first, request) <= 0.5)


def _opens_with_thought(lines: list[Line], request: Request) -> bool:
    """Whether a response opens with a heading of reasoning, or plans in a writer's terms."""
    first = lines[0].text[:_CHARACTERS_READ].lower()
    if _THINKING_PROCESS.search(first):
        return len(lines) > 1 and bool(request.keywords or "process" in first)
    if heading := _PLAN_HEADING.match(first):
        below = _without_drafts(lines[:4])[heading.end() :]
        is_laid_out = ":" in first or any(line.is_item for line in lines[1:3])
        has_terms = len(set(_WRITERS_TERM.findall(below))) > 1
        if is_laid_out and has_terms and not _NARRATION.search(below):
            return True
    is_one_word = " " not in first
    goes_on = is_one_word or any(line.is_item or _is_thought(line) for line in lines[1:2])
    opening = _without_drafts(lines[:5] if goes_on else lines[:1])
    if not _PLANNING.search(opening if is_one_word else first) or _NARRATION.search(opening):
        return False
    cues = talk_in(opening, request._replace(one_sentence=False)).cues
    presents = "presents" in cues and "presents" in talk_in(first, request).cues
    if presents or (first.endswith(":") and not goes_on):
        return False  # it is a lead-in
    # Points for each kind of sign are capped, so that no one kind can pass the threshold alone.
    terms = min(3, len(set(_WRITERS_TERM.findall(opening))) + count_true("task" in cues))
    plans = min(2, len(_PLANNING.findall(opening)))
    is_cut_off = looks_cut_off(f"{first} {lines[-1].text}", None)
    other_signs = count_true(_MUSING_OPENER.match(opening), is_cut_off)
    return terms > 0 and terms + plans + other_signs > THRESHOLD


def _without_drafts(lines: list[Line]) -> str:
    """The first words of some lines in lower case, less any draft, which would read as a story."""
    opening = " ".join([line.label + line.text[:_CHARACTERS_READ] for line in lines])
    opening = opening[:_CHARACTERS_READ].lower()
    label = _DRAFT_LABEL.search(opening, 1)  # from 1: a label at the very start heads no draft
    if label and _NARRATION.search(opening, label.end()):
        opening = opening[: label.end()]
    return _QUOTED_DRAFT.sub("it", opening)


def _is_thought(line: Line) -> bool:
    """Whether a line plans ("I need to") or has a writer's term. A long sentence needs two."""
    opening = line.text[:_CHARACTERS_READ].lower()
    signs = len(_WRITERS_TERM.findall(opening)) + len(_PLANNING.findall(opening))
    signs_needed = 2 if is_finished(line.text) and len(opening) > 40 else 1
    return signs >= signs_needed and not _NARRATION.search(opening)
