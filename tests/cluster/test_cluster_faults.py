"""Killing and freezing real Dask processes. Each run ends with the laptop's table or with one clear error."""

import re
import signal
from contextlib import suppress
from random import Random

import pytest

from cluster_rig import MID_CHECKPOINT, MID_FINISH, MID_SWEEP, Dask, Rig, assert_solved, posix_only, table

pytestmark = posix_only


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("cluster")) as rig:
        yield Dask(rig)


@pytest.fixture
def solve(dask, store, tmp_path):
    with Rig(tmp_path) as rig:
        yield lambda *flags, **options: rig.solve(store, "--scheduler", dask.address, *flags, **options)


@pytest.fixture
def skip(request):
    """How many matching writes pass before the fault: a few sweeps' worth, seeded by the test's name."""
    return Random(request.node.name).randrange(8, 16)


def assert_resumed(done, store):
    assert_solved(done, store)
    assert re.search(r"resuming after sweep [1-9]", done.err)
    assert not (store / "work" / "scratch").exists()


@pytest.mark.slow
@pytest.mark.parametrize("moment", [MID_SWEEP, MID_CHECKPOINT, MID_FINISH], ids=["sweep", "save", "finish"])
def test_the_run_outlives_a_killed_worker(dask, solve, store, skip, moment):
    victim = dask.staff(2)[1]
    victim.arm("kill", moment, 0 if moment == MID_FINISH else skip)
    done = solve().finish()
    assert victim.finish().code == -signal.SIGKILL
    assert_solved(done, store)
    assert "its task starts again" in done.err


@pytest.mark.slow
def test_a_frozen_worker_wakes_sweeps_later_and_finishes_its_old_task(dask, solve, store, skip):
    steady, frozen = dask.staff(2)
    frozen.arm("freeze", MID_SWEEP, skip)
    client = solve()
    frozen.sprung()
    frozen_at = table(store)["sweeps"]
    steady.arm("hold", MID_SWEEP, 16)
    steady.sprung()
    assert table(store)["sweeps"] >= frozen_at + 2
    frozen.signal(signal.SIGCONT)
    frozen.passed()
    frozen.let_go()
    frozen.arm("hold", MID_SWEEP, 1)
    steady.let_go()
    frozen.sprung()  # It is given work again.
    frozen.let_go()
    assert_solved(client.finish(), store)
    assert not (store / "work" / "scratch").exists()


@pytest.mark.slow
def test_a_worker_frozen_in_the_last_write_wakes_after_the_run(dask, solve, store):
    frozen = dask.staff(2)[1]
    frozen.arm("freeze", MID_FINISH)
    done = solve().finish()
    frozen.sprung()
    frozen.signal(signal.SIGCONT)
    frozen.passed()
    assert_solved(done, store)


@pytest.mark.slow
def test_a_worker_that_dies_in_the_check_and_one_that_is_paused_are_left_out(dask, solve, store):
    victim = dask.staff(2)[1]
    victim.arm("kill", "probes")
    with dask.visitor("--memory-limit", "10MB") as paused:
        paused.says("Pausing worker")
        done = solve().finish()
    assert_solved(done, store)
    assert "1 worker passed the check" in done.err


@pytest.mark.slow
def test_a_worker_joins_and_then_the_first_one_leaves(dask, solve, store, skip):
    [first] = dask.staff(1)
    first.arm("hold", MID_SWEEP, skip)
    client = solve("--bands", 4)
    first.sprung()
    with dask.visitor(preload="import hypergammon; hypergammon.__version__ = '0.1'"):
        client.says("not using a new worker")
        second = dask.start_worker()
        dask.workers.append(second)
        client.says("joined")
        second.arm("hold", MID_SWEEP, 2)
        first.let_go()
        second.sprung()
        first.signal(signal.SIGTERM)
        first.finish()
        second.let_go()
        done = client.finish()
    assert_solved(done, store)
    assert "has hypergammon 0.1" in done.err and done.err.count("joined") == 1


@pytest.mark.slow
def test_a_working_file_that_is_changed_stops_the_run(dask, solve, store, skip):
    [worker] = dask.staff(1)
    worker.arm("hold", MID_SWEEP, skip)
    client = solve()
    worker.sprung()
    for path in store.glob("work/scratch/*-*/0"):
        with suppress(FileNotFoundError), path.open("r+b") as file:  # An old one may be on its way out.
            file.write(b"flip")
    worker.let_go()
    assert "is damaged" in client.finish().error
    assert_resumed(solve().finish(), store)


@pytest.mark.slow
def test_a_task_that_never_ends_meets_the_timeout(dask, solve, skip):
    stuck = dask.staff(1)[0]
    stuck.arm("hold", MID_SWEEP, skip)
    assert "no progress" in solve("--timeout", 8).finish().error


@pytest.mark.slow
def test_a_killed_client_resumes_while_its_old_task_still_runs(dask, solve, store, skip):
    worker, other = dask.staff(2)
    worker.arm("hold", MID_CHECKPOINT, skip)
    client = solve()
    worker.sprung()
    assert "another solve is running" in solve().finish().error
    client.kill()
    other.arm("hold", "probes")
    client = solve()
    other.sprung()
    worker.let_go()
    worker.passed()
    other.let_go()
    assert_resumed(client.finish(), store)


@pytest.mark.slow
def test_all_workers_killed_and_the_same_command(dask, solve, store, skip):
    workers = dask.staff(2)
    workers[0].arm("hold", MID_SWEEP, skip)
    client = solve()
    workers[0].sprung()
    for worker in workers:
        worker.kill()
    assert "no usable worker" in client.finish().error
    assert not table(store)["converged"]
    dask.staff(1)
    assert_resumed(solve().finish(), store)


@pytest.mark.slow
def test_the_scheduler_killed_and_the_same_command(dask, solve, store, skip):
    [worker] = dask.staff(1)
    worker.arm("hold", MID_SWEEP, skip)
    client = solve()
    worker.sprung()
    dask.scheduler.kill()
    assert "lost the connection to the scheduler" in client.finish().error
    dask.staff(1)
    assert_resumed(solve().finish(), store)


@pytest.mark.full
def test_three_checkers_outlive_a_killed_worker(dask, store, store3, tmp_path):
    victim = dask.staff(2)[1]
    victim.arm("kill", MID_SWEEP, 40)
    with Rig(tmp_path) as rig:
        done = rig.command("solve", "--store", store, "--no-parquet", "--scheduler", dask.address).finish()
    assert done.code == 0 and "its task starts again" in done.err, done.err
    assert table(store)["sha256"] == table(store3)["sha256"]
