"""Layouts keep within the memory, and `plan` tells the truth about a cluster."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import run
from hypergammon.errors import InputError
from hypergammon.model.iteration import METHODS, Method
from hypergammon.model.tables import CUBELESS, VALUE_TABLES
from hypergammon_pipeline.cluster.executor import Resources
from hypergammon_pipeline.cluster.memory import PROCESS_BYTES
from hypergammon_pipeline.planning.layout import Wishes, choose_layout
from hypergammon_pipeline.sizes import parse_size

GB = 10**9


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(*flags):
    return run("plan", "--json", *flags).json


@given(
    st.builds(
        Method, st.integers(1, 4), st.sampled_from(list(VALUE_TABLES.values())), st.sampled_from(METHODS)
    ),
    st.integers(1, 3),
    st.integers(1, 8),
    st.sampled_from([0.3, 0.5, 0.6, 1, 3, 8, 64]),
    st.builds(Wishes, st.sampled_from([None, None, 1, 7]), st.sampled_from([None, 2])),
)
def test_a_layout_keeps_within_the_memory_or_says_what_would(method, workers, threads, gigabytes, wishes):
    memory = int(gigabytes * GB)
    try:
        layout = choose_layout(method, Resources(workers, threads, memory, False), wishes)
    except InputError as error:
        memory = parse_size(str(error).split("at least ")[1].split(" of")[0])
        layout = choose_layout(method, Resources(workers, threads, memory, False), wishes)
    assert PROCESS_BYTES + layout.memory <= memory
    assert 1 <= layout.threads <= threads and 1 <= layout.shares <= workers


@pytest.mark.parametrize(("checkers", "memory", "shares"), [(3, 1, 1), (4, 64, 1), (4, 16, 4)])
def test_only_a_large_table_that_does_not_fit_in_a_worker_is_split(checkers, memory, shares):
    assert (
        choose_layout(Method(checkers, CUBELESS), Resources(4, 16, memory * GB, False), Wishes()).shares
        == shares
    )


def test_plan_gives_its_figures_and_solves_nothing(tmp_path):
    figures = plan("--checkers", 2)
    table = figures["tables"]["cubeless"]
    assert table["in_memory"] and table["traffic_per_sweep"] == figures["traffic"] == 0
    assert figures["finished_store"] == 8 * 351**2 < figures["disk"] and figures["seconds"] > 0
    assert figures["tasks"] == table["sweeps"] * table["tasks_per_sweep"]
    assert not list(tmp_path.iterdir())


def test_plan_leaves_out_what_is_solved(store1):
    flags = "--checkers", 1, "--store", store1, "--tables", "jacoby"
    assert (plan(*flags)["tables"], plan(*flags)["disk"]) == ({}, 0)
    assert "already solved: cube, jacoby" in run("plan", *flags).out
    assert list(plan(*flags, "--tolerance", 1e-15)["tables"]) == ["cube", "jacoby", "beavers"]


def test_plan_says_when_threads_would_idle_and_when_one_machine_is_quicker():
    cluster = "--checkers", 2, "--nodes", 3, "--workers", 1
    assert "2 of the 3 threads would be idle" in run("plan", *cluster).out
    assert "idle" not in run("plan", *cluster, "--tables", "cubeless,gammons,win-only").out
    assert "would be quicker by itself" in run("plan", *cluster, "--split", 3).out


def test_latency_and_bandwidth_cost_time():
    def seconds(*flags):
        return plan("--checkers", 2, "--nodes", 2, "--split", 2, *flags)["tables"]["cubeless"]["seconds"]

    assert (
        seconds("--latency", 0) < seconds() < min(seconds("--latency", 0.1), seconds("--bandwidth", "1MB/s"))
    )
    assert "--latency is in seconds" in run("plan", "--latency", 20).error


@pytest.mark.slow
def test_requests_grow_no_faster_than_the_workers_squared():
    def requests(checkers, nodes, threads, memory, *flags):
        flags = "--checkers", checkers, "--nodes", nodes, "--workers", threads, "--memory", memory, *flags
        figures = plan(*flags, "--store", "cluster.zarr")
        assert figures["idle_threads"] == 0
        return figures["requests"]

    pairs = {nodes: nodes * (nodes - 1) for nodes in (2, 4, 8)}
    per_pair = [requests(4, nodes, 16, "64GB", "--split", nodes) / count for nodes, count in pairs.items()]
    assert per_pair == sorted(per_pair, reverse=True) and per_pair[1] * pairs[4] < 640_000
    assert requests(5, 16, 8, "96GB") < 3_800_000
    assert requests(5, 32, 32, "256GB") > 0  # With all 1,024 threads at work.
