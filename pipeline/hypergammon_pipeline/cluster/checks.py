"""The check that a worker passes before it gets a task: the same code, and the same store."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hypergammon import __version__
from hypergammon.errors import HypergammonError, StoreError
from hypergammon.storage.files import Files, open_files
from hypergammon.storage.zarr.manifest import SCRATCH
from hypergammon_pipeline.cluster.memory import CgroupLimit, cgroup_limit
from hypergammon_pipeline.executors import Errand
from hypergammon_pipeline.preflight import Version

PROBES = f"{SCRATCH}/probes"

Ask = Callable[[Errand], Any]
"""Runs something on the worker that is being checked."""
Check = Callable[[str, Ask], None]


class CutOff(StoreError):
    """A worker cannot use a store that the client can."""


@dataclass(frozen=True)
class Echo:
    """Copy a file that the client has just written."""

    url: str
    key: str

    def run(self) -> None:
        files = open_files(self.url)
        data = files.read(f"{self.key}/sent")
        if data is None:
            raise StoreError("it does not see the client's files there.")
        files.write(f"{self.key}/echo", data.data)


@dataclass(frozen=True)
class ReadCgroup:
    def run(self) -> CgroupLimit | None:
        return cgroup_limit()


def check_version(address: str, ask: Ask) -> None:
    ours = Version().run()
    try:
        theirs = ask(Version())
    except HypergammonError as error:
        raise HypergammonError(f"worker {address} cannot run hypergammon {__version__}: {error}") from None
    if theirs != ours:
        raise HypergammonError(f"worker {address} has hypergammon {theirs}, and this client has {ours}.")


def check_worker(files: Files, address: str, ask: Ask) -> None:
    """Raises `CutOff` if the worker cannot use the store, and a plain `StoreError` if nobody can."""
    token = uuid.uuid4().hex.encode()
    key = f"{PROBES}/{token.decode()}"
    files.write(f"{key}/sent", token)
    try:
        ask(Echo(files.url, key))
        echo = files.read(f"{key}/echo")
        if echo is None or echo.tobytes() != token:
            raise StoreError("the client does not see the worker's files there.")
    except HypergammonError as error:
        files.write(f"{key}/again", token)  # The store may just have filled up or gone down.
        raise CutOff(
            f"worker {address} cannot use the store {files.url}: {error} Every worker needs the same shared "
            "folder at that path, or for S3 the same AWS_* variables."
        ) from None
    finally:
        files.delete(key)
