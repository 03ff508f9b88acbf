"""CommonGen's concept sets and our own, the templates that ask for them, and their items."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from ctg_tasks.constraints.kinds.keywords import Keywords
from ctg_tasks.constraints.kinds.ordered_keywords import OrderedKeywords
from ctg_tasks.core.chance import Chance, rotation
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import Settings
from ctg_tasks.io import downloads
from ctg_tasks.io.files import read_text
from ctg_tasks.io.yaml_file import read_yaml
from ctg_tasks.tasks.item import Item, item_of, user_turn
from ctg_tasks.text.inflections import share_a_form

BUILTIN = Path(__file__).parent / "builtin"
SLOT = "{concepts}"
MAX_TEMPLATES = 40
FLAN = Path("flan")
_ORDER_PHRASE = re.compile(r",? ?\bin the specified order\b", re.IGNORECASE)
LONG_SIZES = (5, 6, 7, 8)
LONG_SETS_PER_SIZE = 30
LONG_ORDERS = 6


@dataclass(frozen=True)
class _Template:
    """A prompt template. `where` is its location, for messages."""

    where: str
    ordered: str
    control: str | None = None

    def wording(self, control: bool) -> str:
        """Return the text for the ordered task or its control, and check that it is usable."""
        wording = self.ordered
        if control:
            wording = self.control or _ORDER_PHRASE.sub("", self.ordered)
            if wording == self.ordered:
                raise CTGError(
                    f'{self.where}: the control task removes "in the specified order", which this '
                    "template lacks. Add it, or use a YAML list with `ordered` and `control` keys."
                )
        if SLOT not in wording:
            raise CTGError(f"{self.where}: the template lacks {SLOT}, where the words go. Add it.")
        return wording


def load_templates(path: Path | None, control: bool) -> list[str]:
    """Read the prompt templates. For the `control`, or baseline, they do not ask for an order."""
    path = path or BUILTIN / "templates.txt"
    if path == FLAN:
        templates = _from_flan(downloads.fetch(downloads.FLAN_TEMPLATES))
    elif path.suffix.lower() in (".yaml", ".yml", ".json"):
        templates = _from_list(path.expanduser())
    else:
        templates = _from_lines(path.expanduser())
    if not 1 <= len(templates) <= MAX_TEMPLATES:
        raise CTGError(f"{path}: has {len(templates)} templates. Give 1 to {MAX_TEMPLATES}.")
    wordings = [template.wording(control) for template in templates]
    for index, template in enumerate(templates):
        if wordings[index] in wordings[:index]:
            raise CTGError(f"{template.where}: repeats an earlier template. Remove it.")
    return wordings


def _from_flan(path: Path) -> list[_Template]:
    """Read the first six of `PATTERNS["common_gen"]`. The file is parsed, and never run."""
    table = next(
        node.value
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "PATTERNS"
    )
    assert isinstance(table, ast.Dict)
    names = [getattr(key, "value", None) for key in table.keys]
    entries = ast.literal_eval(table.values[names.index("common_gen")])[:6]
    return [_Template(str(path), _asking_for_order(wording), wording) for wording, _ in entries]


def _asking_for_order(wording: str) -> str:
    """Insert "in the specified order" before a template's final mark or final ": {concepts}"."""
    ending = rf"(?::\s*{re.escape(SLOT)}|[.?!])?$"
    return re.sub(ending, r" in the specified order\g<0>", wording, count=1)


def _tidy(wording: str) -> str:
    """Replace a word processor's no-break spaces, which a model would see as other tokens."""
    return wording.replace("\u00a0", " ").strip()


def _from_lines(path: Path) -> list[_Template]:
    return [
        _Template(f"{path}, line {number}", _tidy(line).replace("\\n", "\n"))
        for number, line in enumerate(read_text(path, 1).split("\n"), 1)
        if line.strip() and (SLOT in line or not line.lstrip().startswith("#"))
    ]


def _from_list(path: Path) -> list[_Template]:
    file = read_yaml(path)
    if not isinstance(file.data, list):
        raise file.error((), "must be a list of templates.")
    templates = []
    for index, entry in enumerate(file.data):
        forms = {"ordered": entry} if isinstance(entry, str) else entry
        if not (
            isinstance(forms, dict)
            and set(forms) - {"control"} == {"ordered"}
            and all(isinstance(form, str) for form in forms.values())
        ):
            problem = "a template is text in quotes, or has the keys `ordered` and `control`."
            raise file.error((index,), problem)
        stripped = {name: _tidy(form) for name, form in forms.items()}
        templates.append(_Template(f"{path}, template {index + 1}", **stripped))
    return templates


@dataclass(frozen=True)
class ConceptSet:
    """The concepts of one prompt. `pos` has N (noun) or V (verb) for each of the `words`."""

    words: tuple[str, ...]
    pos: str

    @property
    def name(self) -> str:
        return "+".join(sorted(self.words))

    @property
    def composition(self) -> str:
        return "".join(sorted(self.pos))


