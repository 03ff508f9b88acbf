"""Whether a piece of a response is *talk*: words to the user, and not the text that was asked for.

No wording settles that, since stories use the same words. So each kind of cue adds points of
evidence, the caller adds points for position and shape, and a piece is talk at `THRESHOLD` points.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import atoms, masked
from ctg_tasks.text.characters import fold
from ctg_tasks.text.patterns import CARDINAL, NUMBER, ORDINAL, any_of, word_set

THRESHOLD = 3
# Talk shows in the first words of a piece, and this bound keeps the time linear.
_CHARACTERS_READ = 400

# Names for what the model has written.
WORK = any_of(
    "sentences?|story|stories|tale|paragraphs?|passage|narrative|poem|essay|dialogue|piece(?! of)",
    "versions?|draft|rewrite|revision|examples?|attempt|response|answer|options?|variations?",
)
_COMPOSE = any_of(
    "writ(?:e|ten|ing)|wrote|(?:generat|creat|compos|produc|provid|includ|incorporat|revis)e?d?",
    "craft(?:ed)?|construct|c[oa]me up with|use[d]?|try|tried|adjust|elaborate|ensured?|placed?",
    "make it|kept it|start with|spin|went (?:for|with)",
)
_QUOTED = r"""(?<!\w)["'][\w-]{1,30}[,.]?["'](?!\w)"""
_LINK = "(?:and|or|then|before|after)"
# Each kind of cue is one point, however often it occurs. `task` and `disclaims` are two.
_CUES_THAT_ADDRESS_THE_USER = {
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
        r"^how(?:'s| was) that|^how did i do|what do you think",
        rf"^enjoy(?=\W*$| \w+\W*$| (?:the|your|this) (?:\w+ )?{WORK})",
        r"happy reading|there you go|thanks for (?:reading|the (?:\w+ )?(?=prompt))",
    ),
    "disclaims": r"as an ai\b|language model",
    "instructs": r"^(?:please |now,? )?(?:write|generate|create|compose|construct|make|use|put)\b"
    rf"|^include\b|(?:the|your|each) (?:\w+ )?(?={WORK}(?: of \w+ \w+)? (?:must|should)\b)",
}
_CUES_ABOUT_THE_TASK = {
    "task": any_of(
        r"key ?words?|(?:word|character|letter) count|dependency relation",
        r"(?:the|this|your|all|each|both|given) constraints?(?! (?:of|on|that|imposed)\b)",
        r"constraints?(?= (?:check|met|satisfied|followed|verif))",
        r"as (?:you )?(?:requested|instructed|specified)|you (?:asked for|requested|gave me)",
        r"(?:given|provided|specified|required|requested|listed|target)"
        r" (?:words?|concepts?|terms|order|criteria|requirements?|request|prompt|instructions?)",
        r"your (?:words?|concepts?|request|prompt|instructions?)",
        r"(?:following|per) the (?:instructions|prompt)|count: \d+",
    )
    + rf"\b|(?P<quoted_pair>{_QUOTED},? (?:(?:\w+ ){{0,2}}{_LINK} )?{_QUOTED})",
    "hint": r"(?:words?|concepts?|constraints?|requirements?|criteria|request|prompt|instructions?"
    rf"|challenge|highlighted)\b|{_QUOTED}|(?:{ORDINAL}|this|above)(?= (?:\w+ )?{WORK}\b)",
    "work": rf"{WORK}\b",
    "complies": r"(?:uses|using|contains?|containing|includes|incorporates|meets|satisfie[sd]"
    r"|fulfill?s|appears?|occurs?|(?:is|are|been) (?:\w+ )?(?:used|included|met)|met(?=\W*$)"
    r"|explores|highlights|captures|illustrates|conveys|in this(?= \w+,)"
    r"|exactly|comes? (?:before|after)|in (?:\w+ ){0,2}order(?! to))\b",
}
_CUES = _CUES_THAT_ADDRESS_THE_USER | _CUES_ABOUT_THE_TASK
_CUE = re.compile(r"(?<![\w'])" + any_of(*(f"(?P<{kind}>{cue})" for kind, cue in _CUES.items())))
_UNIT = "(?:word|sentence|paragraph)"
_SPELT_NUMBER = rf"(?:{CARDINAL}|eleven|twelve|\w+teen|\w+ty(?:-\w+)?)"
_ABOUT_THE_RULES = re.compile(
    any_of(
        rf"\b(?:\d+|exactly \w+|{CARDINAL}(?= [sp]))[ -]{_UNIT}s?\b",
        rf"(?:'s|\b(?:is|has|comes to))(?: \w+)? {_SPELT_NUMBER} words\b",
        rf"\b{_UNIT}s?(?: count|:? #?\d)|\b(?:{ORDINAL}|opening|last) (?:sentence|paragraph)\b",
        r"\b(?:forbidden|banned|required|missing) words?|\byou asked\b|\bone of the words\b",
        r"\bexactly (?:once|twice|\w+ times)|\bnumber of (?:words|sentences|paragraphs)\b",
        rf"\b(?:too many|too few|one more) (?:sentence|paragraph|words)|\bthe word {_QUOTED}",
    )
)
_NARRATION = re.compile(
    r"\b(?:he|she|him|his|her|(?<!this )(?<!how )was|were|had|said|told|whispered|replied)\b"
)
_SUBJECT_AND_DEED = re.compile(
    r"(?!my \w+ do)(?:(?:the|an?|my|our) )?(?:[a-z]+ )??([a-z]+)"
    r" (?:\w{3,}ed|(?:could|did|can?|do|does)(?:n't| ?not))\b"
)
_CONVERSATIONAL = re.compile(
    r"[!?]|\b(?:your?|let's|let me|i'll|here|enjoy|(?<= )this|sounds|right (?:up|away)|below"
    r"|can do|absolutely|certainly|gotcha|accepted|pleasure)\b"
)
_I_OR_YOU = re.compile(r"\b(?:i|me|my|we|your?)\b")
SPEECH = re.compile(r'"[^"]*(?:"|$)')
_WORD = re.compile(r"\b[^\W\d_]+(?:'[a-z]+)?")
_LONG_QUOTATION = re.compile(r'"[^" ]+(?: [^" ]+){3,}"')
# The words of small talk about a writing task. Stories soon need others.
SMALL_TALK = word_set(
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
    changed changes hear hi hello hey little started time think was needed"""
)


class Talk(NamedTuple):
    """The signs that a piece of text is talk. The defaults describe plain narration."""

    evidence: int  # in points
    cues: frozenset[str]  # the kinds of cue found
    other_words: int  # how many words are neither cues nor small talk
    addresses: bool = False  # it has a cue that addresses the user
    names_the_task: bool = False
    narrates: bool = True
    speaks: bool = False  # as "I", to "you", or with a question or an offer

    @property
    def is_small_talk(self) -> bool:
        """Whether the piece is nothing but cues and small talk."""
        return not self.other_words


def count_true(*signs: object) -> int:
    return len([sign for sign in signs if sign])


@lru_cache(maxsize=512)
def talk_in(text: str, request: Request) -> Talk:
    """Weigh the evidence that a line, a sentence or a part of one is talk."""
    lowered = masked(text[:_CHARACTERS_READ], request).strip(" ([")
    cues = frozenset(_kind_of(cue, request) for cue in _CUE.finditer(lowered))
    if cues == {"complies"}:  # "uses" or "contains" alone is ordinary prose
        cues = frozenset()
    words = _WORD.findall(NUMBER.sub("", _CUE.sub(" ", lowered)))
    other_words = len([word for word in words if word not in SMALL_TALK])
    narrates = bool(_NARRATION.search(lowered))
    if _opens_as_a_story(lowered) or (narrates and cues <= {"hint"}):
        return Talk(0, frozenset(), other_words or len(words))  # narration is never small talk

    evidence = len(cues) + len(cues & {"task", "disclaims"})  # these two count double
    if narrates:
        evidence -= 1
    has_a_real_cue = bool(cues - {"work"})  # any text may say "story" or "answer"
    has_a_strong_cue = bool(cues - {"work", "assents", "offers"}) or len(cues) > 1
    is_nearly_small_talk = not other_words or (other_words == 1 and len(words) > 2)
    if not other_words and (has_a_real_cue or _CONVERSATIONAL.search(lowered)):
        evidence += 2  # nothing but small talk: "Sure, here you go!"
    elif has_a_real_cue and _rewords_the_prompt(lowered, request.prompt):
        evidence += 3
    elif has_a_strong_cue and is_nearly_small_talk:
        evidence += 1
    addresses = not cues.isdisjoint(_CUES_THAT_ADDRESS_THE_USER)
    names_the_task = not cues.isdisjoint(("task", "hint", "work"))
    speaks = bool(_I_OR_YOU.search(lowered)) or lowered.endswith("?") or "offers" in cues
    return Talk(evidence, cues, other_words, addresses, names_the_task, narrates, speaks)


def _opens_as_a_story(lowered: str) -> bool:
    """Whether a text opens with a character's speech, or with a deed: "The judge signed"."""
    opens_with_a_quoted_word = re.match(rf"{_QUOTED}.", lowered)
    if lowered.startswith('"') and not opens_with_a_quoted_word:
        return True
    deed = _SUBJECT_AND_DEED.match(lowered)
    return deed is not None and deed[1] not in SMALL_TALK and not _CUE.match(deed[1])


def _kind_of(cue: re.Match[str], request: Request) -> str:
    """The kind of a cue. A pair of quoted words is only a hint if they are not the task's words."""
    if cue["quoted_pair"] and (request.keywords or request.prompt):
        return "task" if _quotes_the_task(cue[0], request) else "hint"
    return cue.lastgroup or ""


def _quotes_the_task(lowered: str, request: Request) -> bool:
    """Whether the text quotes a keyword, or a word that the prompt quotes (a banned one, say)."""
    given = [*request.keywords, *re.findall(_QUOTED, fold(request.prompt[:2000]))]
    return not set(atoms(" ".join(given))).isdisjoint(atoms(" ".join(re.findall(_QUOTED, lowered))))


def speaks_of_the_rules(text: str, request: Request) -> bool:
    """Whether a text counts words or sentences, or names a rule or one of its words."""
    lowered = text[:_CHARACTERS_READ].lower()
    is_named = _ABOUT_THE_RULES.search(lowered) or _quotes_the_task(lowered, request)
    return bool(is_named) or "task" in talk_in(text, request).cues


def voice_evidence(talk: Talk, story: list[Line], request: Request) -> int:
    """Points, from -2 to 1, for how far the voice of a piece differs from the story beside it.

    "I" or "you" stands out beside a story in the third person. In a letter it is just more text.
    """
    told = [line.text[:2000] for line in story[:6] if talk_in(line.text, request).evidence < 2]
    pronouns = set(_I_OR_YOU.findall(SPEECH.sub("", " ".join(told)).lower()))
    if not pronouns:  # the story is in the third person
        stands_out = talk.speaks and (talk.addresses or talk.is_small_talk or not talk.cues)
        return 1 if stands_out else 0
    is_clearly_talk = talk.cues & {"task", "assents"} or len(talk.cues) > 1
    if is_clearly_talk or request.one_sentence:
        return 0
    return -2 if pronouns & {"you", "your"} else -1  # the story says "you", or only "I"


def _rewords_the_prompt(lowered: str, prompt: str) -> bool:
    """Whether 60% of a text's bigrams are in the prompt, outside any passage that it quotes."""

    def bigrams(text: str) -> list[tuple[str, str]]:
        return list(pairwise(_WORD.findall(NUMBER.sub("n", text))))

    said = bigrams(lowered)
    asked = set(bigrams(_LONG_QUOTATION.sub("", fold(prompt[:2000]))))
    return len(said) > 3 and len([pair for pair in said if pair in asked]) >= 0.6 * len(said)
