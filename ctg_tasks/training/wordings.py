"""Model-written wordings for training, none of which a task uses."""

from ctg_tasks.constraints import Constraint
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.wording import ordinal

_WORDINGS = {
    "keywords": (
        "Make up a single sentence that uses {words}.",
        "I need one sentence. It has to mention each of these: {words}.",
        "Work these into a sentence, in any order you like: {words}.",
        "{words}\n\nCould you turn those into a sentence?",
        "Give me a line of prose in which {words} all appear.",
        "Required vocabulary: {words}. Reply with just one sentence.",
    ),
    "ordered_keywords": (
        "Make up a single sentence that uses {words}, keeping that sequence.",
        "I need one sentence that mentions these from first to last: {words}.",
        "Without reordering them, work these into a sentence: {words}.",
        "{words}\n\nCould you turn those into a sentence, leaving their sequence as it is?",
        "Give me a line of prose in which {words} appear one after another.",
        "Required vocabulary, in sequence: {words}. Reply with just one sentence.",
    ),
    "word_order": (
        "Tell a short tale that mentions {before} first and {after} only later.",
        "I'd like a story with {before} and {after}. Hold {after} back until {before} is used.",
        "Invent a few lines of fiction in which {before} turns up earlier than {after}.",
        "Could you write a story where the reader meets {before}, and after that {after}?",
        "Short fiction, please. Sequence of first mentions: {before}, then {after}.",
    ),
    "word_in_sentence": (
        "Tell a short tale, and put {word} in sentence number {sentence}.",
        "I'd like a story whose {nth} sentence uses {word}.",
        "Invent a few lines of fiction. Save {word} for sentence {sentence}.",
        "Could you write a story that has {word} somewhere in its {nth} sentence?",
        "Short fiction, please. Counting from the start, sentence {sentence} needs {word} in it.",
    ),
    "sentence_length": (
        "Tell a short tale, and make sentence number {sentence} exactly {words} words long.",
        "I'd like a story whose {nth} sentence runs to {words} words, no more and no fewer.",
        "Invent a few lines of fiction. Spend precisely {words} words on sentence {sentence}.",
        "Could you write a story with a {words}-word sentence in {nth} place?",
        "Short fiction, please. The word count for sentence {sentence} is {words}.",
    ),
}
_QUOTES = ('"{}"', "'{}'", "“{}”")


def reworded(rule: Constraint, chance: Chance) -> str:
    quoted = chance.choice(_QUOTES).format
    fields = {
        name: value if isinstance(value, int) else quoted(value)
        for name, value in rule.to_dict().items()
    }
    if rule.one_sentence:
        fields["words"] = ", ".join(map(quoted, rule.keywords))
    if isinstance(number := fields.get("sentence"), int):
        fields["nth"] = ordinal(number)
    return chance.choice(_WORDINGS[rule.kind]).format(**fields)
