"""What follows the answer: notes, offers and further answers."""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.talk import ENOUGH, talk_in, voice
from ctg_tasks.extraction.titles import is_the_end
from ctg_tasks.text.endings import SPEAKER, is_finished
from ctg_tasks.text.matching import index_of
from ctg_tasks.text.words import has_word

_ASIDE = re.compile(r"(?:^|(?<=[.!?\"]) ?)[(\[]([^()\[\]]{3,400})(?:[)\]]|$)")
_LABEL = re.compile(r"[(\[*|]? ?((?:[\w'.]+ ){0,2}[\w'.]+)(?: ?[:|]|$)")
_NOTE = re.compile(
    r"(?:(?:please|author's|final|side|quick) )?(?:notes?|n\.?b\.?|explanation|analysis|breakdown"
    r"|reasoning|verification|check|disclaimer|footnotes?|or|alternatively)",
    re.I,
)
# The terms in which a text is discussed. A chapter may have one of the second kind as its title.
_CRITICISM = re.compile(
    r"\b(?:theme|thematic|symbol\w*|motif|metaphor|imagery|analysis|commentary|interpretation"
    r"|breakdown|explanation|rationale|literary|genre|pacing|protagonist|narrator|reader|irony"
    r"|foreshadow\w*|takeaway|discussion|continuation|word (?:choice|usage)|key element|represents"
    r"|stands for|explores|conveys|evokes|illustrates|(?:writing|writer's|craft|style) note"
    r"|(?:this|the) (?:short )?(?:story|piece|tale|narrative|poem)(?! of| \w+s$))s?\b"
)
_CRAFT = re.compile(
    r"\b(?:tone|mood|style|structure|plot|character|setting|conflict|resolution|twist|opening"
    r"|ending|summary|element|note|meaning|technique|reflection|sentence)s?\b"
)
_ON_THE_TEXT = re.compile(
    r"\bthis (?:story|piece|tale|poem|ending)|\b(?:behind|about|on) (?:the )?(?:story|ending|style)"
    r"|^(?:why|how|what makes) (?:this|it|the \w+) (?:works?|meets|fits|satisfies)$|meets the"
)
_REVIEWS = re.compile(
    r"(?:in )?(?:this|the) (?:\w+ )?(?:story|piece|tale|narrative|poem)(?:,| (?:\w+ly )?\w+s\b)"
)
# A story may go on as a summary of its plot.
_RETELLS = re.compile(r"\b(?:begin|start|open|continue|jump|move|shift|goe|resume|follow|unfold)s$")
_ASKS_FOR_ANALYSIS = re.compile(
    r"(?<![\"“'‘])\b(?:analy[sz]|critique|commentary|discuss|explain|summar)", re.I
)
_IN_THE_STORY = re.compile(r"\b(?:his|her|their|said|read|moral)\b")
_IN_THE_PAST = re.compile(r'^"|\b(?:was|were|had|said)\b')
_LENGTH = re.compile(
    r"(?:(?:this sentence|it|that) (?:has|is) )?(?:exactly )?"
    r"\d+ (?:characters|words)\b[\w ,]{0,25}\.?",
    re.I,
)
# Further up, a line is part of the text whatever it says. The bounds keep the work linear.
_CLOSING_LINES = 200
_PIECES_COMPARED = 20
_LONGEST_REMARK = 300


def without_asides(lines: list[Line], request: Request) -> list[Line]:
    """The lines less remarks in brackets that stand between sentences."""

    def is_remark(aside: re.Match[str]) -> bool:
        talk = talk_in(aside[1], request)
        return _is_labelled(aside[1], request) or (talk.names_the_task and talk.evidence > 1)

    asides = [[*filter(is_remark, _ASIDE.finditer(line.text))] for line in lines]
    kept = (line.without(map(re.Match.span, own)) for line, own in zip(lines, asides, strict=True))
    return [line for line in kept if has_word(line.text)] if any(asides) else lines


def without_notes(lines: list[Line], request: Request) -> list[Line]:
    """The lines up to the talk that ends a response."""
    end, is_last = len(lines), True
    for index in range(len(lines) - 1, max(0, len(lines) - _CLOSING_LINES), -1):
        line, above = lines[index], lines[:index]
        if _heads_a_note(lines[index:end], above, request) or (
            is_last and _is_note(line, above, request)
        ):
            end, is_last = index, True
        else:  # a note takes its list and its wrapped lines with it
            is_last = is_last and (
                line.is_item or line.text[0] == "|" or continues(above[-1], line)
            )
    *above, line = lines[:end]
    for start, stop in reversed(line.sentences()[1:][-_PIECES_COMPARED:]):
        sentence, before = line.text[start:stop], line.part(0, start)
        if before.text.count('"') % 2 or SPEAKER.match(line.text):
            break
        is_last = stop == len(line.text) or request.one_sentence
        is_a_count = request.one_sentence and _LENGTH.fullmatch(sentence)
        if _is_labelled(sentence, request) or (
            is_last and (is_a_count or _is_remark(sentence, 0, [*above, before], request))
        ):
            line = before
    return lines if line is lines[-1] else [*above, line]


