"""Config files and flags are checked strictly, and plans refuse what cannot fit."""

import shutil
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import ROOT, run
from hypergammon.errors import InputError
from hypergammon.model import index
from hypergammon.model.iteration import Method
from hypergammon.model.tables import TABLES
from hypergammon_pipeline.config import load_config
from hypergammon_pipeline.planning.layout import Resources, choose_layout
from hypergammon_pipeline.sizes import parse_size


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.toml")), ids=lambda path: path.name)
def test_the_shipped_configs_are_valid(path):
    assert load_config(path, {}).money_tables


def test_the_default_config_is_the_defaults():
    written, default = load_config(ROOT / "configs/default.toml", {}), load_config(None, {})
    for name in (
        "checkers",
        "money_tables",
        "store_location",
        "parquet_location",
        "max_sweeps",
        "extrapolation",
    ):
        assert getattr(written, name) == getattr(default, name)
    assert written.tolerance == TABLES["cubeless"].tolerance


def test_flags_override_a_file_as_windows_saves_it(tmp_path):
    text = '\ufeff#\r\n\r\nCheckers = 2\r\nmax-sweeps = 7\r\ntables = "Cube, win_only"\r\nscheduler="x"\r\n'
    (tmp_path / "my.toml").write_bytes(text.encode())
    config = load_config("my.toml", {"checkers": 1, "workers": 2, "bands": None})
    assert (config.checkers, config.max_sweeps, config.workers, config.scheduler) == (1, 7, 2, None)
    assert [table.name for table in config.money_tables] == ["cube", "win-only"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tolerence = 1e-9", "Did you mean tolerance?"),
        ("[solver]\ncheckers = 2", "no setting 'solver'"),
        ('checkers = "3"', "checkers must be a whole number"),
        ("checkers = true", "checkers must be a whole number"),
        ("checkers = 6", "from 1 to 5"),
        ("tolerance = nan", "tolerance must be"),
        ("tolerance = 0", "tolerance must be"),
        ("bands = 0", "bands must be from 1"),
        ('tables = ["cubefull"]', "no table 'cubefull'"),
        ("tables = []", "tables is empty"),
        ('memory = "lots"', "not a size"),
        ("memory = 8", "a size in quotes"),
        ('store = "gs://bucket"', "gs:// is not supported"),
        ('workers = 2\nscheduler = "tcp://127.0.0.1:1"', "cannot go with a scheduler"),
        ("crawford = true", "needs a score"),
        ("checkers = 2\nCheckers = 3", "set twice"),
        ("checkers 3", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="nested"),
        pytest.param("#" * 70_000, "larger than the limit", id="large"),
    ],
)
def test_a_bad_config_gets_one_message_and_makes_nothing(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    assert message in run("solve", "bad.toml", "--no-parquet").error
    assert [path.name for path in tmp_path.iterdir()] == ["bad.toml"]


def test_a_missing_config_is_named():
    assert "cannot read nowhere.toml" in run("solve", "nowhere.toml").error


@pytest.mark.parametrize(("text", "size"), [("600MB", 6e8), (" 1.5 gb", 1.5e9), ("8GiB", 2**33), ("2G", 2e9)])
def test_sizes(text, size):
    assert parse_size(text) == size


@given(
    st.integers(1, 3),
    st.sampled_from(list(TABLES.values())),
    st.integers(1, 8),
    st.sampled_from([1, 2, 3, 5, 8, 40]),
    st.sampled_from([None, None, 1, 7]),
)
def test_a_layout_covers_the_table_within_the_memory_or_says_what_would(
    checkers, table, threads, halves, bands
):
    method, memory = Method(checkers, table, True), halves * 500_000_000
    try:
        layout = choose_layout(method, Resources(1, threads, memory, True), bands)
    except InputError as error:
        memory = parse_size(str(error).split("at least ")[1].split(" of")[0])
        layout = choose_layout(method, Resources(1, threads, memory, True), bands)
    assert layout.peak_memory <= memory and 1 <= layout.threads <= threads
    assert [band for wave in layout.waves for band in wave] == list(range(layout.bands))
    assert [layout.column_edges[wave.start] for wave in layout.waves] == method.wave_edges[:-1]
    for edges in (layout.row_edges, layout.column_edges):
        assert (edges[0], edges[-1]) == (0, index.side_count(checkers)) and all(
            a < b for a, b in pairwise(edges)
        )


def test_too_little_memory_is_refused_with_what_would_do(tmp_path):
    message = run("solve", "--memory", "200MB", "--no-parquet").error
    assert "needs at least" in message and "200 MB" in message and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_five_checkers_are_refused_on_a_laptop_with_the_figures(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=400 * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    message = run("solve", "--checkers", 5, "--no-parquet").error
    assert "of disk" in message and "400.0 GB free" in message and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_five_checkers_on_a_cluster_are_a_few_hundred_tasks_a_sweep():
    layout = choose_layout(Method(5, TABLES["cubeless"], True), Resources(16, 8, 96 * 10**9, False), None)
    assert layout.bands <= 512 and layout.peak_memory <= 96e9


@pytest.mark.parametrize(("flags", "in_memory"), [((), True), (("--nodes", 3, "--workers", 1), False)])
def test_plan_gives_its_figures_and_solves_nothing(tmp_path, flags, in_memory):
    plan = run("plan", "--checkers", 2, "--json", *flags).json
    table = plan["tables"]["cubeless"]
    assert (table["in_memory"], table["traffic_per_sweep"] == 0) == (in_memory, in_memory)
    assert plan["finished_store"] == 8 * 351**2 < plan["disk"] and plan["seconds"] > 0
    assert plan["tasks"] == table["sweeps"] * table["tasks_per_sweep"]
    assert not list(tmp_path.iterdir())


def test_plan_counts_the_listed_plays_of_outcomes():
    tables = run("plan", "--checkers", 2, "--tables", "outcomes", "--nodes", 1, "--json").json["tables"]
    plays = tables["outcomes"]["traffic_per_sweep"] - 5 * tables["cubeless"]["traffic_per_sweep"]
    assert plays >= 2 * 21 * 107_253 and tables["outcomes"]["seconds"] > 0