def commongen_test() -> list[ConceptSet]:
    """The 1,497 test sets. The files repeat each set once for every hidden reference."""
    word_lines, tag_lines = (
        downloads.fetch(file).read_text(encoding="utf-8").splitlines()
        for file in (downloads.COMMONGEN_WORDS, downloads.COMMONGEN_TAGS)
    )
    sets = []
    for word_line, tag_line in dict.fromkeys(zip(word_lines, tag_lines, strict=True)):
        # The tags come as "dog_N#run_V", in another order, and a word may be listed twice.
        tags: dict[str, list[str]] = {}
        for concept in tag_line.strip().split("#"):
            tags.setdefault(concept[:-2], []).append(concept[-1])
        words = tuple(word_line.split())
        sets.append(ConceptSet(words, "".join(tags[word].pop(0) for word in words)))
    return sets


def commongen_lite() -> list[ConceptSet]:
    """The 192 sets of four concepts."""
    entries = json.loads(downloads.fetch(downloads.COMMONGEN_LITE).read_bytes())
    return [
        ConceptSet(tuple(tagged[:-2] for tagged in concepts), "".join(c[-1] for c in concepts))
        for concepts in (entry["concept_set"] for entry in entries)
        if len(concepts) == 4
    ]


def builtin_sets() -> list[ConceptSet]:
    """The 100 model-written sets. Mixes of nouns and verbs take turns, so any prefix has all."""
    lines = (BUILTIN / "concept_sets.jsonl").read_text(encoding="utf-8").splitlines()
    return [ConceptSet(tuple(row["concepts"]), row["pos"]) for row in map(json.loads, lines)]


def lexical_items(sets: list[ConceptSet]) -> list[Item]:
    items = []
    for concepts in sets:
        rule = Keywords(words=concepts.words)
        item_id = "+".join(concepts.words)
        tags = {"composition": concepts.composition}
        items.append(Item(item_id, user_turn(rule.prompt()), rule, concepts.name, tags))
    return items


def ordered_items(sets: list[ConceptSet], settings: Settings, control: bool) -> list[Item]:
    """Ask for every permutation of every set in every template, the permutations side by side."""
    templates = load_templates(settings.templates, control)
    # All templates share a set's rules, which are slow to validate.
    rules = [_rules_in_orders(concepts, permutations(range(4))) for concepts in sets]
    items = []
    for set_index, template_index in rotation([len(sets), len(templates)]):
        items += _template_items(sets[set_index], rules[set_index], templates, template_index)
    return items


def long_items(settings: Settings) -> list[Item]:
    """Ask for sets of five to eight concepts, each from two built-in sets, in sampled orders."""
    templates = load_templates(settings.templates, control=False)
    chance = Chance("long", settings.seed)
    sets = builtin_sets()
    items: list[Item] = []
    names: set[str] = set()
    while len(names) < len(LONG_SIZES) * LONG_SETS_PER_SIZE:
        turn, size_index = divmod(len(names), len(LONG_SIZES))
        size = LONG_SIZES[size_index]
        first, second = chance.sample(sets, 2)
        concepts = ConceptSet((first.words + second.words)[:size], (first.pos + second.pos)[:size])
        if concepts.name in names or share_a_form(concepts.words):
            continue
        names.add(concepts.name)
        orders: list[list[int]] = []
        while len(orders) < LONG_ORDERS:
            if (order := chance.shuffled(range(size))) not in orders:
                orders.append(order)
        rules = _rules_in_orders(concepts, orders)
        items += _template_items(concepts, rules, templates, turn % len(templates), concepts=size)
    return items


def checkpoint_ordered_items(settings: Settings) -> list[Item]:
    """Ask for every built-in set in one random order. The templates take turns."""
    templates = load_templates(settings.templates, control=False)
    chance, items = Chance("checkpoint ordered", settings.seed), []
    for number, concepts in enumerate(builtin_sets()):
        words = tuple(chance.shuffled(concepts.words))
        index = number % len(templates)
        prompt = templates[index].replace(SLOT, ", ".join(words))
        tags: dict[str, str | int] = {"template": index + 1, "composition": concepts.composition}
        items.append(item_of(OrderedKeywords(words=words), prompt, concepts.name, tags))
    return items


_RulesAndPatterns = list[tuple[OrderedKeywords, str]]


def _rules_in_orders(concepts: ConceptSet, orders: Iterable[Sequence[int]]) -> _RulesAndPatterns:
    """Make a rule for each order, with its pattern of parts of speech, such as "NVNV"."""
    words, pos = concepts.words, concepts.pos
    return [
        (OrderedKeywords(words=tuple(words[at] for at in order)), "".join(pos[at] for at in order))
        for order in orders
    ]


def _template_items(
    concept_set: ConceptSet, rules: _RulesAndPatterns, templates: list[str], index: int, **tags: int
) -> list[Item]:
    shared: dict[str, str | int] = {"template": index + 1, "composition": concept_set.composition}
    shared.update(tags)
    cluster, items = concept_set.name, []
    for rule, pattern in rules:
        item_id = f"{'+'.join(rule.words)}/t{index + 1}"
        prompt = templates[index].replace(SLOT, ", ".join(rule.words))
        items.append(
            Item(item_id, user_turn(prompt), rule, cluster, {**shared, "pattern": pattern})
        )
    return items
