"""The relation benchmark's triplets, from English-EWT or built in, and their items."""

import gzip
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ctg_tasks.constraints.kinds.relation import Relation
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.errors import CTGError
from ctg_tasks.tasks.item import Item, user_turn
from ctg_tasks.tasks.shipped.commongen import BUILTIN

# Those with 100 or more arcs in the test split of English-EWT 2.10, as in the paper's Table 7.
RELATIONS = (
    "acl", "acl:relcl", "advcl", "advmod", "amod", "appos", "aux", "aux:pass", "case", "cc",
    "ccomp", "compound", "conj", "cop", "det", "discourse", "flat", "list", "mark", "nmod",
    "nmod:poss", "nsubj", "nsubj:pass", "nummod", "obj", "obl", "parataxis", "punct", "xcomp",
)  # fmt: skip
TRIPLETS_PER_RELATION = 100
DEFAULT_SEED = 0
# Below this, the checker rejects more than two in five correct sentences.
TRUSTED_CEILING = 0.6


@dataclass(frozen=True, slots=True)
class Triplet:
    """A head, a relation and a tail, with a sentence in which that relation holds."""

    id: str
    constraint: Relation
    sentence: str


def ewt_triplets(conllu: Path, seed: int = DEFAULT_SEED) -> list[Triplet]:
    """Draw 100 triplets for each relation from a treebank's gold arcs. Relations take turns."""
    drawn = draw_triplets(conllu, seed)
    for relation, found in drawn.items():
        if len(found) < TRIPLETS_PER_RELATION:
            raise CTGError(
                f'{conllu} has {len(found)} "{relation}" arcs, and {TRIPLETS_PER_RELATION} are '
                "needed. Use the whole test split of English-EWT 2.10."
            )
    return [triplet for turn in zip(*drawn.values(), strict=True) for triplet in turn]


def draw_triplets(conllu: Path, seed: int = DEFAULT_SEED) -> dict[str, list[Triplet]]:
    """Draw up to 100 triplets for each relation, from any treebank."""
    arcs: dict[str, list[Triplet]] = {relation: [] for relation in RELATIONS}
    for triplet in treebank_triplets(conllu):
        arcs[triplet.constraint.relation].append(triplet)
    return {name: _draw(found, Chance("relation", seed, name)) for name, found in arcs.items()}


def treebank_triplets(conllu: Path) -> Iterator[Triplet]:
    """Every arc of a CoNLL-U file, plain or gzipped, that has one of the benchmark's relations."""
    from conllu import parse_incr

    opener = gzip.open if conllu.suffix == ".gz" else open
    with opener(conllu, "rt", encoding="utf-8") as lines:
        for number, sentence in enumerate(parse_incr(lines), 1):
            # Contractions and elided words have ranges and decimals for ids, and no arcs.
            words = {word["id"]: word for word in sentence if isinstance(word["id"], int)}
            for position, word in words.items():
                if word["deprel"] in RELATIONS:
                    head = words[word["head"]]["form"]
                    constraint = Relation(head=head, relation=word["deprel"], tail=word["form"])
                    yield Triplet(f"ewt-{number}-{position}", constraint, sentence.metadata["text"])


def builtin_triplets() -> list[Triplet]:
    """Ten model-written triplets for each relation. Relations take turns."""
    lines = (BUILTIN / "triplets.jsonl").read_text("utf-8").splitlines()
    triplets = []
    for number, fields in enumerate(map(json.loads, lines)):
        sentence = fields.pop("sentence")
        triplets.append(Triplet(f"builtin-{number:03}", Relation(**fields), sentence))
    return triplets


@cache
def ceilings(parser: str) -> dict[str, float]:
    """For each relation, the share of correct sentences that this parser passes, if measured."""
    measured = json.loads((BUILTIN / "relation_ceilings.json").read_text("utf-8"))
    return dict(measured.get(parser, {}))


def _draw(arcs: list[Triplet], chance: Chance) -> list[Triplet]:
    """Sample the arcs. Repeated pairs, then a word paired with itself, only fill a shortfall."""
    seen: set[tuple[str, str]] = set()
    fresh, repeated, same_word = [], [], []
    for triplet in chance.shuffled(arcs):
        pair = (triplet.constraint.head.lower(), triplet.constraint.tail.lower())
        if pair[0] == pair[1]:
            same_word.append(triplet)
        elif pair in seen:
            repeated.append(triplet)
        else:
            fresh.append(triplet)
        seen.add(pair)
    return [*fresh, *repeated, *same_word][:TRIPLETS_PER_RELATION]


def triplet_items(triplets: Iterable[Triplet]) -> list[Item]:
    """Make two items of each triplet: one names the relation, and one, the control, does not."""
    items = []
    for triplet in triplets:
        rule = triplet.constraint
        for arm, prompt in (("named", rule.prompt()), ("control", rule.control_prompt())):
            tags = {"relation": rule.relation, "arm": arm}
            items.append(Item(f"{triplet.id}-{arm}", user_turn(prompt), rule, triplet.id, tags))
    return items
