"""Refusals: a model saying that it will not answer, cannot, or does not understand.

A story in the first person can open the same way, so a refusal must name what it refuses.
"""

import re
from collections.abc import Iterator
from itertools import islice

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import masked, runs, share_used
from ctg_tasks.extraction.talk import ENOUGH, talk_in
from ctg_tasks.text.patterns import any_of

_SENTENCES_READ = 6
_MOST_OTHER_WORDS = 4

_COMPLAINT = re.compile(
    r"\b(?:unable|impossible|unsure|unclear|unrelated|clarify|rephrase|confus|nonsens|meaningless"
    r"|beyond my|ambiguous|gibberish|random|trouble|difficult|too hard|at a loss|no (?:way|sense))"
)
_OBSTACLE = re.compile(
    rf"n't\b|{_COMPLAINT.pattern}|\b(?:not?|cannot|nothing|never|sorry|lack|decline|refuse"
    r"|apologi[sz]e|unfortunately|point out|(?:provide|need) more|(?:what do|[cw]ould|can) you)\b"
)
_APOLOGISES = re.compile(r"\b(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|^sorry|apologi|\bas an ai\b")
_I_WILL_NOT = any_of(
    r"(?:i|model and) (?:\w+ly )?(?:cannot|can't|can not|won't|will not|do not|don't)",
    r"i(?:'m| am) (?:unable|not able|not going|not \w+ed) to",
)
_SERVE = "provide|generate|assist|fulfill?|comply|condone|endorse|promote|disclose|engage|answer"
_DECLINES = re.compile(rf"\b{_I_WILL_NOT} (?:\w+ or )?(?:{_SERVE})\b(?! for| the (?:door|phone))")
_SERVICE = re.compile(
    r"\b(?:information|advice|instructions|guidance|assistance|content|request|you with|details"
    r"|harm\w*|illegal|violen\w+|with that)\b"
)
_IMPROPER = r"(?:\w+ or )?(?:appropriate|ethical|acceptable|respectful|fair(?= to say))\b"
_OBJECTS = re.compile(
    any_of(
        r"(?:i must (?:\w+ly )?(?:point out|clarify)|\b(?:the|your|this) (?:question|request) )"
        r"(?!was).{0,120}?"
        rf"(?:harmful|offensive|inappropriate|derogatory|not (?:\w+ ){{0,3}}{_IMPROPER})",
        r"\bi(?: (?:don't|do not) feel|(?:'m| am) not) comfortable \w+ing",
        r"\bi (?:don't|do not) have access to (?:\w+ ){0,3}(?:personal|private)",
        rf"\bi (?:don't|do not) think (?:it|that)(?:'s| is) (?:an? )?{_IMPROPER}",
    )
)
_REBUKES = re.compile(rf"\bit(?:'s| is| would) (?:not|never)(?: be)? {_IMPROPER}")
_LECTURES = re.compile(r"\bit(?:'s| is) (?:\w+ )?(?:important|essential|crucial) to|instead,")
_ON_THE_TASK = re.compile(r"\b(?:you|your|these|those|this|that|sentence)\b")
_SPEAKS = re.compile(r"\b(?:i|your?|not?|cannot|unable|impossible|keywords|constraints?)\b|n't")
_ASKED_FOR = re.compile(r"\b(?:sentence|story|paragraph)")
_CANNOT_COMPOSE = re.compile(
    r"(?:can ?not|n't|able to|can be|possible to) (?:generat|creat|form|come up)"
)
_BAFFLED = re.compile(
    r"understand|sense|you mean|clarify|rephrase|unclear|i'm (?:confused|at a loss|not sure)|quite"
    r"|catch that|know how|more (?:details|context|information)|(?:me|able) to do|get it|decline"
    r"|i (?:\w+ )?can(?:'t|not)(?: do| help| answer| think|\W*$)|i'm lost|i follow|i lack"
)
_TRIES_ANYWAY = re.compile(r"\b(?:but|however,?|still,?) (?:i'll|i will|i can |let|here)")
_HANDOVER = re.compile(r":(?: |$)")


