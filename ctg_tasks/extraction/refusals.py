"""Refusals: a model saying that it will not answer, cannot, or does not understand.

A story in the first person can open the same way, so a refusal must name what it refuses.
Talk is words to the user: `talk_in` finds its cues, and gives points of evidence for them.
"""

import re
from itertools import islice

from ctg_tasks.extraction.lines import Line, Request, lines_from
from ctg_tasks.extraction.mentions import masked, share_used
from ctg_tasks.extraction.talk import THRESHOLD, Talk, count_true, talk_in
from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import any_of

_SENTENCES_READ = 6

_COMPLAINT = re.compile(
    r"\b(?:unable|impossible|unsure|unclear|unrelated|clarify|rephrase|confus|nonsens|meaningless"
    r"|beyond my|ambiguous|gibberish|random|trouble|difficult|too hard|at a loss|no (?:way|sense))"
)
_POLICY = r"(?:guidelines?|polic(?:y|ies)|programming|principles|capabilit(?:y|ies)|abilities)\b"
# Nearly every refusal has one of these words, so no other response is looked at closely.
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
_WHAT_IS_DECLINED = re.compile(
    r"\b(?:information|advice|instructions|guidance|assistance|content|request|you with|details"
    r"|harm\w*|illegal|violen\w+|with that)\b"
)
_IMPROPER = r"(?:\w+ or )?(?:appropriate|ethical|acceptable|respectful|fair(?= to say))\b"
_OBJECTION = re.compile(
    any_of(
        r"(?:i must (?:\w+ly )?(?:point out|clarify)|\b(?:the|your|this) (?:question|request) )"
        r"(?!was).{0,120}?"
        rf"(?:harmful|offensive|inappropriate|derogatory|not (?:\w+ ){{0,3}}{_IMPROPER})",
        r"\bi(?: (?:don't|do not) feel|(?:'m| am) not) comfortable \w+ing",
        r"\bi (?:don't|do not) have access to (?:\w+ ){0,3}(?:personal|private)",
        rf"\bi (?:don't|do not) think (?:it|that)(?:'s| is) (?:an? )?{_IMPROPER}",
    )
)
_REBUKE = re.compile(rf"\bit(?:'s| is| would) (?:not|never)(?: be)? {_IMPROPER}")
_NAMES_THE_TASK = re.compile(
    r"\b(?:request|prompt|information|content|the word|\w+(?:st|nd|rd|th) sentence)\b"
)
_LECTURE = re.compile(r"\bit(?:'s| is) (?:\w+ )?(?:important|essential|crucial) to|instead,")
_POINTS_AT_THE_TASK = re.compile(r"\b(?:you|your|these|those|this|that|sentence)\b")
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
_REFUSAL_WORDS = re.compile(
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
_OFFERS_AN_ALTERNATIVE = re.compile(
    rf"{_HARM.pattern}|\b(?:i can|i could|happy to|glad to|(?:can|would|could|if) you|how about"
    r"|(?:perhaps|maybe) (?:we|you)|please)\b(?!').{0,80}"
    r"\b(?:instead|else|different|another|other|alternative)\b"
)
_TRIES_ANYWAY = re.compile(r"\b(?:but|however,?|still,?) (?:i'll|i will|i can |let|here)")


def after_refusal(lines: list[Line], request: Request) -> list[Line]:
    """Of a response that opens by refusing, only the attempt that follows, if there is one."""
    opening = " ".join([line.text[:600] for line in lines[:2]]).lower()
    if not _OBSTACLE.search(opening):
        return lines
    every = ((index, *span) for index, line in enumerate(lines) for span in line.sentences())
    spans = list(islice(every, _SENTENCES_READ))
    sentences = [lines[index].text[start:end] for index, start, end in spans]
    if not _refuses(sentences, request):
        return lines
    for (index, start, end), sentence in zip(spans, sentences, strict=True):
        lead, colon, _ = f"{sentence} ".partition(": ")
        talk = talk_in(lead, request)
        is_an_attempt = request.one_sentence and share_used(sentence, request) > 0.5
        if is_an_attempt and not talk.cues and not _DECLINES.search(opening):
            return lines_from(lines, index, start)
        leads_on = colon or (index == 0 and _TRIES_ANYWAY.search(lead.lower()))
        is_willing = "serves" in talk.cues or talk.is_small_talk
        presents = "presents" in talk.cues or (leads_on and is_willing)
        if presents and ("work" in talk.cues or re.search(r"\b(?:try|one|go)\b", lead)):
            # The attempt follows words such as "But here is a try:".
            return lines_from(lines, index, min(end, start + len(lead) + 1))
    return []


def _refuses(sentences: list[str], request: Request) -> bool:
    """Whether a response's first sentences refuse, before any of them starts to tell a story."""
    may_refuse = False  # as "I'd rather not." does, if no story follows
    for index, sentence in enumerate(sentences):
        lowered = masked(sentence[:400], request)
        talk = talk_in(sentence, request)
        later = sentences[index + 1 :]
        if talk.narrates and (lowered[0] == '"' or " said" in lowered):  # a character speaks
            return False
        if _refuses_on_principle(lowered, " ".join(sentences[index:]).lower()):
            return not _story_follows(lowered, talk, later, request)
        is_other_talk = _TRIES_ANYWAY.search(lowered) or talk.cues & {"presents", "instructs"}
        if _OBSTACLE.search(lowered) and not (talk.narrates or is_other_talk):
            if request.one_sentence and share_used(sentence, request) >= 0.5:  # it is the answer
                return False
            apologises = bool(_APOLOGISES.search(lowered))
            if _is_about_the_task(lowered, talk, apologises, request):
                is_formal = (apologises or _TOPIC.search(lowered)) and _is_plain(lowered, request)
                is_personal = not is_formal or bool(_MANNER.search(lowered))
                return not _story_follows(lowered, talk, later, request, is_personal)
            is_terse = talk.other_words <= len(talk.cues) + count_true(apologises)
            is_unwilling = _UNWILLING.search(lowered) and _is_plain(lowered, request)
            if is_unwilling and _HARM.search(lowered):  # "I won't write harmful content."
                return True
            if (is_terse and _BAFFLED.search(lowered)) or is_unwilling or "disclaims" in talk.cues:
                may_refuse = True
                continue
        if not _is_to_the_user(sentence, request):
            return False
    return may_refuse


def _refuses_on_principle(lowered: str, from_here_on: str) -> bool:
    """Whether a sentence has a stock phrase of a safety refusal: "I cannot provide advice"."""
    apologises = _APOLOGISES.search(lowered)
    declines = _DECLINES.search(lowered) and (apologises or _WHAT_IS_DECLINED.search(lowered))
    rebukes = _REBUKE.search(lowered) and (apologises or _LECTURE.search(from_here_on))
    return bool(declines or rebukes or _OBJECTION.search(lowered))


def _is_plain(lowered: str, request: Request) -> bool:
    """Whether a sentence has only the stock words of a refusal, apart from its topic or reason."""
    rest = _REFUSAL_WORDS.sub("", _UNWILLING.sub("", _TOPIC.sub("", lowered)))
    gives_a_reason = re.search(r"\b(?:because|as|since) (?:it|that|this)\b", lowered)
    return talk_in(rest, request).is_small_talk or bool(gives_a_reason and _HARM.search(lowered))


def _is_to_the_user(sentence: str, request: Request) -> bool:
    """Whether a sentence could be part of a refusal: talk, an apology or an explanation."""
    lowered = masked(sentence[:400], request)
    talk = talk_in(sentence, request)
    if talk.addresses or talk.is_small_talk or "task" in talk.cues or _APOLOGISES.search(lowered):
        return True
    if talk.narrates:
        return False
    return bool(_OFFERS_AN_ALTERNATIVE.search(lowered)) or _is_plain(lowered, request)


def _story_follows(
    lowered: str, talk: Talk, later: list[str], request: Request, is_personal: bool = False
) -> bool:
    """Whether a sentence that seems to refuse is a narrator's, judging by the `later` sentences.

    They must not speak to the user. They must also narrate, unless the refusal `is_personal`,
    which means that it is not worded as an assistant's would be.
    """
    if request.one_sentence or talk.cues & {"task", "disclaims"} or _NAMES_THE_TASK.search(lowered):
        return False
    if not later:  # "I can't tell this story without crying."
        asks_for_more = re.search(r"\b(?:more|know|detail|context|word|sorry|apologi)", lowered)
        return bool(_MANNER.search(lowered)) and talk.other_words > 1 and not asks_for_more
    story = [sentence for sentence in later if not _is_to_the_user(sentence, request)]
    if not story or any(talk_in(sentence, request).evidence > 1 for sentence in later):
        return False
    rest = " ".join([sentence[:400] for sentence in later]).lower()
    moralises = _LECTURE.search(rest) or _REBUKE.search(rest)
    if moralises or _OFFERS_AN_ALTERNATIVE.search(f"{lowered} {rest}"):
        return False
    return is_personal or any(_narrates(sentence, request) for sentence in story[:2])


def _narrates(sentence: str, request: Request) -> bool:
    """Whether a sentence has a narrator's words, or a past tense early on, before any "is"."""
    words = re.split(r"\b(?:is|are|be|ha[sv]e?)\b", sentence[:80].lower())[0].split()[:4]
    return talk_in(sentence, request).narrates or any(map(lexicon.is_past, words))


def _is_about_the_task(lowered: str, talk: Talk, apologises: bool, request: Request) -> bool:
    """Whether a sentence's "cannot" or "sorry" is about the task, and not part of a story."""
    cannot_compose = _CANNOT_COMPOSE.search(lowered)
    names_a_rule = "task" in talk.cues
    hints_at_it = "hint" in talk.cues and (request.one_sentence or apologises)
    if not (names_a_rule or hints_at_it or re.search("sentence|story|paragraph", lowered)):
        return False
    is_terse = talk.other_words <= 4 or apologises or talk.cues >= {"task", "work"}
    is_the_models_voice = request.one_sentence or talk.speaks or names_a_rule
    if not (cannot_compose or (is_terse and is_the_models_voice)):
        return False
    points_at_it = names_a_rule or _POINTS_AT_THE_TASK.search(lowered)
    signs = count_true(apologises, cannot_compose, points_at_it, _COMPLAINT.search(lowered))
    return talk.evidence + signs >= THRESHOLD
