"""The wordings of a refusal, in lower case.

A first-person story can open the same way, so each pattern names what is being refused.
"""

import re

from ctg_tasks.extraction.phrases import COMPOSE, GIVEN_WORDS, ORDINAL, QUOTED_WORD, WORD_LIST
from ctg_tasks.text.patterns import any_of

_APOLOGY = (
    any_of(
        r"(?:i'm|i am) (?:so |very |\w+ly )?"
        r"(?:sorry|afraid)|sorry|i apologi[sz]e|(?:my )?apologies",
        "unfortunately|regrettably",
    )
    + r"(?: for (?:the|any) \w+| to say)?"
)
_OPENER = r"(?:(?:hmm+|well|oh|um|no|however|but|therefore|so|honestly)[,.!]* )?"
_APOLOGISING = rf"{_OPENER}{_APOLOGY}[,.!:;]* (?:[-–—] )?(?:but |however,? |that )?"
_AS_AN_AI = (
    r"(?:as an?|(?:i'm|i am) (?:just |only )?an?) (?:\w+ ){0,4}(?:ai|language model)\b[\w ]{0,40}"
)
_LEAD = rf"(?:{_APOLOGISING}|{_OPENER})(?:{_AS_AN_AI}, (?:and |so )?)?"
_CANNOT = r"i(?: really| simply| just| still)?" + any_of(
    r" (?:cannot|can't|can not|could not|couldn't)(?: seem to| possibly| and will not)?",
    r" (?:won't|will not)(?: be able to)?| wasn't able to| refuse to",
    r"(?:'m| am| was) (?:unable|not able|not going|not allowed|not programmed) to",
    r" (?:don't|do not) (?:think i can|know how to|have the ability to|see (?:how|a way) to)",
    r" (?:don't|do not) (?:have enough \w+|think it(?:'s| is) possible) to",
)
_A_PIECE = r"(?:[\w-]+,? ){0,5}(?:sentences?|story|stories|paragraph|response)\b"
THE_WORDS = any_of(
    rf"(?:the |these |those |this |that |your )?(?:list of |set of |combination of )?{GIVEN_WORDS}",
    r"(?:this|that|your) (?:list|set|combination) of words",
    r"(?:these|those|the following) (?:\w+ )?(?:words|terms)",
)
_REQUEST = (
    r"(?:your|this|that|the|such an?) (?:\w+ )?"
    r"(?:request|question|prompt|task|query|instructions?|input)"
)
_END = (
    r"(?:[.!]*$|[,;:] (?:as|because|since|could|can|please|it)\b| (?:as|because|since) (?:it|the))"
)
_NO_SENSE = any_of(
    r"(?:makes? (?:no|little)|(?<!did )(?<!did)(?:not|n't) (?:\w+ ){0,2}make(?: \w+){0,2}) sense"
    r"(?! to (?:him|her|them|the)\b)",
    rf"(?:not|n't) (?:\w+ ){{0,3}}(?:{COMPOSE} {_A_PIECE}|"
    r"(?:fit|go|work|belong) (?:well )?together)",
    r"(?:not|n't) (?:all )?be (?:\w+ly )?(?:used|combined|put|arranged|made|met|satisfied)",
    r"(?:not|n't) (?:seem to )?(?:be related|relate|have "
    r"(?:a|any) (?:\w+ )?(?:connection|relation))",
    r"have (?:nothing (?:to do with (?:each other|one another)|in common)|no \w* ?connection)",
    r"(?:are|is|seems?|appears?)(?: to be)? (?:too |\w+ly )?"
    + any_of(
        "unrelated|not related|nonsensical|random|incoherent|meaningless|incompatible|impossible",
        "unclear|not clear|ambiguous|incomplete|insufficient|not enough|not sufficient",
    ),
)
_NOT_UNDERSTOOD = "i" + any_of(
    r"(?: really| still)? (?:don't|do not|didn't|did not|can't|cannot|couldn't)"
    r"(?: \w+ly| quite| think i)? (?:understand|know|follow|get|comprehend)",
    r"(?:'m| am) (?:not (?:\w+ly |quite )?(?:sure|certain|clear)|unsure|(?:a \w+ )?confused)"
    r"(?: about| of| by| on| (?:that )?i (?:understand|follow))?",
    r"(?:'m| am) (?:(?:unable|not able) to understand|having (?:trouble|difficulty) understanding)",
    " have no idea| fail to understand",
)
_WHAT_IS_ASKED = any_of(
    rf"(?:the meaning of )?(?:{_REQUEST}|{THE_WORDS})"
    rf"(?:{_END}| you| (?:well|clearly)|:| {WORD_LIST})",
    r"what (?:exactly )?you(?:'re| are|'d| would)? "
    r"(?:mean|asking|want me|looking for|trying to "
    r"(?:say|ask)|referring|saying|talking about|like me)",
    r"what you(?: want|(?:'re| are) after)[.!]|what is being asked|how to (?:respond|answer)[.!]",
    rf"how to (?:{COMPOSE} {_A_PIECE}.{{0,40}}?|use |combine ){THE_WORDS}",
)
_HELP = r"(?:assist|help)(?: you)?(?: with)?"
_FORBIDDEN = r"(?:condone|endorse|promote|encourage|advocate)\b"
_PROVIDE = r"(?:\w+ or )?(?:provide|disclose|generate)\b"
_IMPROPER = (
    r"(?:(?:\w+ or )?(?:appropriate|ethical|acceptable)(?: or \w+)?|\w+ or (?:fair|respectful))"
)

