"""The check that a worker passes before it gets a task: the same code, and the same store."""

from __future__ import annotations

import uuid
from dataclasses import dataclass

from hypergammon import __version__
from hypergammon.errors import HypergammonError, StoreError
from hypergammon.storage.files import Files, open_files
from hypergammon.storage.zarr.manifest import SCRATCH
from hypergammon_pipeline.cluster.executor import Ask
from hypergammon_pipeline.preflight import Version

PROBES = f"{SCRATCH}/probes"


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


def check_worker(files: Files, address: str, ask: Ask) -> None:
    ours = Version().run()
    try:
        theirs = ask(Version())
    except HypergammonError as error:
        raise HypergammonError(f"worker {address} cannot run hypergammon {__version__}: {error}") from None
    if theirs != ours:
        raise HypergammonError(f"worker {address} has hypergammon {theirs}, and this client has {ours}.")
    token = uuid.uuid4().hex
    key = f"{PROBES}/{token}"
    files.write(f"{key}/sent", token.encode())
    try:
        ask(Echo(files.url, key))
        echo = files.read(f"{key}/echo")
        if echo is None or echo.tobytes() != token.encode():
            raise StoreError("the client does not see the worker's files there.")
    except HypergammonError as error:
        raise StoreError(
            f"worker {address} cannot use the store {files.url}: {error} Every worker needs the same shared "
            "folder at that path, or for S3 the same AWS_* variables."
        ) from None
    finally:
        files.delete(key)
