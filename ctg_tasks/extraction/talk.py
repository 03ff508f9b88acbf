"""Whether a piece of a response talks to the user, or is the text that was asked for.

No wording settles that, since stories use the same words. So each kind of cue adds evidence, the
caller adds some for position and shape, and a piece is talk when the sum reaches `ENOUGH`.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import masked
from ctg_tasks.text.characters import fold
from ctg_tasks.text.patterns import NUMBER, ORDINAL, any_of, word_set

ENOUGH = 3
# Talk shows itself at once, and the bound keeps the work linear.
_CHARACTERS_READ = 400

WORK = any_of(
    "sentences?|story|stories|tale|paragraphs?|passage|narrative|poem|essay|dialogue|piece(?! of)",
    "versions?|draft|rewrite|revision|examples?|attempt|response|answer|options?|variations?",
)
_COMPOSE = any_of(
    "writ(?:e|ten|ing)|wrote|(?:generat|creat|compos|produc|provid|includ|incorporat|revis)e?d?",
    "craft(?:ed)?|construct|c[oa]me up with|use[d]?|try|tried|adjust|elaborate|ensured?|placed?",
    "make it|kept it|spin|went (?:for|with)",
)
_QUOTED = r"""(?<!\w)["'][\w-]{1,30}[,.]?["'](?!\w)"""
# Each kind of cue counts once, and `task` and `disclaims` twice.
_ADDRESSES = {
    "assents": r"(?:^|(?<=[.!] ))(?:sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|gladly"
    r"|alright|no problem|(?:you )?got it|understood|you bet|with pleasure)(?= ?[,.!:—–-]|$)",
    "presents": r"here(?:'s| is| are| you go| you are| it is| goes)\b|below (?:is|are)\b"
    r"|the following\b|(?:how|what) about (?:this|the following)",
    "serves": r"(?:i(?:'ll|'ve|'d| will| can| could| have|'m going to)?|let me|let's|happy to)"
    rf"(?! to| (?:have|need) to| can ?not)(?= (?:\w+ ){{0,2}}{_COMPOSE}\b)|i apologi[sz]e",
    "offers": any_of(
        r"let me know|tell me (?:if|wh)|hope(?:fully)? (?:th(?:is|at)|it|you)(?:'s)?\b|feel free",
        r"would you (?:like|prefer)|(?:^|you )(?:want|need) (?:me|an?|another|it|more)\b",
        r"(?:if you|you'd|you would) (?:want|like|need|prefer)\b(?! to [^sh])|you (?:wanted|set)\b",
        r"anything else|(?:shall|should) i\b|(?:happy|glad) to|ready to help",
        r"^enjoy\b|happy reading|there you go|thanks for (?:reading|the (?:\w+ )?(?=prompt))",
    ),
    "disclaims": r"as an ai\b|language model",
    "instructs": r"^(?:please |now,? )?(?:write|generate|create|compose|construct|make|use|put)\b"
    rf"|^include\b|(?:the|your|each) (?:\w+ )?(?={WORK}(?: of \w+ \w+)? (?:must|should)\b)",
}
_TOPICS = {
    "task": any_of(
        r"key ?words?|constraints?|(?:word|character|letter) count|dependency relation",
        r"as (?:you )?(?:requested|instructed|specified)|you (?:asked for|requested|gave me)",
        r"(?:given|provided|specified|required|requested|listed|target|your)"
        r" (?:words?|concepts?|terms|order|criteria|requirements?|request|prompt|instructions?)",
        r"(?:following|per) the (?:instructions|prompt)|count: \d+",
    )
    + rf"\b|{_QUOTED},? (?:(?:\w+ ){{0,2}}(?:and|or|then|before|after) )?{_QUOTED}",
    "hint": r"(?:words?|concepts?|requirements?|criteria|request|prompt|instructions?|challenge"
    rf"|highlighted)\b|{_QUOTED}|(?:{ORDINAL}|this|above)(?= (?:\w+ )?{WORK}\b)",
    "work": rf"{WORK}\b",
    "complies": r"(?:uses|using|contains?|containing|includes|incorporates|meets|satisfie[sd]"
    r"|fulfill?s|appears?|occurs?|(?:is|are|been) (?:\w+ )?(?:used|included|met)|met(?=\W*$)"
    r"|exactly|comes? (?:before|after)|in (?:\w+ ){0,2}order(?! to))\b",
}
_CUE = re.compile(
    r"(?<![\w'])"
    + any_of(*(f"(?P<{name}>{pattern})" for name, pattern in (_ADDRESSES | _TOPICS).items()))
)
_NARRATES = re.compile(
    r"\b(?:he|she|him|his|her|(?<!this )(?<!how )was|were|had|said|told|whispered|replied)\b"
)
_SOMEONE_ACTS = re.compile(
    r"(?!my \w+ do)(?:(?:the|an?|my|our) )?(?:[a-z]+ )??([a-z]+)"
    r" (?:\w{3,}ed|(?:could|did|can?|do|does)(?:n't| ?not))\b"
)
_CONVERSES = re.compile(
    r"[!?]|\b(?:your?|let's|let me|i'll|here|enjoy|(?<= )this|sounds|right (?:up|away)|below"
    r"|can do|absolutely|certainly|gotcha|accepted|pleasure)\b"
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]e|[Mm]y|[Ww]e|[Yy]our?)\b")
_OFFERS = re.compile(_ADDRESSES["offers"])
_SPEECH = re.compile(r'"[^"]*(?:"|$)')
_WORD = re.compile(r"\b[^\W\d_]+(?:'[a-z]+)?")
_QUOTED_WORD = re.compile(_QUOTED)
_LONG_QUOTATION = re.compile(r'"[^" ]+(?: [^" ]+){3,}"')
# The words of small talk about a writing task. Stories soon need others.
_SMALL_TALK = word_set(
    """a an the this that these those it its it's that's there there's here here's i i'm i'll i'd
    i've me my we you you're you'd your let let's what how which who one all any another each some
    both more such same other own of to for with without in into on at by as about from out up
    and or but so if then than too also just very really quite only now again well yes please
    is are be been being am do does did done have has can could will would should shall must may
    might not no don't doesn't didn't isn't can't cannot couldn't won't wouldn't unable able
    sure certainly course absolutely okay ok alright right gladly glad happy pleasure
    great good nice fun fantastic wonderful lovely excellent interesting creative cool neat
    awesome perfect tricky love oh ooh ah hmm gotcha got get go goes going coming give shot try
    accepted challenge idea choice question task request prompt instruction instructions
    worries thanks thank hope help helps assist like enjoy enjoyed want wish need know see ask
    asking asked requested mean understand sorry apologize afraid unfortunately clarify rephrase
    provide write make create generate use uses used using contain contains include includes
    put fit together form come comes before after order word words keyword keywords concepts
    list set sentence sentences story version answer example attempt draft possible short simple
    following below above given first next quick take away sounds works work looking anything
    else something sense details context information hard difficult impossible unclear way them
    confusion combine loss catch confused confusing trouble having understanding random related
    unrelated seem say final complete correct how's were had dive find
    changed hey little started time think was needed"""
)