def _heads_a_note(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether a line ends the answer whatever follows: a note's heading, or another exercise."""
    line, below = lines[0], lines[min(1, len(lines) - 1)]
    if is_the_end(line.text):  # another chapter or an epilogue may follow
        talk = talk_in(below.opening, request)
        return below is line or (bool(talk.cues) and not talk.narrates and len(lines) <= ENOUGH)
    if _opens_an_analysis(lines[:_PIECES_COMPARED], above, request):
        return True
    is_heading = line.text.endswith(":") or line.is_heading or line.is_emphasised
    if is_heading and _is_labelled(f"{line.text}:", request):  # a chapter may be called "Analysis"
        explains = below.is_item or below is line or talk_in(below.text, request).names_the_task
        return explains or line.text.startswith(("Or", "Alt"))
    talk = talk_in(line.opening, request)
    offers_more = line.text.endswith(":") and (
        talk.addresses or talk.is_small or "task" in talk.cues
    )
    # Under one short line it is more likely a late lead-in, and what follows is the answer.
    is_late = len(above) == 1 and 3 * len(above[0].text) < sum(len(line.text) for line in lines[1:])
    ends_it = ((offers_more and not is_late) or "instructs" in talk.cues) and talk.names_the_task
    return ends_it and talk.evidence >= ENOUGH


def _opens_an_analysis(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether the last lines discuss the text above them: its themes, or why it works."""
    line = lines[0]
    text = line.text[:_LONGEST_REMARK].lower()
    heading, colon, rest = text.partition(":")
    is_heading = (colon or line.is_heading or line.is_emphasised) and len(heading) < 50
    review = _REVIEWS.match(text) if line.opens_paragraph and not is_heading else None
    if not (review or (is_heading and not line.is_item)) or _IN_THE_STORY.search(heading):
        return False
    # An essay on a book speaks so all along, and a cast list stands above its play.
    if len(_CRITICISM.findall(above[0].text[:2000].lower())) > 1 or above[-1].text.endswith(":"):
        return False
    is_inside = not line.opens_paragraph and _is_a_term(above[-1].text)
    if is_inside or not any(is_finished(earlier.text) for earlier in above[-3:]):
        return False
    if _ASKS_FOR_ANALYSIS.search(request.prompt):
        return False
    first = text[review.end() :] if review else rest
    body = [first] * bool(first) + [below.text[:_LONGEST_REMARK].lower() for below in lines[1:]]
    if review:
        judges = all(_CRITICISM.search(part) and not _IN_THE_PAST.search(part) for part in body)
        return judges and not _RETELLS.search(review[0])
    weight = 3 if _ON_THE_TEXT.search(heading) else _weight(heading)
    is_a_list = len(lines) > 1 and all(
        below.is_item or (weight and _is_a_term(below.text)) for below in lines[1:]
    )
    is_vague = is_a_list and not rest and talk_in(heading, request).unusual <= 1
    if not (weight or is_vague) or (rest and not _is_a_term(text) and weight < 2):
        return False
    terms = max(map(_weight, body), default=0)
    is_told = not is_a_list and 2 * sum(bool(_IN_THE_PAST.search(part)) for part in body) >= len(
        body
    )
    is_set_out = is_a_list or bool(colon)
    evidence = weight + is_set_out + line.follows_rule + (terms if is_a_list or terms > 1 else 0)
    return evidence - 2 * is_told >= ENOUGH and (is_a_list or len(body) <= ENOUGH + terms)


def _is_a_term(text: str) -> bool:
    """Whether a line has a label such as "Setting:", and not a speaker's, as "Character B:"."""
    label, colon, _ = text[:50].lower().partition(": ")
    return bool(colon and _weight(label.rpartition(" ")[2]))


def _weight(text: str) -> int:
    return 2 if _CRITICISM.search(text) else int(bool(_CRAFT.search(text)))


def _is_note(line: Line, above: list[Line], request: Request) -> bool:
    previous, text = above[-1], line.text
    if _is_labelled(text, request):
        return True
    in_a_script = SPEAKER.match(text) and SPEAKER.match(previous.text)
    is_the_text = len(above) == 1 and not is_finished(previous.text)  # all above is its title
    if (
        in_a_script
        or is_the_text
        or continues(previous, line)
        or (line.is_item and previous.is_item)
    ):
        return False
    # Cues come by chance in a long paragraph, and a rule may only part two paragraphs.
    place = (len(text) <= _LONGEST_REMARK) * (1 + (line.follows_rule and not previous.follows_rule))
    pieces = [line.opening, text] if len(text) < _LONGEST_REMARK / 2 else [line.opening]
    return any(_is_remark(piece, place, above, request) for piece in pieces)


def _is_remark(text: str, place: int, above: list[Line], request: Request) -> bool:
    """Small talk is not enough here: a story may end with "You did it!", or speak of itself."""
    talk = talk_in(text, request)
    shift = voice(talk, above, request) if talk.evidence + place + 1 >= ENOUGH else 0
    is_about_the_answer = talk.names_the_task and bool(
        talk.cues & {"task", "complies"} or talk.addresses
    )
    is_for_the_user = "offers" in talk.cues or (shift > 0 and (place > 1 or bool(talk.cues)))
    is_told = talk.narrates and not place and "task" not in talk.cues
    return (
        (is_about_the_answer or is_for_the_user)
        and not is_told
        and talk.evidence + place + shift >= ENOUGH
    )


def _is_labelled(text: str, request: Request) -> bool:
    """Whether a text opens with a label such as "Note:" or "Constraint check:"."""
    label = _LABEL.match(text)
    if label is None or label.end(1) == len(text):
        return False
    talk = talk_in(label[1], request)
    return bool(
        _NOTE.fullmatch(label[1]) or "task" in talk.cues or ("hint" in talk.cues and talk.is_small)
    )


def first_answer(lines: list[Line], request: Request) -> list[Line]:
    """Where one sentence is asked for: the first paragraph or item, up to any second try."""
    for index, line in enumerate(lines[1:] if request.one_sentence else [], 1):
        may_be_new = index < _PIECES_COMPARED and is_finished(lines[index - 1].text)
        if (
            line.opens_paragraph
            or line.is_item
            or (may_be_new and _retries(lines[0], line, request))
        ):
            return lines[:index]
    return lines


def _retries(first: Line, line: Line, request: Request) -> bool:
    """Whether a line says "Or", has a label, or shares half the keywords with the first."""
    one, other = index_of(first.text), index_of(line.text)
    shared = sum(1 for keyword in request.keywords if one.find(keyword) and other.find(keyword))
    is_marked = re.match(r"O[Rr]\b|Alternatively", line.text) or SPEAKER.match(line.text)
    return bool(is_marked) or 0 < 2 * shared >= len(request.keywords)


_ENOUGH = 2
_CHARACTERS_READ = 2000
# Each has an everyday sense too, so it takes two, or one beside a mention.
_TERM = re.compile(
    r"\b(sentence|keyword|word|phrase|clause|modifier|dependen(?:cy|t)|relation(?:ship)?|subject"
    r"|conjunction|noun|verb|adjective|adverb|preposition|grammatical|punctuation)(?:s|al|ly)?\b"
)
_EVERYDAY_NAMES = frozenset({"list", "compound", "marker", "object", "auxiliary", "punctuation"})
_DISCUSSES = re.compile(rf'(?:sentence|phrase) "[^"]+" [a-z]|"{_TERM.pattern}\.?"')


def without_commentary(lines: list[Line], request: Request) -> list[Line]:
    """Such a sentence holds the keywords, and often their relation, but is no answer."""
    if not request.relation:
        return lines
    kept = [
        line.without(s for s in line.sentences() if _is_commentary(line.text[slice(*s)], request))
        for line in lines
    ]
    return lines if kept == lines else [line for line in kept if has_word(line.text)]


def _is_commentary(sentence: str, request: Request) -> bool:
    text, name = sentence[:_CHARACTERS_READ].lower(), request.relation
    words = [word.lower() for word in request.keywords]
    quoted = "|".join(rf'"{re.escape(word)}[.,]?"' for word in words)
    rest, mentioned = re.subn(quoted or "(?!)", "", text)
    if mentioned and not has_word(rest.replace(" and ", "")):
        return True
    mentions = mentioned > 0 or _DISCUSSES.search(text) is not None
    asked = " ".join(words)
    terms = set(_TERM.findall(text)) - set(_TERM.findall(asked))
    is_named = name not in asked and re.search(rf"\b{name}s?\b", text) is not None
    evidence = len(terms - {name}) + is_named * (1 if name in _EVERYDAY_NAMES else _ENOUGH)
    return evidence + (evidence > 0 and mentions) >= _ENOUGH
