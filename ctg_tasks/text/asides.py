"""What a model says to the user about its answer, recognised one lower-case sentence at a time.

Stories use the same words, so the patterns ask for talk of the task itself.
"""

import re

_PIECE = r"(?:sentences?|story|stories|tale|paragraph|passage|narrative|poem|dialogue|text|version|example|attempt|response|answer)"
_QUOTED_WORD = r"[\"'][\w -]{1,30}[,.]?[\"']"
_ORDINAL = (
    r"(?:\d{1,2}(?:st|nd|rd|th)|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth)"
)
_COMPOSE = r"(?:generat|creat|writ|construct|compos|craft|produc|mak|form|com(?:e|ing) up with|provid|giv)(?:e|ing)?"
_USES = r"(?:use|contain|include|incorporate|mention|feature|ha[sv]e?|meet|satisf|follow|fulfil|appear|come|occur|place|maintain|adhere)"

_TASK_TALK = re.compile(
    r"\b(?:key ?words?|constraints?|dependency relation|word count|as (?:you )?requested|you(?:'ve| have)? (?:requested|asked for|provided|specified|listed)\b"
    r"|(?:given|provided|specified|required|requested|listed|target) (?:words?|concepts?|order|terms|criteria|requirements?)"
    r"|(?:words|concepts) (?:provided|given|listed)|all (?:of )?(?:the|these|those|your|\w+) (?:\w+ )?(?:words|concepts)"
    r"|(?:these|those|the following) (?:\w+ )?concepts|your (?:request|criteria|requirements?|instructions?|prompt|specifications)"
    rf"|(?:words?|concepts?):? {_QUOTED_WORD}|{_ORDINAL} sentence|sentence (?:number )?\d|\d+ words)"
)
_INTERJECTION = (
    r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|all right|no problem|got it"
    r"|understood|gladly|with pleasure|great|yes|hello|hi)"
)
_OPENER = rf"(?:(?:{_INTERJECTION}|so|well|now|however|but|instead|that said|anyway|and)[,!.:]* (?:[-–—] )?){{0,2}}"

