"""Keywords that are only mentioned, as in a list, and not used in a sentence."""

import re
from functools import lru_cache

from ctg_tasks.extraction.lines import Request
from ctg_tasks.text.characters import fold
from ctg_tasks.text.matching import Span, index_of
from ctg_tasks.text.patterns import any_of

ATOM = re.compile(r"[^\W_]+")
_MIN_KEYWORDS_IN_A_LIST = 3
_LOOK_BEHIND = 8  # characters: enough for " cannot ", the longest word below
_LINKS = "(?:and|then|or|next|finally|lastly|last|before|followed by|noun|verb|n|v|yes)"
# After these a list is part of a sentence: "I can't run, jump and swim."
_BEFORE_A_LIST_IN_USE = re.compile(
    r"(?:n't|\b(?:an?|the|my|his|her|their|our|some|to|not|cannot|can|will|you|we|they|i)) $"
)
_GLOSS = re.compile(r"""[^\w\n]{0,4}(?:\d ?\| )?(\w[\w -]{0,40}?)["']? ?(?:[-:(|–—=→✓✔✅]|$)""")


def atoms(text: str) -> list[str]:
    """The runs of letters and digits, in lower case: "It's 5!" gives it, s and 5."""
    return ATOM.findall(fold(text))


@lru_cache(maxsize=4096)
def _atoms_of(keywords: tuple[str, ...]) -> frozenset[str]:
    return frozenset(atoms(" ".join(keywords)))


@lru_cache(maxsize=4096)
def _list_pattern(words: frozenset[str]) -> re.Pattern[str]:
    """Matches three or more of some words, with only punctuation and links between them."""
    word = any_of(*map(re.escape, sorted(words))) + r"(?![^\W_])"
    return re.compile(
        rf"(?<![^\W_]){word}(?:[\W\d_]+(?:{_LINKS}[\W\d_]+){{0,2}}{word}){{2,}}", re.I
    )


def keyword_lists(text: str, keywords: tuple[str, ...]) -> list[Span]:
    """Where a text only lists the keywords, uninflected, as in "dog, ball and throw"."""
    if len(set(keywords)) < _MIN_KEYWORDS_IN_A_LIST:
        return []
    wanted = _atoms_of(keywords)
    rows = _list_pattern(wanted).finditer(text)
    return [row.span() for row in rows if _is_a_mere_list(row, text, wanted)]


def _is_a_mere_list(row: re.Match[str], text: str, wanted: frozenset[str]) -> bool:
    """Whether a row of keywords has all of them, or all but one, and is no part of a sentence."""
    start, end = row.span()
    missing = wanted.difference(atoms(row[0]))
    max_missing = 1 if len(wanted) > _MIN_KEYWORDS_IN_A_LIST else 0
    before = text[max(0, start - _LOOK_BEHIND) : start]
    if len(missing) > max_missing or _BEFORE_A_LIST_IN_USE.search(before.lower()):
        return False
    is_unpunctuated = row[0].replace(" ", "").isalpha()  # it may be grammar: "a rock band play"
    end_of_previous_word, start_of_next_word = before[-3:], text[end + 1 : end + 2]
    is_mid_sentence = (end_of_previous_word + start_of_next_word).islower()
    if is_unpunctuated and (missing or is_mid_sentence):
        return False
    # If the missing keyword is elsewhere in the text, or inflected, the row is part of an answer.
    return not any(index_of(text).find(word) for word in missing)


@lru_cache(maxsize=512)
def _mask(text: str, keywords: tuple[str, ...], hide_uses: bool) -> tuple[str, int]:
    """The result of `masked`, and the number of keywords in use. One search finds both."""
    for start, end in reversed(keyword_lists(text, keywords)):
        text = f"{text[:start]}\0{text[end:]}"  # \0 holds the place of a list
    index = index_of(text)
    padded = f" {text}  "  # so `padded[start]` is the character before `text[start]`
    used = {}
    for keyword in keywords:
        for start, end in index.find(keyword):
            before, after = padded[start], padded[end + 1 : end + 3].lstrip(",.")[:1]
            is_quoted = before in "\"'" and after in "\"'"
            if not is_quoted:
                used[start, end] = keyword
    if hide_uses:
        for start, end in used:
            text = text[:start] + "x" * (end - start) + text[end:]
    return re.sub("[\"']?\0[,.]?[\"']|\0", "keywords", text).lower(), len(set(used.values()))


def masked(text: str, request: Request) -> str:
    """A text in lower case, ready to be searched for cues of talk (words to the user).

    A list of the keywords becomes the word "keywords". Where one sentence is asked for, a keyword
    in use becomes "xxx", so that a keyword such as "write" is not taken for a cue.
    """
    if not request.keywords:
        return text.lower()
    return _mask(text, request.keywords, request.one_sentence)[0]


def share_used(text: str, request: Request) -> float:
    """The share of the keywords that a text uses outside lists and quotes."""
    keywords = request.keywords
    return _mask(text, keywords, request.one_sentence)[1] / len(set(keywords)) if keywords else 0.0


def is_gloss(text: str, request: Request) -> bool:
    """Whether a line is one keyword, perhaps with a remark: "Goat: an animal."."""
    gloss = _GLOSS.match(text)
    return gloss is not None and gloss[1].lower() in map(str.lower, request.keywords)


def is_echo(text: str, request: Request) -> bool:
    """Whether a text only gives the keywords back, uninflected: "dog, ball and throw"."""
    if request.relation or not request.keywords:  # "Dogs bark" is a whole answer to a relation
        return False
    wanted = _atoms_of(request.keywords)
    words = atoms(text)
    # A comma after each word but for an article, an "and" and the last.
    is_a_comma_list = text.count(",") >= max(2, len(words) - 3)
    if words and words[0] in ("the", "a", "an") and is_a_comma_list:  # "The dog, ball, throw"
        del words[0]
    others = [word for word in words if word not in wanted]
    if not words or len(others) > len(words) // 3:  # so many other words make a sentence
        return False
    repeats_the_keywords = len(words) > 2 * len(wanted) and len(others) < len(words) / 5
    if not others or repeats_the_keywords:  # a stray word does not turn a loop into a sentence
        return True
    if set(others) != {"and"}:
        return False
    # A list ends in "and" and one keyword. "Dogs run and catch balls" does not.
    after_the_last_and = words[len(words) - words[::-1].index("and") :]
    return any(after_the_last_and == atoms(keyword) for keyword in request.keywords)
