"""Names say what they hold."""

import ast
from collections import Counter
from pathlib import Path

TREES = {
    path: ast.parse(path.read_bytes())
    for path in (Path(__file__).parents[1] / "ctg_tasks").rglob("*.py")
}


def test_no_two_classes_share_a_name():
    classes = (node for tree in TREES.values() for node in tree.body)
    uses = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))
    assert len(uses) > 50
    assert [name for name, count in uses.items() if count > 1] == []


def test_nothing_is_called_each():
    assert not [
        f"{path}:{node.lineno}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if "each" in (getattr(node, "id", None), getattr(node, "arg", None))
    ]
