"""The benchmark's items, and the targets that the checker must meet on them."""

from collections import Counter

import pytest

from benchmarks.relation_ceiling import mean, measure
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.tasks.item import docs_of
from ctg_tasks.tasks.shipped.relations import (
    RELATIONS,
    builtin_triplets,
    ceilings,
    draw_triplets,
    ewt_triplets,
    triplet_items,
)


@pytest.fixture(scope="module")
def treebank(upstream):
    return upstream / "en_ewt-ud-test.conllu"


@pytest.fixture(scope="module")
def triplets(treebank):
    return ewt_triplets(treebank)


def assert_paired_and_rotating(items, turns):
    assert [(item.tags["relation"], item.tags["arm"]) for item in items] == [
        (relation, arm) for relation in RELATIONS for arm in ("named", "control")
    ] * turns
    assert (
        len({item.id for item in items}) == 2 * len({item.cluster for item in items}) == len(items)
    )
    for named, control in zip(items[::2], items[1::2], strict=True):
        assert (named.cluster, named.constraint) == (control.cluster, control.constraint)
        assert named.prompt.startswith(control.prompt + " The dependency relation")


def test_the_ewt_items_are_pinned(treebank):
    items = triplet_items(ewt_triplets(treebank, 0))
    assert_paired_and_rotating(items, 100)
    assert short_hash(docs_of(items)) == "900e8c949078"


def test_the_builtin_items_are_pinned():
    items = triplet_items(builtin_triplets())
    assert_paired_and_rotating(items, 10)
    assert len({item.prompt for item in items[::2]}) == 290
    assert short_hash(docs_of(items)) == "f07be0c2bd5b"


def test_another_seed_is_another_draw(treebank, triplets):
    shared = {triplet.id for triplet in triplets} & {t.id for t in ewt_triplets(treebank, 1)}
    assert len(shared) < len(triplets) / 2


def test_pairs_repeat_only_where_the_treebank_has_too_few(triplets):
    pairs = {(c.relation, c.head.lower(), c.tail.lower()) for c in (t.constraint for t in triplets)}
    assert all(head != tail for _, head, tail in pairs)
    counts = Counter(relation for relation, _, _ in pairs)
    assert {name: n for name, n in counts.items() if n < 100} == {"nsubj:pass": 97, "aux:pass": 99}


def test_a_small_treebank_gives_its_arcs_but_no_benchmark(tmp_path):
    rows = [
        "1-2 I'm _ _ _ _ _ _",
        "1 I _ _ _ _ 3 nsubj",
        "2 'm _ _ _ _ 3 cop",
        "3 ill _ _ _ _ 0 root",
    ]
    path = tmp_path / "small.conllu"
    path.write_text(
        "# text = I'm ill\n" + "".join(f"{row} _ _\n".replace(" ", "\t") for row in rows)
    )
    [copula] = draw_triplets(path)["cop"]
    assert (copula.constraint.head, copula.constraint.tail, copula.sentence) == (
        "ill",
        "'m",
        "I'm ill",
    )
    with pytest.raises(CTGError, match='0 "acl" arcs'):
        ewt_triplets(path, 0)


def test_the_ceiling_meets_its_targets_and_is_as_published(parser, triplets):
    measured = measure(triplets, parser)
    assert mean(measured.values()).lc >= 0.77
    assert mean(measured.values()).other <= 0.06
    # One triplet's leeway, for a near tie that another processor rounds the other way.
    assert {name: found.lc for name, found in measured.items()} == pytest.approx(
        ceilings(parser), abs=0.011
    )


def test_builtin_sentences_satisfy_their_triplets(parser):
    assert mean(measure(builtin_triplets(), parser).values()).lc >= 0.9


def test_ceilings_are_published_for_both_parsers_only():
    assert set(ceilings("en_core_web_sm")) == set(ceilings("en_core_web_trf")) == set(RELATIONS)
    assert ceilings("en_core_web_lg") == {}
