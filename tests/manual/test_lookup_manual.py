import doctest

import pytest

import hypergammon
from helpers import ROOT


@pytest.mark.slow
@pytest.mark.parametrize("page", ["positions.md", "facts.md", "../README.md"])
def test_the_python_examples_in_the_manual(page, store3):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(
        text.replace('"tables/hyper3.zarr"', "STORE"), {"STORE": store3}, page, page, 0
    )
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted and not result.failed


def test_the_manual_lists_every_public_name():
    listed = (ROOT / "docs" / "positions.md").read_text(encoding="utf-8").split("### Public names")[1]
    assert [name for name in hypergammon.__all__ if f"`{name}" not in listed] == []
