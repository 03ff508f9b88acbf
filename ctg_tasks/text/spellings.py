"""Other spellings of the same word: British and American, and CommonGen's faulty lemmas."""

import re

from ctg_tasks.text import lexicon

_PAIRS = """
    gray/grey plow/plough donut/doughnut ax/axe mom/mum mommy/mummy pajamas/pyjamas pajama/pyjama
    jewelry/jewellery mold/mould molt/moult smolder/smoulder mustache/moustache cozy/cosy
    airplane/aeroplane aluminum/aluminium program/programme skeptic/sceptic skeptical/sceptical
    practice/practise license/licence defense/defence offense/offence pretense/pretence
    center/centre theater/theatre meter/metre liter/litre fiber/fibre caliber/calibre
    kilometer/kilometre centimeter/centimetre millimeter/millimetre somber/sombre saber/sabre
    luster/lustre meager/meagre specter/spectre scepter/sceptre maneuver/manoeuvre
    catalog/catalogue dialog/dialogue analog/analogue omelet/omelette yogurt/yoghurt
    whiskey/whisky barbecue/barbeque caddy/caddie chili/chilli disk/disc judgment/judgement
    traveler/traveller jeweler/jeweller counselor/counsellor woolen/woollen enroll/enrol
    fulfill/fulfil skillful/skilful marvelous/marvellous artifact/artefact toward/towards
    pediatric/paediatric anemia/anaemia archeology/archaeology encyclopedia/encyclopaedia
    tire/tyre curb/kerb check/cheque draft/draught story/storey racket/racquet
"""
# The second word has only one of the first word's senses: "storey" is no answer for "story".
_ONE_WAY = frozenset({"story", "check", "draft", "mommy"})

_OUR = re.compile(
    r"(arb|ard|arm|behavi|cand|clam|col|demean|endeav|fav|ferv|flav|harb|hon|hum|lab|neighb|od"
    r"|parl|ranc|rig|rum|savi|sav|splend|tum|val|vap|vig)ou?r"
    r"(?=$|(?:ed|ing|ful|less|ite|hood|able|ly|al|y)$)"
)
_IZE = re.compile(r"(?<=[a-z]{3})([iy])([sz])(e|er|ation)$")

# CommonGen's lemmatiser cut these words short; the prompts keep them as published.
FAULTY_LEMMAS = {
    "bobsle": "bobsled",
    "sle": "sled",
    "swinge": "swing",
    "woode": "wooded",
    "redheade": "redheaded",
    "multicolore": "multicolored",
}


def _pair_table() -> dict[str, str]:
    table = {}
    for american, british in (pair.split("/") for pair in _PAIRS.split()):
        table[british] = american
        if american not in _ONE_WAY:
            table[american] = british
    return table


_OTHER_SPELLING = _pair_table()


def spellings(word: str) -> set[str]:
    """A word and the other ways to write it."""
    found = {word}
    if word in _OTHER_SPELLING:
        found.add(_OTHER_SPELLING[word])
    if _OUR.search(word):
        found |= {_OUR.sub(r"\1or", word), _OUR.sub(r"\1our", word)}
    if match := _IZE.search(word):
        other = f"{word[: match.start()]}{match[1]}{'s' if match[2] == 'z' else 'z'}{match[3]}"
        if match[2] == "z" or lexicon.lemmas(other):
            found.add(other)
    return found
