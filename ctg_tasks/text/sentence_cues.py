"""The word lists behind the sentence rules."""

import re

from ctg_tasks.text.patterns import word_set

# These stand before a name, so the capital that follows says nothing.
TITLES = word_set(
    """mr mrs ms mx dr drs prof st mt ft capt cpt col gen lt sgt cpl pvt maj adm cmdr rev fr sen
    rep gov pres hon det insp supt messrs mme mlle ste atty sig dott sra srta dra"""
)
ABBREVIATIONS = word_set(
    """etc inc ltd co corp bros jr sr esq dept univ assn ave blvd rd st ln hwy apt approx est
    misc govt intl al jan feb apr jun jul aug sep sept oct nov dec tue tues thu thur thurs fri
    lb lbs oz ft yd sq hr hrs tsp tbsp calif fla ph.d ext tel attn mt pp vol esp reps mins secs"""
)
NEVER_FINAL = word_set("e.g i.e cf vs viz p.s bzw ggf inkl zzgl ej")
# German writes a day of the month with a full stop: "am 14. März".
GERMAN_MONTHS = word_set(
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
)
GERMAN_PREPOSITION = re.compile(r"\b(?:[Aa][mb]|vom|zum|de[mnr]|bis) \d+$")
# A weekday or a time zone after "a.m." goes on with the sentence.
AFTER_A_TIME = re.compile(r"[A-Z][a-z]{2,5}day(?<!Today)|[A-Z]{2,3}T|UTC|Eastern|Central|Pacific")
# Ordinary words too, so they are abbreviations only before a number.
BEFORE_A_NUMBER = word_set("no nos n° fig figs ch sec art eq mar rm ca pg op nr núm")
# Ordinary words too, so they are abbreviations only before a small letter.
ALSO_ABBREVIATIONS = word_set("temp in chap fed lit math mil pop ref rev vet fig ex grad sat wed")

# These open a sentence, whatever their case and whatever came before.
OPENING_WORDS = word_set("i he she it we you they his her its our your my their the this there")
# With a capital, these show that a new sentence starts; a name does not.
SENTENCE_STARTERS = word_set(
    """a an the this that these those there here i he she it we you they his her its our your my
    their what who why when where which how whose but and or so yet then now however meanwhile
    suddenly finally later soon still also after afterward afterwards before as at by for from
    in on of to with without if although though because since while once until despite during
    is are was were do does did don doesn didn have has had can could would should let please
    no not yes oh well maybe perhaps some many most all each every everyone everything everybody
    someone something nobody nothing one both such today tomorrow yesterday just even only
    instead together eventually unfortunately fortunately thus therefore thanks thank never"""
)
# A letter after one of these names a thing, and is nobody's initial.
LETTERED = word_set(
    """letter letters initial capital vitamin vitamins plan grade type class group team category
    level size option choice answer point exhibit appendix annex figure table column row section
    part phase stage step model series version room gate block wing ward deck dock bay cell hall
    building platform terminal sector zone lot unit apartment flat seat track lane route side
    planet generation factor formula hepatitis war act chapter volume minor major sharp marked
    labeled labelled graded"""
)
# Only a list of names can tell "the Yahoo! News" from "the King! Guards".
NAME_WITH_A_MARK = re.compile(
    r"\b(?:Yahoo! (?:News|Mail|Finance|Answers|Sports|Japan|Search|Inc)|Panic! [Aa]t [Tt]he"
    r"|E! (?:News|Online)|OK! Magazine|Yum! Brands|Godspeed You! Black"
    r"|(?:Yahoo|Jeopardy|Oklahoma|Wham|Airplane|Joomla|Kahoot|Yu-Gi-Oh|Mamma Mia|Moulin Rouge"
    r"|Hello, Dolly|Chips Ahoy|Westward Ho)!|Guess Who\?)"
)
