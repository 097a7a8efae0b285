"""The manual's table of failures, on real Dask processes, for a whole table and for a split one.

Each run ends with the laptop's table or with one clear error.
"""

import re
import shutil
import signal
from pathlib import Path

import pytest

from cluster_rig import (
    GAME,
    HERE,
    MID_CHECKPOINT,
    MID_EXCHANGE,
    MID_FINISH,
    MID_PASS,
    MIDWAY,
    WAYS,
    Dask,
    Place,
    Rig,
    assert_solved,
    posix_only,
    private_mounts,
    table,
    until,
)
from helpers import run

pytestmark = posix_only

both_ways = pytest.mark.parametrize("way", WAYS)
HASTY = {"environment": {"TRAP_HASTE": "4"}}
"""The tests of network faults keep the manual's own limits."""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("cluster")) as rig:
        yield Dask(rig)


@pytest.fixture
def solve(dask, rig, store, way):
    return lambda *flags, **options: rig.solve(
        store, "--scheduler", dask.address, *WAYS[way], *flags, **options
    )


@pytest.fixture
def midway(dask, solve, store, way):
    """Starts a solve on two workers. Gives it and the worker that `action` has struck, past a checkpoint."""

    def start(action, *flags, **options):
        dask.staff(2)
        dask.arm(action, MIDWAY[way])
        client = solve(*flags, **options)
        worker = dask.caught(client)
        until(lambda: table(store)["sweeps"] >= 2, "the first checkpoint")
        return client, worker

    return start


def on_the_laptop(store):
    return run("solve", *GAME, "--store", store, "--no-parquet")


def assert_resumed(done, store):
    assert_solved(done, store)
    assert re.search(r"resuming after sweep [1-9]", done.err), done.err
    assert not (store / "work").exists()


def assert_outlived(done, store, worker):
    assert_resumed(done, store)
    assert f"worker {worker.address} was lost; its task starts again" in done.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "moment"),
    [
        pytest.param("whole", MID_CHECKPOINT, id="whole-save"),
        pytest.param("whole", MID_FINISH, id="whole-finish"),
        pytest.param("split", MID_PASS, id="split-pass"),
        pytest.param("split", MID_EXCHANGE, id="split-exchange"),
        pytest.param("split", MID_CHECKPOINT, id="split-save"),
        pytest.param("split", MID_FINISH, id="split-finish"),
    ],
)
def test_the_run_outlives_a_killed_worker(dask, solve, store, moment):
    spare = moment == MID_PASS
    dask.staff(2 + spare)
    dask.arm("kill", moment)
    client = solve()
    victim = dask.caught(client)
    assert victim.finish().code == -signal.SIGKILL
    done = client.finish()
    assert_outlived(done, store, victim)
    assert ("split over 2" in done.err.partition("was lost")[2]) == spare


@pytest.mark.slow
@both_ways
@pytest.mark.parametrize("action", ["freeze", "pause"])
def test_a_silent_worker_is_replaced_and_used_again_when_it_wakes(dask, midway, store, action):
    client, silent = midway(action, **HASTY)
    [steady] = set(dask.workers) - {silent}
    steady.arm("hold", "checkpoints/cubeless-6-")
    steady.sprung()
    silent.let_go()
    silent.signal(signal.SIGCONT)
    silent.passed()  # The write that it was in the middle of, sweeps late.
    steady.kill()
    done = client.finish()
    assert_outlived(done, store, silent)
    assert_outlived(done, store, steady)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["whole"])
def test_a_worker_frozen_in_the_last_write_wakes_after_the_run(dask, solve, store):
    dask.staff(2)
    dask.arm("freeze", MID_FINISH)
    client = solve(**HASTY)
    frozen = dask.caught(client)
    done = client.finish()
    frozen.signal(signal.SIGCONT)
    frozen.passed()
    assert_solved(done, store)


@pytest.mark.slow
@both_ways
def test_a_worker_that_loses_the_store_is_set_aside(midway, store):
    client, worker = midway("cut off")
    done = client.finish()
    assert_outlived(done, store, worker)
    assert (
        done.err.count(f"warning: setting a worker aside: worker {worker.address} cannot use the store") == 1
    )


@pytest.mark.slow
@pytest.mark.parametrize("way", ["whole"])
def test_a_worker_that_was_set_aside_is_used_once_it_has_the_store_again(dask, solve, store):
    [worker] = dask.staff(1)
    worker.arm("cut off", MID_CHECKPOINT)
    client = solve(**HASTY)
    client.says("setting a worker aside")
    worker.let_go()
    assert_outlived(client.finish(), store, worker)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["split"])
def test_a_worker_that_dies_in_the_check_and_one_that_is_paused_are_left_out(dask, solve, store):
    dask.staff(2)
    dask.arm("kill", "probes")
    with dask.visitor("--memory-limit", "10MB") as paused:
        paused.says("Pausing worker")
        done = solve().finish()
    assert_solved(done, store)
    assert "1 worker passed the check" in done.err