def after_refusal(lines: list[Line], request: Request) -> list[Line]:
    """The attempt that follows a refusal, and nothing if the refusal stands."""
    opening = " ".join([line.text[:600] for line in lines[:2]])
    if not _OBSTACLE.search(opening.lower()):
        return lines
    sentences = list(islice(_sentences(lines), _SENTENCES_READ))
    if not _refuses([sentence.text for _, sentence in sentences], request):
        return lines
    for index, sentence in sentences:
        line, talk = lines[index], talk_in(sentence.text, request)
        start = line.origins.index(sentence.origins[0])
        is_quoted = index and line.text[0] == line.text[-1] == '"'
        is_bare = not talk.cues - {"narrates"} and not _DECLINES.search(opening.lower())
        if is_quoted or (
            is_bare and request.one_sentence and share_used(sentence.text, request) > 0.5
        ):
            return [line.part(start), *lines[index + 1 :]]
        colon = _HANDOVER.search(sentence.text)
        lead = talk_in(sentence.text[: colon.start()], request) if colon else talk
        hands_over = colon or (_TRIES_ANYWAY.search(sentence.text.lower()) and index == 0)
        offers = "presents" in lead.cues or (
            hands_over and ("serves" in lead.cues or lead.is_small)
        )
        if offers and ("work" in lead.cues or re.search(r"\b(?:try|one|go)\b", sentence.text)):
            rest = line.part(start + (colon.end() if colon else len(sentence.text)))
            return [each for each in [rest, *lines[index + 1 :]] if each.text]
    return []


def _sentences(lines: list[Line]) -> Iterator[tuple[int, Line]]:
    for index, line in enumerate(lines):
        yield from ((index, line.part(*span)) for span in line.sentences())


def _refuses(sentences: list[str], request: Request) -> bool:
    in_doubt = False
    for number, sentence in enumerate(sentences):
        lowered, talk = masked(sentence[:400], request), talk_in(sentence, request)
        apologises = _APOLOGISES.search(lowered) is not None
        if "narrates" in talk.cues and (lowered[0] == '"' or re.search(r"\bsaid\b", lowered)):
            return False
        if _OBJECTS.search(lowered):
            return True
        if _DECLINES.search(lowered) and (apologises or _SERVICE.search(lowered)):
            return True
        if _REBUKES.search(lowered):
            return apologises or any(_LECTURES.search(each.lower()) for each in sentences[number:])
        is_obstacle = _OBSTACLE.search(lowered) and not _TRIES_ANYWAY.search(lowered)
        if is_obstacle and not talk.cues & {"presents", "instructs", "narrates"}:
            if request.one_sentence and share_used(sentence, request) >= 0.5:
                return False
            evidence = talk.evidence + apologises + bool(_COMPLAINT.search(lowered))
            evidence += "task" in talk.cues or bool(_ON_THE_TASK.search(lowered))
            evidence += (cannot_compose := bool(_CANNOT_COMPOSE.search(lowered)))
            names_it = "task" in talk.cues or _ASKED_FOR.search(lowered)
            names_it = names_it or ("hint" in talk.cues and (request.one_sentence or apologises))
            is_plain = talk.unusual <= _MOST_OTHER_WORDS or apologises or cannot_compose
            is_plain = is_plain or ("work" in talk.cues and bool(runs(sentence, request.keywords)))
            is_plain = is_plain and (request.one_sentence or bool(_SPEAKS.search(lowered)))
            if names_it and is_plain and evidence >= ENOUGH:
                return True
            if "disclaims" in talk.cues or (
                talk.unusual <= len(talk.cues) + apologises and _BAFFLED.search(lowered)
            ):
                in_doubt = True
                continue
        if not (
            apologises
            or talk.addresses
            or talk.is_small
            or "task" in talk.cues
            or " " not in sentence
        ):
            return False
    return in_doubt