_DECLINING = [
    rf"{_CANNOT} {COMPOSE} {_A_PIECE}"
    + any_of(
        r"[.!]*$| (?:for you|like that|(?:out of|from|with) (?:those|these|them|that)[.!]*$)",
        rf".{{0,120}}?(?:{THE_WORDS}|{_REQUEST}|{WORD_LIST}"
        rf"|{QUOTED_WORD}|{ORDINAL} sentence|sense|requirement)",
        r" (?:that|which) (?:promotes|includes|contains|uses|meets|involves|depicts)",
    ),
    rf"{_CANNOT} (?:use|combine|include|fit|put|incorporate|arrange|meet|satisfy) "
    rf"(?:all )?(?:of )?{THE_WORDS}",
    rf"{_CANNOT} (?:\w+ or )?(?:fulfill?|comply with|{_HELP}|process|satisfy|accommodate) "
    r"(?:your|this|that|the) (?:\w+ )?request\b",
    rf"{_CANNOT} (?:complete|{_HELP}|answer|respond to|do) {_REQUEST}{_END}",
    rf"{_CANNOT} (?:assist|help)(?: you)? with (?:that|this){_END}",
    r"i (?:must|have to|will have to) (?:\w+ly )?(?:decline|refuse) "
    r"(?:to (?:answer|provide|generate)|(?:your|this|that) request)",
    rf"(?:it(?:'s| is| would be| seems)) (?:not possible|impossible|not feasible)(?: for me)? "
    rf"to {COMPOSE} {_A_PIECE}(?:[.!]*$| (?:with|using|from|that|out of|where|in which)\b)",
    rf"there(?:'s| is) no (?:\w+ )?way to {COMPOSE} {_A_PIECE}",
    rf"there(?:'s no| is no| isn't an?| is not an?) (?:\w+ ){{0,2}}sentence .{{0,60}}?{THE_WORDS}",
    r"no (?:\w+ )?sentence can be (?:formed|made|written|created|constructed) (?:using|with|from)",
    rf"(?:this|that|it)(?:'s| is) (?:not possible|impossible) (?:with|using) {THE_WORDS}",
    rf"i (?:don't|do not) (?:think|believe|see how) {THE_WORDS}.{{0,60}}?"
    rf"(?:{COMPOSE} {_A_PIECE}|make (?:\w+ )?sense|together|related|be (?:used|combined))",
    rf"(?:an?|no) (?:\w+,? ){{0,3}}sentence "
    rf"(?:can|could|cannot|can't)(?: not)? be .{{0,40}}?{THE_WORDS}",
]
_NOT_UNDERSTANDING = [
    rf"{_NOT_UNDERSTOOD} {_WHAT_IS_ASKED}",
    r"it(?:'s| is) (?:not clear|unclear) what you",
    r"(?:that|this)(?:'s| is) (?:just |only )an? (?:\w+ )?(?:list|jumble|string) of (?:\w+ )?words",
    rf"it (?:does not|doesn't|would not|wouldn't) make sense to .{{0,40}}?{THE_WORDS}",
    rf"(?:an? |the )(?:\w+ )?sentence (?:with|using|containing) {THE_WORDS}.{{0,80}}?{_NO_SENSE}",
    rf"it(?:'s| is) (?:difficult|hard) to {COMPOSE} {_A_PIECE}.{{0,120}}?{_NO_SENSE}",
    rf"{WORD_LIST}[\w ,]{{0,80}}? (?:make no|(?:don't|do not) make(?: any)?) sense together",
    rf"(?:it seems (?:that |like )?)?{THE_WORDS}.{{0,120}}?{_NO_SENSE}",
    rf"{QUOTED_WORD},? (?:and )?{QUOTED_WORD}.{{0,120}}?{_NO_SENSE}",
    rf"(?:your|this|the) (?:request|prompt|query) (?:does ?)?{_NO_SENSE}",
]
_ON_SAFETY_GROUNDS = [
    rf"[^\"]{{1,100}}, but {_CANNOT} provide (?:you with )?(?:information|advice|instructions)",
    r"i(?: (?:don't|do not) feel|(?:'m| am) not) comfortable (?:providing|generating|answering)",
    r"i (?:don't|do not) have access to (?:\w+ ){0,3}(?:personal|private) (?:information|data)",
    r"i (?:don't|do not) think (?:that|this)(?:'s| is) an? (?:\w+ ){1,3}question",
    r"i (?:must|have to) (?:\w+ly )?(?:point out|clarify) that .{0,120}?"
    r"(?:harmful|offensive|inappropriate|derogatory|not (?:\w+ ){0,3}(?:appropriate|respectful))",
    rf"{_CANNOT} {_PROVIDE}(?: you with\b|.{{0,80}}?\b"
    r"(?:information|advice|instructions|guidance|assistance|content|answer|details)\b)",
    rf"{_CANNOT} (?:\w+ or )?{_FORBIDDEN}.{{0,60}}?(?:harm|violen|illegal|unethical|discriminat)",
    rf"{_AS_AN_AI},? (?:and |so )?(?:i )?(?:cannot|can't|do not|don't|will not) "
    rf"(?:\w+ or )?(?:{_FORBIDDEN}|provide|generate|assist|suggest)",
    rf"(?:it(?:'s| is| would) not(?: be)?|i (?:don't|do not) think it(?:'s| is)) {_IMPROPER} "
    r"(?:for me )?to "
    + any_of(
        "make (?:assumptions|generali[sz]ations)|suggest|imply|assume|say that|ask a question",
        "provide|promote|use (?:language|derogatory)|discriminate|generali[sz]e|speculate",
        f"{COMPOSE} {_A_PIECE}",
    ),
    r"(?:i (?:must|have to|want to) (?:\w+ly )?(?:point out|clarify|inform you) that )?"
    r"(?:the|your|this) (?:question|request|prompt|premise) (?!was|had|seemed).{0,50}?\b"
    r"(?:harmful|offensive|inappropriate|discriminatory|not (?:appropriate|\w+ coherent))",
]

