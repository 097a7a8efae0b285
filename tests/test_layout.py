"""What import-linter's layers leave open: circles inside a layer, and names that mean two things."""

import ast
from collections import Counter
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from helpers import ROOT

POSITION = "hypergammon.rules.position"


@cache
def modules():
    """The package and the syntax tree of every module, by its name."""
    found = {}
    for root in (ROOT / "solver", ROOT / "pipeline"):
        for path in root.rglob("*.py"):
            parts = path.relative_to(root).with_suffix("").parts
            name = ".".join(parts).removesuffix(".__init__")
            found[name] = ".".join(parts[:-1]), ast.parse(path.read_bytes())
    return found


def imported(package, statements):
    """The modules of ours that these statements name, inside functions and `if TYPE_CHECKING` too."""
    names = set()
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            inner = (f"{source}.{alias.name}" for alias in node.names)
            names |= {name if name in modules() else source for name in inner}
    return names & modules().keys()


@cache
def imports():
    return {name: imported(package, tree.body) for name, (package, tree) in modules().items()}


def test_there_is_no_circle_of_imports_but_behind_the_methods_of_a_position():
    package, tree = modules()[POSITION]
    rest = [statement for statement in tree.body if getattr(statement, "name", "") != "Position"]
    TopologicalSorter(imports() | {POSITION: imported(package, rest)}).prepare()


def test_the_late_imports_of_a_position_are_seen_as_a_circle():
    with pytest.raises(CycleError, match=POSITION):
        TopologicalSorter(imports()).prepare()


def test_no_two_classes_have_one_name():
    nodes = (node for _, tree in modules().values() for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert names["Position"] == 1 and [name for name, count in names.items() if count > 1] == []