@pytest.mark.slow
@both_ways
def test_latecomers_are_checked_and_take_over_when_the_first_workers_leave(dask, midway, store):
    client, held = midway("hold")
    [other] = set(dask.workers) - {held}
    with dask.visitor(preload="import hypergammon; hypergammon.__version__ = '0.1'"):
        dask.workers.append(dask.start_worker())
        client.says("not using a new worker")
        client.says("joined")
        for worker in (other, held):
            worker.signal(signal.SIGTERM)
            worker.says("Stopping worker")
        held.let_go()
        done = client.finish()
    assert_resumed(done, store)
    assert "has hypergammon 0.1" in done.err and done.err.count("joined") == 1
    for worker in (other, held):
        worker.finish()


@pytest.mark.slow
@pytest.mark.parametrize("way", ["split"])
def test_a_working_file_that_is_changed_stops_the_run(dask, solve, store):
    first, _ = dask.staff(2)
    first.arm("hold", MID_EXCHANGE)
    client = solve()
    first.sprung()
    for path in until(lambda: list(store.glob("work/scratch/*-??/equity-*")), "the other messages"):
        with path.open("r+b") as file:
            file.write(b"flip")
    first.let_go()
    assert "is damaged" in client.finish().error
    assert_resumed(on_the_laptop(store), store)


@pytest.mark.slow
@both_ways
def test_a_damaged_checkpoint_gives_way_to_the_one_before(dask, solve, store):
    dask.staff(2)
    assert "has not converged" in solve("--max-sweeps", 3).finish().error
    [chunk] = store.glob("work/checkpoints/cubeless-3-*/equity/c/1/1")
    chunk.write_bytes(chunk.read_bytes()[::-1])
    done = solve().finish()
    assert_resumed(done, store)
    assert "resuming after sweep 2" in done.err


@pytest.mark.slow
@both_ways
def test_a_task_that_makes_no_progress_meets_the_timeout(midway):
    client, stuck = midway("hold", "--timeout", 5)
    assert f"no progress: a task on worker {stuck.address}" in client.finish().error


@pytest.mark.slow
@both_ways
def test_a_killed_client_resumes_while_its_old_task_still_runs(dask, midway, solve, store):
    client, held = midway("hold")
    assert "another solve is running" in solve().finish().error
    client.kill()
    [other] = set(dask.workers) - {held}
    other.arm("hold", "probes")
    client = solve()
    other.sprung()
    held.let_go()
    held.passed()
    other.let_go()
    assert_resumed(client.finish(), store)


@pytest.mark.slow
@both_ways
def test_ctrl_c_does_not_wait_for_the_workers(midway, store):
    client, _ = midway("hold")
    client.signal(signal.SIGINT)
    done = client.finish()
    assert done.code == 130 and done.err.endswith("interrupted.\n") and "Traceback" not in done.err
    assert_resumed(on_the_laptop(store), store)


@pytest.mark.slow
@both_ways
def test_all_workers_killed_and_the_same_command(dask, midway, solve, store):
    client, _ = midway("hold", **HASTY)
    for worker in dask.workers:
        worker.kill()
    assert "no usable worker" in client.finish().error
    assert not table(store)["converged"]
    dask.staff(2)
    assert_resumed(solve().finish(), store)


@pytest.mark.slow
@pytest.mark.parametrize(("way", "fault"), [("whole", "SIGSTOP"), ("split", "SIGKILL")])
def test_the_scheduler_lost_and_the_same_command(dask, midway, solve, store, fault):
    client, _ = midway("hold", **HASTY)
    dask.scheduler.signal(getattr(signal, fault))
    done = client.finish()
    dask.scheduler.kill()
    assert "lost the connection to the scheduler" in done.error and "warning" not in done.err
    dask.staff(2)
    assert_resumed(solve().finish(), store)


@pytest.mark.slow
@both_ways
def test_a_full_disk_blames_no_worker(dask, rig, tmp_path, way):
    disk = tmp_path / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=64m none "$0" && echo mounted && exec sleep 600'
    holder = rig.start("mount", *private_mounts(), "sh", "-c", script, disk)
    holder.says("mounted")
    seen_from_here = Path(f"/proc/{holder.popen.pid}/root{disk}")
    enter = ("nsenter", "--user", "--mount", "--preserve-credentials", f"--target={holder.popen.pid}")
    place = Place(HERE.ip, enter)
    dask.staff(0)
    dask.arm("fill the disk", MID_CHECKPOINT)
    with dask.visitor(place=place), dask.visitor(place=place):
        words = [disk / "store.zarr", "--scheduler", dask.address, *WAYS[way]]
        done = rig.solve(*words, place=place).finish()
        assert "No space left on device" in done.error and "warning" not in done.err
        (seen_from_here / "ballast").unlink()
        done = rig.solve(*words, place=place).finish()
    assert_resumed(done, shutil.copytree(seen_from_here / "store.zarr", tmp_path / "copy.zarr"))


@pytest.mark.full
@both_ways
def test_three_checkers_outlive_a_killed_worker(dask, rig, store, store3, way):
    dask.staff(3)
    dask.arm("kill", MIDWAY[way])
    words = ["--store", store, "--no-parquet", "--checkpoint-seconds", 0, "--scheduler", dask.address]
    done = rig.command("solve", *words, *WAYS[way]).finish()
    assert done.code == 0 and "its task starts again" in done.err, done.err
    assert table(store)["sha256"] == table(store3)["sha256"]