_ASSENT = re.compile(
    rf"(?:(?:sure(?: thing)?|certainly|of course|absolutely|no problem|got it|understood|gladly|okay|ok|alright)[,!.:]*$"
    rf"|{_OPENER}(?:(?:i(?:'d| would|'ll| will)(?: be)?|i'm|i am) )?(?:more than )?(?:happy|glad|delighted|love) to (?:help|assist)(?: you)?(?: with (?:that|this|your \w+))?[.!]*$"
    rf"|{_INTERJECTION}[,!] i can (?:certainly |definitely )?(?:do|help(?: you)?(?: with)?)(?: that| this)?[.!]*$"
    rf"|{_OPENER}(?:here you (?:go|are)|here it is|here goes)[.!:]*$"
    r"|(?:what an? |that's an? |that is an? )?(?:great|fun|interesting|good|creative) (?:question|challenge|prompt|request)[.!]*$"
    r"|thank(?:s| you) for (?:the|your) (?:\w+ )?(?:question|prompt|request|challenge)[.!]*$)"
)
_PRESENTS = re.compile(
    rf"(?:{_OPENER}|[^\"]{{0,200}}?[,;] (?:but |so |and )?)(?:here(?:'s| is| are| you go| goes)|below (?:is|are)|the following is)\b"
)
_PRESENTED_PIECE = re.compile(
    rf" (?:an?|one|my|your|another|some|a few|\w+) (?:[\w'-]+,? ){{0,4}}{_PIECE}(?:[.!]*$| for you| (?:that|which) {_USES}| (?:using|containing|including|incorporating|based on)\b)"
    r"| the (?:\w+ )?sentence\b"
)
_ANNOUNCES = re.compile(
    rf"{_OPENER}(?:i(?:'ll| will| can| could| shall|'ve| have|'d be (?:happy|glad) to| would be (?:happy|glad) to|'m going to)|let me|let's|allow me to)"
    rf" (?:\w+ ){{0,4}}?(?:{_COMPOSE}|written|created|crafted|generated|try|offer|suggest)\b.{{0,40}}?\b{_PIECE}\b"
)
_NAMES_THE_PIECE = re.compile(
    rf"{_OPENER}(?:(?:an?|one|the|my|this|another|your) )?(?:[\w'-]+,? ){{0,3}}sentences?\b"
    rf"(?: (?:(?:that|which) (?:\w+ )?{_USES}|using|with|containing|including|incorporating|about|could|would|might|is|can)|$)"
    rf"|{_OPENER}(?:how|what) about (?:this|the following)(?: \w+)?$|{_OPENER}(?:try|consider) this(?: \w+)?$|for (?:example|instance)$"
)
_INSTRUCTION = re.compile(
    r"(?:(?:q|question|task|prompt|input|exercise)(?: \d+)?: )?(?:please |now,? )?(?:generate|write|produce|create|make|compose|construct)(?: me)? (?:an?|one|another) (?:\w+ ){0,2}(?:sentence|story)\b"
    r"(?: (?:with|using|that|about|including|mentioning|containing|whose|where|in which|from)\b|[.:])"
    r"|the dependency relation between\b"
)
_KEYWORD_LIST = re.compile(
    r"(?:(?:the |given )?(?:key ?words?|concepts?|constraints?)|words)(?: used| included)? ?:"
)
_REMARK = re.compile(
    rf"\W{{0,2}}(?:(?:please )?note(?: that|,|:)? |as you can see,? |as requested,? |here,? |so,? )?(?:"
    rf"(?:in )?(?:this|the|the above|my|each) (?:\w+ )?{_PIECE}(?: above)?\b"
    rf"|(?:the |all (?:of )?(?:the |\w+ )?|both )(?:\w+ )?(?:key ?words?|words?|concepts?|constraints?)\b|{_QUOTED_WORD} (?:is|appears|comes|occurs)"
    r"|(?:this|it) (?:\w+ly )?(?:uses|includes|contains|incorporates|meets|satisfies|follows|fulfill?s)"
    r"|i(?:'ve| have)? (?:\w+ )?(?:used|included|incorporated|placed|made sure|ensured|tried|kept|added|changed|could not|couldn't))"
)
_ABOUT_THE_SENTENCE = re.compile(
    r"\W{0,2}(?:(?:in )?(?:this|the above) sentence|the sentence above)\b"
    rf"|\W{{0,2}}(?:this|the) {_PIECE} (?:\w+ly |does not |doesn't |did not )?{_USES}\w* .{{0,40}}?(?:{_QUOTED_WORD}|\bwords\b|\bconcepts\b)"
)
_OFFER = re.compile(
    r"\W{0,2}(?:i hope (?:this|that|it) (?:\w+ )?(?:helps|meets|is what|works for|satisfies|fits|fulfills)|hope (?:this|that) helps"
    rf"|(?:i )?hope you (?:enjoy(?:ed)?|liked?) (?:it|this|that|the|my)(?: \w+)??(?: {_PIECE})?[.!]"
    r"|(?:please |just )?let me know (?:if|whether|how|what) (?:you|there|this|that|i can)"
    r"|(?:please )?feel free to (?:ask|let|adjust|modify|request|reach|provide)"
    r"|(?:would you like|do you want|do you need) (?:me to|another|more|any|a different|anything else)"
    r"|is there anything else|if you(?:'d| would)? (?:like|need|want|have) .{0,100}?(?:let me know|feel free|just ask|i can)"
    r"|(?:want me to|shall i) (?:write|try|make|continue|give|generate))"
)
_NOTE_LABEL = re.compile(
    r"\W{0,2}(?:(?:please |author's |final |side )?notes?|n\.?b\.?|explanation|analysis|breakdown|reasoning|justification|verification"
    r"|word count|disclaimer|dependency (?:relations?|parse|analysis)|(?:key ?words?|concepts|words) (?:used|included))(?: ?:|$)"
)
_COMMENTARY = re.compile(
    rf"\W{{0,2}}(?:(?:in )?(?:this|the above) (?:\w+ )?{_PIECE}(?:,| (?:\w+ly )?(?:{_USES}|highlight|show|explore|capture|illustrate|demonstrate|convey|describe|emphasi|aim|combine|weave|reflect|provide|keep|focus|should))"
    r"|please note\b|note that\b|as you can see\b)"
)
_ANOTHER_ANSWER = re.compile(
    rf"(?:or|alternatively)\W*$|(?:or,? |alternatively,? )?(?:here(?:'s| is) )?(?:another|an alternative|a (?:second|different|revised)) (?:\w+ )?(?:{_PIECE}|option|one)\b.{{0,100}}:$"
)
_DELIBERATION = re.compile(
    r"(?:(?:okay|ok|alright|hmm+|so|well|first|right|let's see|let me see|let me think)[,.!]* ){0,4}"
    r"(?:the user(?:'s)? (?:wants|is asking|asks|asked|has|needs|gave|provided|request)|thinking process:"
    rf"|(?:i|we) (?:need|have|am asked|are asked|'m supposed) to (?:figure out how to )?{_COMPOSE} an? (?:\w+ ){{0,2}}(?:sentence|story)\b)"
)