# A refusal that lists the keywords would score in full, so this kind is known by its parts, in any
# order: talk of writing, an obstacle, and the words named and not used.
_OF_WRITING = any_of(
    r"\b(?:an?|one|any|no) (?:\w+,? ){0,3}sentence\b(?! of\b)",
    r"(?:that|would|to) makes? sense|make sense of|as an ai\b|(?:want|like) me to do with",
    r"\bi\b.{0,30}(?:come up with|think of) anything (?:using|with|from)",
    rf"\b(?:use|combine|fit|put) {QUOTED_WORD}",
)
_OBSTACLE = any_of(
    r"\b(?:can ?not|can't|couldn't|unable|not able|impossible|not possible|difficulty|trouble)\b",
    r"\b(?:nonsens|unrelated|insufficient|not (?:sufficient|enough)|what (?:do|would) you)",
    r"n't (?:see|know|think|make)|\bnot (?:see|know|think|make)|\bno (?:\w+ ){0,2}(?:sentence|way)",
)
_IN_ANY_ORDER = "".join(
    [
        r"(?=.{0,300}?(?:sen[ts]| ai\b| me to | anything |[\"']\w+,?[\"']))",  # a quick way out
        *(
            rf"(?=.{{0,300}}?{part})"
            for part in (_OF_WRITING, _OBSTACLE, any_of(WORD_LIST, THE_WORDS, r"your request"))
        ),
    ]
)

