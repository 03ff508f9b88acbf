import json
from collections import Counter
from itertools import permutations

import pytest

from ctg_tasks import check
from ctg_tasks.constraints.writing import Draft
from ctg_tasks.core.chance import Chance, rotation
from ctg_tasks.core.settings import Settings
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.shipped.stories import ctg_keywords
from ctg_tasks.tasks.suite import load_suite, preview


def suite(task, **settings):
    return load_suite(Catalog().definitions(task)[0], Settings(**settings))


@pytest.mark.parametrize(
    ("task", "size", "clusters", "tokens"),
    [
        ("ctg_lexical", 1497, 1497, 128),
        ("ctg_insen", 500, 99, 768),
        ("ctg_order", 500, 250, 768),
        ("ctg_len", 210, 210, 768),
        ("ctg_relation", 5800, 2900, 128),
        ("ordered_commongen", 27648, 192, 128),
        ("ordered_commongen_control", 27648, 192, 128),
        ("ordered_commongen_builtin", 14400, 100, 128),
        ("ordered_commongen_long", 720, 120, 128),
        ("ctg_composed", 360, 360, 768),
        ("ctg_ladder", 648, 648, 512),
        ("ctg_ladder_long", 192, 192, 2048),
        ("ctg_conversation", 480, 60, 768),
    ],
)
def test_sizes(upstream, task, size, clusters, tokens):
    loaded = suite(task)
    assert len({item.id for item in loaded.items}) == size
    planned, _ = preview(loaded.definition)
    assert (len(planned.items), len({item.cluster for item in planned.items})) == (size, clusters)
    assert len({item.cluster for item in loaded.items}) == clusters
    assert loaded.generation["max_gen_toks"] == tokens


def test_structural_items_are_balanced_and_k_rotates():
    insen, lengths = (
        [item.constraint for item in suite(t).items] for t in ("ctg_insen", "ctg_len")
    )
    assert len(ctg_keywords()) == 99
    assert [rule.sentence for rule in insen] == list(range(1, 11)) * 50
    assert [rule.sentence for rule in lengths] == list(range(1, 11)) * 21
    assert {rule.words for rule in lengths[:21]} == set(range(10, 31))
    pairs = [item.constraint.keywords for item in suite("ctg_order").items]
    assert pairs[1::2] == [pair[::-1] for pair in pairs[::2]]


def test_permutations_are_adjacent_and_groups_move_through_sets_and_templates(upstream):
    items, control = suite("ordered_commongen").items, suite("ordered_commongen_control").items
    for start in range(0, 24 * 12, 24):
        group = items[start : start + 24]
        assert {item.constraint.words for item in group} == set(
            permutations(group[0].constraint.words)
        )
        assert {item.tags["template"] for item in group} == {start // 24 % 6 + 1}
    assert len({item.cluster for item in items[: 24 * 192]}) == 192
    assert all("in the specified order" in item.prompt for item in items)
    assert [item.prompt for item in control] == [
        item.prompt.replace(" in the specified order", "") for item in items
    ]
    compositions = Counter(item.tags["composition"] for item in items[: 24 * 192 : 24])
    assert compositions == {"NNVV": 109, "NNNV": 74, "NVVV": 6, "NNNN": 2, "VVVV": 1}


def test_quick_is_small_stratified_and_needs_no_download_or_parser(monkeypatch, tmp_path):
    monkeypatch.setenv("CTG_DATA_DIR", str(tmp_path))
    tasks = {
        each.name: load_suite(each, Settings()).items for each in Catalog().definitions("ctg_quick")
    }
    assert sum(map(len, tasks.values())) == 570
    assert not any(item.constraint.needs_parser for items in tasks.values() for item in items)
    assert set(
        Counter(item.tags["composition"] for item in tasks["ctg_quick_ordered"]).values()
    ) == {48}
    assert set(Counter(item.constraint.sentence for item in tasks["ctg_quick_len"]).values()) == {7}


@pytest.mark.parametrize(
    "task", ["ctg_insen", "ctg_order", "ctg_composed", "ordered_commongen_long"]
)
def test_a_seed_gives_a_new_draw(task):
    assert (
        suite(task, seed=1).items_hash == suite(task, seed=1).items_hash != suite(task).items_hash
    )


def test_chance_is_uniform_and_rotation_is_complete():
    chance = Chance(0)
    orders = Counter(tuple(chance.shuffled("abc")) for _ in range(6000))
    assert len(orders) == 6
    assert all(900 < count < 1100 for count in orders.values())
    assert len(set(rotation([4, 6, 3]))) == 72


@pytest.mark.parametrize("seed", range(3))
def test_every_composed_prompt_can_be_satisfied(seed):
    items = suite("ctg_composed", seed=seed).items
    assert Counter(len(item.constraint.parts) for item in items) == {2: 120, 3: 120, 4: 120}
    for item in items:
        item.constraint.write_into(draft := Draft(Chance(item.id)))
        verdict = check(item.constraint, draft.written(one_sentence=False))
        assert verdict.passed, (item.prompt, verdict.reason)


TEMPLATES = [
    "Use {concepts} in the specified order.\n{Go}",
    "Näin: {concepts}, in the specified order",
]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.txt", "\r\n\r\n".join(t.replace("\n", "\\n") for t in TEMPLATES).encode("utf-16")),
        ("t.json", json.dumps(TEMPLATES).encode()),
    ],
)
def test_a_users_templates(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    items = suite("ordered_commongen_control_builtin", templates=tmp_path / name).items
    assert len(items) == 100 * 24 * 2
    assert items[0].prompt == f"Use {', '.join(items[0].constraint.words)}.\n{{Go}}"
    assert items[24].prompt == f"Näin: {', '.join(items[24].constraint.words)}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Use {concept} in the specified order", "line 1: the template lacks {concepts}"),
        ("\nUse {concepts} in order", "line 2: the control task removes"),
        ("", "has 0 templates"),
    ],
)
def test_bad_templates(tmp_path, text, message):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        suite("ordered_commongen_control_builtin", templates=tmp_path / "t.txt")
