"""Refusals: a model saying that it will not, cannot or does not understand.

A first-person story can open the same way, so every pattern names what is being refused.
"""

import re

_APOLOGY = (
    r"(?:(?:i'm|i am) (?:so |very |really |truly |terribly )?(?:sorry|afraid)|sorry|i apologi[sz]e"
    r"|(?:my )?apologies|unfortunately|regrettably)(?: for [\w ]{1,30})?"
)
_OPENER = r"(?:(?:hmm+|well|oh|um|no|however|but|therefore|so|honestly)[,.!]* )?"
_LEAD = rf"{_OPENER}(?:{_APOLOGY}[,.!:;]* (?:but |however,? |that )?)?"
_CANNOT = (
    r"i(?: really| simply| just)?(?: cannot| can't| can not| could not| couldn't| won't(?: be able to)?| will not(?: be able to)?"
    r"|(?:'m| am| was) (?:unable|not able|not going|not allowed|not programmed) to| wasn't able to| refuse to"
    r"| (?:don't|do not) (?:think i can|know how to|have the ability to|see (?:how|a way) to))"
)
_COMPOSE = (
    r"(?:generate|create|make|form|write|construct|compose|produce|come up with|think of|provide"
    r"|build|craft|formulate|give you|put together|find)"
)
_PIECE = r"(?:an? |the |that |this |such an? |any )?(?:[\w-]+,? ){0,4}(?:sentences?|story|stories|response)\b"
_GIVEN_WORDS = (
    r"(?:(?:these|those|the (?:given|provided|specified|listed|above|following)|your) (?:\w+ )?(?:words|concepts|terms)"
    r"|the (?:words|concepts|terms) (?:you|provided|given|listed|\")|key ?words?|(?:the |this |that )(?:given )?constraints?)"
)
_REQUEST = r"(?:your|this|that|the|such an?) (?:\w+ )?(?:request|question|prompt|task|query|instructions?|input)"
_END = r"(?:[.!]*$|[,;:] (?:as|because|since|could|can|please|it)\b| (?:as|because|since|without more)\b)"
_NO_SENSE = (
    r"(?:makes? (?:no|little) sense|(?:not|n't) (?:\w+ ){0,2}make (?:\w+ ){0,2}sense"
    r"|(?:not|n't) (?:\w+ ){0,2}(?:form|make|fit|go together|be (?:used|combined|put|arranged|made))"
    r"|(?:are|is|seem|appear)(?: to be)? (?:too |completely |totally )?(?:unrelated|not related|nonsensical|random|incoherent|meaningless|incompatible|unclear|insufficient|not enough|not clear|ambiguous))"
)
_NOT_UNDERSTOOD = (
    r"i(?:(?: really| still)? (?:don't|do not|didn't|did not|can't|cannot|couldn't)(?: \w+ly| quite)? (?:understand|know|follow|get|comprehend)"
    r"|(?:'m| am) (?:not (?:\w+ly |quite )?(?:sure|certain|clear)|unsure|(?:a (?:bit|little) )?confused)(?: (?:about|of|by|on|that i understand|i understand|i follow))?"
    r"|(?:'m| am) (?:unable to|not able to) understand|(?:'m| am) having (?:trouble|difficulty) understanding| have no idea)"
)
_WHAT_IS_ASKED = (
    rf"(?:{_REQUEST}|{_GIVEN_WORDS}|what (?:exactly )?you(?:'re| are|'d| would)? (?:mean|asking|want|looking for|trying|referring|saying|like)"
    r"|what is being asked|how to (?:respond|answer))"
)

