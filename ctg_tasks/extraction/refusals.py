"""Refusals: a model saying that it will not answer, cannot, or does not understand.

A story in the first person can open the same way, so a refusal must name what it refuses.
"""

import re
from itertools import islice

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import masked, share_used
from ctg_tasks.extraction.talk import ENOUGH, Talk, talk_in
from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import any_of

_SENTENCES_READ = 6

_COMPLAINT = re.compile(
    r"\b(?:unable|impossible|unsure|unclear|unrelated|clarify|rephrase|confus|nonsens|meaningless"
    r"|beyond my|ambiguous|gibberish|random|trouble|difficult|too hard|at a loss|no (?:way|sense))"
)
_POLICY = r"(?:guidelines?|polic(?:y|ies)|programming|principles|capabilit(?:y|ies)|abilities)\b"
_OBSTACLE = re.compile(
    rf"n't\b|{_COMPLAINT.pattern}|{_POLICY}|\b(?:pass|nope|unwilling|inappropriate)\b"
    r"|(?:outside|beyond) what|\b(?:sit|skip|turn) th(?:is|at)\b|"
    r"\b(?:not?|cannot|nothing|never|sorry|lack|decline|refuse"
    r"|apologi[sz]e|unfortunately|point out|(?:provide|need) more|what (?:do|would) you"
    r"|(?:could|can) you(?! write))\b"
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
_NAMES_THE_TASK = re.compile(
    r"\b(?:request|prompt|information|content|the word|\w+(?:st|nd|rd|th) sentence)\b"
)
_LECTURES = re.compile(r"\bit(?:'s| is) (?:\w+ )?(?:important|essential|crucial) to|instead,")
_POINTS = re.compile(r"\b(?:you|your|these|those|this|that|sentence)\b")
_CANNOT_COMPOSE = re.compile(
    r"(?:can ?not|n't|able to|can be|possible to) (?:generat|creat|form|come up)"
)
_BAFFLED = re.compile(
    r"understand|sense|you mean|clarify|rephrase|unclear|i'm (?:confused|at a loss|not sure)|quite"
    r"|catch that|know how|more (?:details|context|information)|(?:me|able) to do|get it|decline"
    r"|i (?:\w+ )?can(?:'t|not)(?: do| help| answer| think|\W*$)|i'm lost|i follow|i lack"
)
_HELP = any_of(
    r"(?:writ|creat|generat|produc|provid|complet|continu|compos|engag|participat)(?:e|ing)",
    r"(?:help(?! it| my)|assist|comply|fulfill?|answer|respond|proceed|support|craft)(?:ing)?",
    r"do(?:ing)?(?= th| so| it| what)|tak(?:e|ing) (?:part|on|th\w+ (?:\w+ )?on)|work on",
    "accommodate|oblige|go (?:along|ahead)",
)
_UNWILLING = re.compile(
    any_of(
        rf"(?:^|\bi(?:'\w+)? (?:\w+ )?)(?:(?!did|could)\w+n't|cannot|not|unable|unwilling|refuse)"
        rf"(?:(?= (?:\w+ ){{0,6}}(?:{_HELP}|comfortable)\b)|(?<!don't)(?: to)?(?:, sorry)?\W*$)",
        r"(?:\bnot|n't) (?:\w+ )?(?:something|one|content|an? \w+|the \w+ of \w+) (?:that )?i\b",
        r"\bi(?:'\w+)?(?: \w+){0,4} (?:pass|declin(?:e|ing)|refuse|say no|skip this"
        r"|sit this one out|turn th\w+ (?:\w+ )?down)\b",
        rf"\b(?:outside|beyond) (?:of )?what i\b|{_POLICY}|\bno (?:can do|from me)\b",
        r"(?:\brequest|afraid th\w+)(?:'s not| is not| isn't| cannot| can't) (?:possible|be \w+)",
        rf"\bfor me to {_HELP}|^{_HELP} th\w+ (?:would|is)",
    )
)
# All that a plain refusal says besides small talk. A narrator names people and things.
_COURTESY = re.compile(
    rf"\b(?:{_HELP}|{_POLICY}|\w+ly|appreciate|regret|rather|prefer|content|kind|sort|type|topic"
    r"|particular|requests|stories|allowed|permitted|willing|comfortable|nope|today|though|however"
    r"|apologies|supposed|thing|at the moment|prepared|position|designed|feel|allow|falls|talk"
    r"|against|outside|beyond|violates?|inappropriate)\b|(?<!\w)'(?:m|ll|d)\b"
)
_TOPIC = re.compile(
    r"(?:\b(?:a|that|any) (?:\w+ )?(?:story|poem)|stories|content|material|anything)"
    r" (?:about|on|involving|containing|depicting|featuring|that|which|where|with|\w+ing)\b.*"
)
_HARM = re.compile(
    rf"{_POLICY}|\b(?:harmful|(?:cause|do|promotes?) harm|inappropriate|offensive|explicit|illegal"
    r"|violen(?:ce|t (?:content|stor))|unethical|unsafe|disrespectful|hateful"
    r"|real (?:people|person))"
)
# A narrator says how the story cannot be told; a model, what it must not be about.
_MANNER = re.compile(r"\b(?:without|way|like this|as \w+ as|until|twice|again|anymore|into)\b")
_EXPLAINS = re.compile(
    rf"{_HARM.pattern}|\b(?:i can|i could|happy to|glad to|(?:can|would|could|if) you|how about"
    r"|(?:perhaps|maybe) (?:we|you)|please)\b(?!').{0,80}"
    r"\b(?:instead|else|different|another|other|alternative)\b"
)
_TRIES_ANYWAY = re.compile(r"\b(?:but|however,?|still,?) (?:i'll|i will|i can |let|here)")


def after_refusal(lines: list[Line], request: Request) -> list[Line]:
    """The attempt that follows a refusal, and nothing if the refusal stands."""
    opening = " ".join([line.text[:600] for line in lines[:2]]).lower()
    found = ((at, *span) for at, line in enumerate(lines) for span in line.sentences())
    places = list(islice(found, _SENTENCES_READ)) if _OBSTACLE.search(opening) else []
    sentences = [lines[at].text[start:end] for at, start, end in places]
    if not _refuses(sentences, request):
        return lines
    for (at, start, end), sentence in zip(places, sentences, strict=True):
        lead, colon, _ = f"{sentence} ".partition(": ")
        talk, line = talk_in(lead, request), lines[at]
        is_used = request.one_sentence and share_used(sentence, request) > 0.5 and not talk.cues
        if (at and line.text[0] == line.text[-1] == '"') or (
            is_used and not _DECLINES.search(opening)
        ):
            return [line.part(start), *lines[at + 1 :]]
        hands_over = colon or (not at and _TRIES_ANYWAY.search(lead.lower()))
        offers = "presents" in talk.cues or (
            hands_over and ("serves" in talk.cues or talk.is_small)
        )
        if offers and ("work" in talk.cues or re.search(r"\b(?:try|one|go)\b", lead)):
            rest = line.part(min(end, start + len(lead) + 1))
            return [rest] * bool(rest.text) + lines[at + 1 :]
    return []


def _refuses(sentences: list[str], request: Request) -> bool:
    in_doubt = False
    for number, sentence in enumerate(sentences):
        lowered, talk = masked(sentence[:400], request), talk_in(sentence, request)
        apologises = bool(_APOLOGISES.search(lowered))
        if talk.narrates and (lowered[0] == '"' or " said" in lowered):
            return False
        later = sentences[number + 1 :]
        declines = _DECLINES.search(lowered) and (apologises or _SERVICE.search(lowered))
        lectures = apologises or _LECTURES.search(" ".join(sentences[number:]).lower())
        if declines or _OBJECTS.search(lowered) or (_REBUKES.search(lowered) and lectures):
            return not _story_follows(lowered, talk, later, request)
        balks = _OBSTACLE.search(lowered) and not (_TRIES_ANYWAY.search(lowered) or talk.narrates)
        if balks and not talk.cues & {"presents", "instructs"}:
            if request.one_sentence and share_used(sentence, request) >= 0.5:
                return False
            if _is_about_the_task(lowered, talk, apologises, request):
                is_formal = (apologises or _TOPIC.search(lowered)) and _is_plain(lowered, request)
                is_personal = not is_formal or bool(_MANNER.search(lowered))
                return not _story_follows(lowered, talk, later, request, is_personal)
            is_baffled = talk.unusual <= len(talk.cues) + apologises and _BAFFLED.search(lowered)
            is_unwilling = _UNWILLING.search(lowered) and _is_plain(lowered, request)
            if is_unwilling and _HARM.search(lowered):
                return True
            if is_baffled or is_unwilling or "disclaims" in talk.cues:
                in_doubt = True  # a refusal only if no story follows
                continue
        if not _is_to_the_user(sentence, request):
            return False
    return in_doubt


def _is_plain(lowered: str, request: Request) -> bool:
    """Whether a sentence has only a refusal's words, besides the topic or reason that it gives."""
    rest = _COURTESY.sub("", _UNWILLING.sub("", _TOPIC.sub("", lowered)))
    gives_a_reason = re.search(r"\b(?:because|as|since) (?:it|that|this)\b", lowered)
    return talk_in(rest, request).is_small or bool(gives_a_reason and _HARM.search(lowered))


def _is_to_the_user(sentence: str, request: Request) -> bool:
    lowered, talk = masked(sentence[:400], request), talk_in(sentence, request)
    explains = not talk.narrates and (_EXPLAINS.search(lowered) or _is_plain(lowered, request))
    is_talk = talk.addresses or talk.is_small or "task" in talk.cues
    return bool(is_talk or explains or _APOLOGISES.search(lowered))


def _story_follows(
    lowered: str, talk: Talk, later: list[str], request: Request, is_personal: bool = False
) -> bool:
    """Whether it was a narrator who balked: a story goes on, and nothing speaks to the user."""
    if request.one_sentence or talk.cues & {"task", "disclaims"} or _NAMES_THE_TASK.search(lowered):
        return False
    if not later:  # "I can't tell this story without crying."
        needs = re.search(r"\b(?:more|know|detail|context|word|sorry|apologi)", lowered)
        return bool(_MANNER.search(lowered)) and talk.unusual > 1 and not needs
    told = [sentence for sentence in later if not _is_to_the_user(sentence, request)]
    if not told or any(talk_in(sentence, request).evidence > 1 for sentence in later):
        return False
    rest = " ".join([sentence[:400] for sentence in later]).lower()
    if _EXPLAINS.search(f"{lowered} {rest}") or _LECTURES.search(rest) or _REBUKES.search(rest):
        return False
    return is_personal or any(_tells(sentence, request) for sentence in told[:2])


def _tells(sentence: str, request: Request) -> bool:
    """Whether a sentence narrates, or has a past tense among its first words."""
    words = re.split(r"\b(?:is|are|be|ha[sv]e?)\b", sentence[:80].lower())[0].split()[:4]
    return talk_in(sentence, request).narrates or any(map(lexicon.is_past, words))


def _is_about_the_task(lowered: str, talk: Talk, apologises: bool, request: Request) -> bool:
    cannot_compose = bool(_CANNOT_COMPOSE.search(lowered))
    points_at_it = "task" in talk.cues or bool(_POINTS.search(lowered))
    evidence = talk.evidence + apologises + cannot_compose + points_at_it
    hints = "hint" in talk.cues and (request.one_sentence or apologises)
    names_it = hints or "task" in talk.cues or re.search("sentence|story|paragraph", lowered)
    is_plain = talk.unusual <= 4 or apologises or cannot_compose or talk.cues >= {"task", "work"}
    is_plain = is_plain and (
        request.one_sentence or talk.speaks or cannot_compose or "task" in talk.cues
    )
    return bool(names_it) and is_plain and evidence + bool(_COMPLAINT.search(lowered)) >= ENOUGH