def talks_of_the_task(sentence: str) -> bool:
    """Whether a sentence mentions keywords, constraints or the request."""
    return _TASK_TALK.search(sentence) is not None


def introduces(lead: str) -> bool:
    """Whether the words before a colon hand over to the answer."""
    if lead.startswith('"'):
        return False
    if presents := _PRESENTS.match(lead):
        rest = lead[presents.end() :]
        return (
            not rest.startswith(
                (
                    " the thing",
                    " what",
                    " how",
                    " where",
                    " why",
                    " the deal",
                    " the truth",
                    " the problem",
                )
            )
            or " came up with" in rest
            or talks_of_the_task(rest)
        )
    return bool(
        _ASSENT.match(lead)
        or _ANNOUNCES.match(lead)
        or _NAMES_THE_PIECE.match(lead)
        or talks_of_the_task(lead)
    )


def offers_an_answer(lead: str) -> bool:
    """Whether the words before a colon present a sentence or a story, not just anything."""
    return (
        introduces(lead)
        and re.search(
            r"\b(?:sentences?|story|attempt|try|one|version|example|instead|goes)\b", lead
        )
        is not None
    )


def is_preamble(sentence: str) -> bool:
    """Whether a whole sentence at the top of a response is addressed to the user."""
    if _ASSENT.match(sentence) or restates_the_task(sentence):
        return True
    if presents := _PRESENTS.match(sentence):
        return bool(_PRESENTED_PIECE.match(sentence, presents.end())) or talks_of_the_task(sentence)
    if _ANNOUNCES.match(sentence):
        return (
            talks_of_the_task(sentence)
            or re.match(_INTERJECTION + "[,!]", sentence) is not None
            or "for you" in sentence
        )
    return False


def restates_the_task(sentence: str) -> bool:
    """Whether a sentence is an instruction or a list of keywords, as a prompt has."""
    return bool(_INSTRUCTION.match(sentence) or _KEYWORD_LIST.match(sentence))


def is_remark(sentence: str) -> bool:
    """Whether a sentence says how the answer meets the task. It is never part of the answer."""
    if _ABOUT_THE_SENTENCE.match(sentence):
        return True
    return _REMARK.match(sentence) is not None and talks_of_the_task(sentence)


def is_offer(sentence: str) -> bool:
    """Whether a sentence signs off to the user."""
    return _OFFER.match(sentence) is not None


def opens_a_note(sentence: str) -> bool:
    """Whether a sentence that opens a line after the answer starts a note on it."""
    return bool(_NOTE_LABEL.match(sentence) or _COMMENTARY.match(sentence))


def opens_another_answer(line: str) -> bool:
    """Whether a line introduces an alternative to the answer above it."""
    return _ANOTHER_ANSWER.match(line) is not None


def deliberates(opening: str) -> bool:
    """Whether a response opens as reasoning whose tag was in the chat template."""
    return _DELIBERATION.match(opening) is not None