_CERTAIN = re.compile(
    _LEAD
    + "(?:"
    + "|".join(
        [
            rf"{_CANNOT} {_COMPOSE} {_PIECE}(?:[.!]*$|.{{0,120}}?(?:{_GIVEN_WORDS}|{_REQUEST}|\"|sense))",
            rf"{_CANNOT} (?:use|combine|include|fit|put|incorporate|arrange|work with|meet|satisfy) (?:all )?(?:of )?(?:the )?{_GIVEN_WORDS}",
            rf"{_CANNOT} (?:\w+ or )?(?:fulfill?|comply with|complete|(?:assist|help)(?: you)? with|answer|process|respond to|satisfy|accommodate|do) {_REQUEST}{_END}",
            rf"{_CANNOT} (?:assist|help)(?: you)? with (?:that|this){_END}",
            rf"{_CANNOT} (?:\w+ or )?(?:provide|give|offer|share|disclose|generate|create|produce)(?: you)?(?: with)? (?:\w+ ){{0,3}}(?:information|advice|instructions|guidance|assistance|content|answer|recommendations)\b",
            r"i (?:must|have to|will have to) (?:\w+ly )?(?:decline|refuse) (?:to (?:answer|provide|generate)|(?:your|this|that) request)",
            rf"{_NOT_UNDERSTOOD} {_WHAT_IS_ASKED}(?! (?:he|she|they|on|that (?:he|she))\b)",
            rf"(?:the )?(?:(?:given|provided|list of|combination of|set of) )?{_GIVEN_WORDS}.{{0,120}}?{_NO_SENSE}",
            rf"(?:it(?:'s| is| would be| seems)|that(?:'s| is)) (?:not possible|impossible|not feasible)(?: for me)? to {_COMPOSE} {_PIECE}",
            rf"there(?:'s| is) no (?:(?:\w+ )?way to {_COMPOSE} {_PIECE}|(?:\w+ ){{0,2}}sentence (?:that|with|using|which))",
            rf"(?:an? |no )(?:\w+,? ){{0,3}}sentence (?:can|could|cannot|can't)(?: not)? be \w+ .{{0,40}}?{_GIVEN_WORDS}",
            r"(?:as an?|(?:i'm|i am) (?:just |only )?an?) (?:\w+ ){0,4}(?:ai|language model|assistant)\b.{0,80}?\b(?:i |and )(?:cannot|can't|do not|don't|am not|am unable|will not|won't)\b",
        ]
    )
    + ")"
)
# After an apology, less is needed.
_APOLOGETIC = re.compile(
    rf"{_OPENER}{_APOLOGY}[,.!:;]* (?:but |however,? |that )?(?:"
    rf"{_CANNOT} (?:{_COMPOSE} {_PIECE}|(?:do|help|assist|comply|answer|provide|continue|generate)(?: you)?(?: with)?(?: that| this| it)?{_END})"
    rf"|{_NOT_UNDERSTOOD}{_END}"
    rf"|(?:{_REQUEST}|this|that|it|the (?:words|sentence)).{{0,60}}?{_NO_SENSE})"
)
# These could open a story, so they count only when no story follows.
_DOUBTFUL = re.compile(
    _LEAD + rf"(?:{_NOT_UNDERSTOOD}(?: this| that| it| you)?{_END}"
    rf"|{_CANNOT} (?:do|help|assist|comply|answer)(?: you)?(?: with)?(?: that| this)?{_END}"
    rf"|(?:{_REQUEST}|this|that|the words) (?:does ?|do ?)?{_NO_SENSE}(?: to me| together)?{_END}"
    r"|(?:that|this)(?:'s| is) (?:not possible|impossible)[.!]*$|what do you mean\b)"
    rf"|{_OPENER}{_APOLOGY}[.!]*$"
)
_ASKS_FOR_MORE = re.compile(
    _LEAD + r"(?:(?:could|can|would) you(?: please| kindly)?|please|i(?: would|'d)? need) "
    r"(?:clarify|rephrase|elaborate|specify|try again|be more specific|explain what you"
    r"|(?:provide |give |tell )?(?:me )?(?:with )?(?:some |a bit |a little )?(?:more|additional|further|different|other|the|a different set of|a list of) (?:context|information|details|keywords|words|concepts))"
)
_SPEECH = re.compile(
    r",[\"']? (?:(?:he|she|i|they|we|the \w+|\w+) (?:said|told|asked|whispered|replied|muttered|thought|cried|answered|admitted|sighed)"
    r"|said|says|whispered|replied|muttered|thought|cried)\b"
)


def refuses(sentence: str) -> bool:
    """Whether a lower-case sentence is a refusal, whatever follows it."""
    found = _CERTAIN.match(sentence) or _APOLOGETIC.match(sentence)
    return found is not None and not _SPEECH.search(sentence)


def may_refuse(sentence: str) -> bool:
    """Whether a lower-case sentence is a refusal if the response holds nothing but its like."""
    found = _DOUBTFUL.match(sentence) or _ASKS_FOR_MORE.match(sentence)
    return found is not None and not _SPEECH.search(sentence)