class Talk(NamedTuple):
    """`evidence` that a piece is talk, its kinds of cue, and its words beyond small talk."""

    evidence: int
    cues: frozenset[str]
    unusual: int

    @property
    def is_small(self) -> bool:
        return not self.unusual

    @property
    def addresses(self) -> bool:
        return not self.cues.isdisjoint(_ADDRESSES)

    @property
    def names_the_task(self) -> bool:
        return not self.cues.isdisjoint(("task", "hint", "work"))


@lru_cache(maxsize=512)
def talk_in(text: str, request: Request) -> Talk:
    """Weigh the cues in a line, a sentence or a part of one."""
    lowered = masked(text[:_CHARACTERS_READ], request).strip(" ([")
    cues = {match.lastgroup or "" for match in _CUE.finditer(lowered)}
    if cues == {"complies"}:
        cues.clear()
    words = _WORD.findall(NUMBER.sub("", _CUE.sub(" ", lowered)))
    unusual = sum(word not in _SMALL_TALK for word in words)
    subject = _SOMEONE_ACTS.match(lowered)
    is_speech = lowered[:1] == '"' and not _QUOTED_WORD.match(lowered)
    if is_speech or (subject and subject[1] not in _SMALL_TALK and not _CUE.match(subject[1])):
        return Talk(0, frozenset({"narrates"}), len(words))
    evidence = len(cues) + len(cues & {"task", "disclaims"})
    if not unusual and (cues - {"work"} or _CONVERSES.search(lowered)):
        evidence += 2
    elif cues - {"work"} and _rewords(lowered, request.prompt):
        evidence += 3
    elif (cues - {"work", "assents", "offers"} or len(cues) > 1) and unusual <= (len(words) > 2):
        evidence += 1
    if _NARRATES.search(lowered):
        evidence = evidence - 1 if cues - {"hint"} else 0
        cues.add("narrates")
    return Talk(evidence, frozenset(cues), unusual)


def changes_voice(piece: str, body: list[Line]) -> bool:
    """Whether a piece says "I" or "you", asks or offers, beside a story in the third person."""
    told, piece = narration(body), piece[:_CHARACTERS_READ]
    speaks = _PERSONAL.search(piece) or piece.endswith("?") or _OFFERS.search(piece.lower())
    return bool(speaks) and ". " in told + " " and not _PERSONAL.search(told)


def narration(body: list[Line]) -> str:
    """The opening of a text, without what its characters say."""
    return _SPEECH.sub("", " ".join([line.text[:2000] for line in body[:10]]))


def _rewords(lowered: str, prompt: str) -> bool:
    """Whether most pairs of words are the prompt's, numbers and any text that it quotes aside."""
    own, asked = (
        list(pairwise(_WORD.findall(NUMBER.sub("n", text))))
        for text in (lowered, _LONG_QUOTATION.sub("", fold(prompt[:2000])))
    )
    return len(own) > 3 and sum(map(set(asked).__contains__, own)) >= 0.6 * len(own)