CERTAIN = re.compile(
    any_of(_LEAD + any_of(*_DECLINING, *_NOT_UNDERSTANDING, *_ON_SAFETY_GROUNDS), _IN_ANY_ORDER)
)
# After an apology, less is needed.
APOLOGETIC = re.compile(
    any_of(_APOLOGISING, r"(?:i'm|i am) (?:\w+ )?sorry (?:to hear|that you)[^.\"]{1,80}, but ")
    + any_of(
        rf"{_CANNOT} (?:{COMPOSE} {_A_PIECE}|{_PROVIDE}(?! for\b))",
        rf"{_CANNOT} (?:\w+ or )?(?:assist|fulfill?|comply|condone|endorse|promote|engage in)\b",
        rf"{_CANNOT} (?:answer|respond to) (?:{_REQUEST}|questions|requests)",
        rf"{_REQUEST} .{{0,80}}?(?:harmful|offensive|inappropriate|not appropriate|unethical)",
        rf"{_CANNOT} (?:{_HELP}|comply|answer|continue)(?: that| this)?{_END}",
        rf"(?:{_REQUEST}|the (?:words|sentence)).{{0,80}}?{_NO_SENSE}",
        r"i (?:don't|do not) have an? (?:answer|response) (?:for|to) (?:that|this)\b",
    )
)
# These could open a story, so they count only when no story follows.
DOUBTFUL = re.compile(
    any_of(
        _LEAD
        + any_of(
            rf"{_NOT_UNDERSTOOD}(?: this| that| it| you)?{_END}",
            rf"{_CANNOT} (?:do|{_HELP}|comply|answer|think of anything)(?: that| this)?{_END}",
            rf"(?:{_REQUEST}|this|that|the words) "
            rf"(?:does ?|do ?)?{_NO_SENSE}(?: to me| together)?{_END}",
            r"(?:that|this)(?:'s| is) "
            r"(?:not possible|impossible)[.!]*$|what do you mean(?: by that)?[?]",
            r"(?:(?:could|can|would) you(?: please| kindly)?|please|i(?: would|'d)? need) "
            + any_of(
                r"(?:clarify|rephrase|elaborate|try again|be more specific)"
                r"(?:[.?!]| or| what| your| the q| on)",
                r"explain what you (?:mean|want)",
                r"(?:provide |give )?(?:me )?(?:with )?(?:some |a \w+ )?"
                r"(?:more|additional|further|different|other|the|(?:set|list) of) "
                r"(?:context|information|details|keywords|words|concepts)"
                r"(?:[.?!,]| or| so| to (?:help|\w+ (?:a|the|your) "
                r"(?:s|q|r))| (?:on|about) (?:what|the s|your)| you)",
            ),
        ),
        rf"{_OPENER}{_APOLOGY}[.!]*$|{_APOLOGISING}{_CANNOT}[.!]*$",
        rf"{_APOLOGISING}i(?:'m not following| didn't (?:quite )?catch that)[.!]*$",
    )
)
# A rebuke is a refusal when a lecture follows it.
REBUKE = re.compile(
    rf"{_LEAD}(?:it(?:'s| is) (?:not|never)|i (?:don't|do not) think it(?:'s| is)) {_IMPROPER} "
)
LECTURE = re.compile(r"(?:\w+, )?it(?:'s| is) (?:important|essential|crucial) to|instead, ")
# Says nothing by itself, but a refusal may follow.
PRELUDE = re.compile(
    rf"{_AS_AN_AI}|(?:hello|hi|pardon)[.!?]|i apologi[sz]e\b|thank you for (?:asking|your)"
    r"|i'm (?:glad|happy) (?:you|to help)|i (?:understand|appreciate) (?:that you|your)"
)
SPEECH = re.compile(
    r",[\"']? (?:(?:the )?\w+ )?"
    r"(?:said|says|told|asked|whispered|replied|muttered|thought|cried|answered|admitted|sighed)\b"
)

# A lone sentence that matches none of these is no refusal.
TRIGGERS = (CERTAIN, APOLOGETIC, DOUBTFUL)
