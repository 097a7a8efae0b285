"""A browser, and servers for it to visit. Every test fails if the page logs an error."""

from importlib.util import find_spec

import pytest

from cluster_rig import Rig, tool
from service import start_server

if not find_spec("playwright"):  # It is in the group `ci`.
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test of this process can start an event loop."""
    from visitor import running_browser

    with running_browser(tool("chromium")) as browser:
        yield browser


@pytest.fixture(scope="session")
def site(matches2, tmp_path_factory):
    """The address of a server with 2 checkers, the cube, and matches to 3 points."""
    with Rig(tmp_path_factory.mktemp("site")) as rig:
        yield start_server(rig, "--store", matches2)[1]


@pytest.fixture
def visit(browser):
    """Gives a `Visitor` with a browser profile of its own, or with that of the one `beside` it."""
    from visitor import DEVICES, Visitor

    visitors = []

    def visit(url, device="desktop", beside=None, **options):
        options = {"reduced_motion": "reduce", **DEVICES[device], **options}
        context = beside.page.context if beside else browser.new_context(**options)
        visitors.append(Visitor(context, url, touch=device != "desktop"))
        return visitors[-1]

    yield visit
    problems = [problem for visitor in visitors for problem in visitor.problems]
    for visitor in visitors:
        visitor.page.context.close()
    assert not problems
