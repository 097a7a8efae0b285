"""Whole `hypergammon solve` commands on one and two single-threaded Dask workers, and the laptop default.

    python benchmarks/cluster.py [--checkers K] [--s3]

Every solve starts from nothing and ends with the Parquet file. Workers are new for each one, and have loaded
the kernels by solving the 1-checker game. `--s3` adds a solve through SeaweedFS, and needs `weed` on PATH.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import distributed
from measuring import measure
from obstore.store import S3Store

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
LEAST_SPEED_UP, MOST_SLOWDOWN = 1.6, 2.0


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextmanager
def running(*words: object) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen([str(word) for word in words], stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.kill()


def solve(folder: Path, checkers: int, *flags: str, store: str | None = None) -> tuple[float, str]:
    """The seconds that the command takes, and the table's sha256."""
    with tempfile.TemporaryDirectory(dir=folder) as place:
        store = store or f"{place}/store.zarr"
        words = ["solve", "--checkers", str(checkers), "--store", store, "--parquet", f"{place}/out.parquet"]
        seconds = measure(*words, *flags).seconds
        status = measure("status", "--store", store, "--json").output
    return seconds, json.loads(status)["tables"]["cubeless"]["sha256"]


def solve_on_workers(folder: Path, checkers: int, count: int, store: str | None = None) -> tuple[float, str]:
    [port] = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(running(*DASK, "scheduler", *LOOPBACK, "--port", port))
        for _ in range(count):
            flags = ["--nthreads", 1, "--no-nanny", "--local-directory", folder]
            stack.enter_context(running(*DASK, "worker", address, *LOOPBACK, *flags))
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(count, timeout=120)
        solve(folder, 1, "--scheduler", address)
        return solve(folder, checkers, "--scheduler", address, store=store)


@contextmanager
def seaweed(folder: Path) -> Iterator[None]:
    """An S3 server with the bucket `tables`, and this process's AWS_* variables pointed at it."""
    names = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{ports['-s3.port']}",
        AWS_ALLOW_HTTP="true",
        AWS_ACCESS_KEY_ID="benchmark",
        AWS_SECRET_ACCESS_KEY="benchmark",
    )
    flags = [f"{name}={port}" for name, port in ports.items()]
    flags += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"]
    with running("weed", "server", "-s3", f"-dir={folder}", "-volume.max=100", *flags):
        S3Store("tables", retry_config={"max_retries": 100}).put("ready", b"ready")
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checkers", type=int, default=3)
    parser.add_argument("--s3", action="store_true", help="also solve on two workers through S3")
    parser.add_argument("--folder", help="where the stores go (default: the temporary folder)")
    arguments = parser.parse_args()
    if arguments.s3 and not shutil.which("weed"):
        parser.error("--s3 needs SeaweedFS's `weed` on PATH")
    checkers, digests = arguments.checkers, set()

    def report(name: str, outcome: tuple[float, str]) -> float:
        print(f"{name:24} {outcome[0]:7.1f} s  {outcome[1][:16]}", flush=True)
        digests.add(outcome[1])
        return outcome[0]

    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name)
        solve(folder, 1)
        laptop = report("laptop default", solve(folder, checkers))
        one = report("one worker", solve_on_workers(folder, checkers, 1))
        two = report("two workers", solve_on_workers(folder, checkers, 2))
        print(f"two workers are {one / two:.2f} times as fast as one (target: at least {LEAST_SPEED_UP})")
        print(
            f"two workers take {two / laptop:.2f} times the laptop's time (target: at most {MOST_SLOWDOWN})"
        )
        if arguments.s3:
            with seaweed(folder):
                report(
                    "two workers through S3", solve_on_workers(folder, checkers, 2, "s3://tables/store.zarr")
                )
                used = sum(path.stat().st_size for path in folder.glob("*.dat"))
                print(f"SeaweedFS holds {used / 1e9:.2f} GB before it compacts its volumes")
    if len(digests) > 1:
        sys.exit("the tables differ")


if __name__ == "__main__":
    main()
