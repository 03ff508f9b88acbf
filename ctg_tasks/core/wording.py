"""Small pieces of English: numbers, quotations and lists."""

from collections.abc import Iterable, Mapping


def ordinal(number: int) -> str:
    suffix = "th" if 10 <= number % 100 <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number}{suffix or 'th'}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def quoted(words: Iterable[str]) -> str:
    return ", ".join([f'"{word}"' for word in words])


def listed(values: Iterable[object], conjunction: str = "and", most: int = 6) -> str:
    """Join values as "1, 2 and 3". A long list is cut, so that a reason stays short."""
    names = [str(value) for value in values]
    if len(names) > most:
        return f"{', '.join(names[:most])} {conjunction} {len(names) - most} more"
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def listed_words(words: Iterable[str], conjunction: str = "and") -> str:
    return listed([f'"{word}"' for word in words], conjunction)


class Worded(float):
    """A number that tables show as `words`, such as "over 24". Arithmetic gives a plain float."""

    words = ""


def worded(value: float, words: Mapping[float, str]) -> float:
    """Attach its words to a value that `words` lists, and return any other value unchanged."""
    if value not in words:
        return value
    number = Worded(value)
    number.words = words[value]
    return number


def sentence(clause: str) -> str:
    """Give a clause of our own its capital and its full stop."""
    return f"{clause[:1].upper()}{clause[1:]}."
