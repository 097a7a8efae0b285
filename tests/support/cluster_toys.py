"""Toy tasks for the tests of the executor. Workers import them, so they cannot live in a test's file."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import distributed


@dataclass(frozen=True)
class Count:
    """Tells the numbers below `stop`, and gives its worker's address."""

    stop: int

    def run(self, host):
        for number in range(self.stop):
            host.tell(number)
        return distributed.get_worker().address


@dataclass(frozen=True)
class Stay:
    """Tells its process, and runs until `folder` has a file `go`. It ends by writing `left-PID`."""

    folder: Path
    pulses: bool = True

    def run(self, host):
        host.cleanup.callback((self.folder / f"left-{os.getpid()}").touch)
        host.tell(os.getpid())
        deadline = time.monotonic() + 240
        while not (self.folder / "go").exists() and time.monotonic() < deadline:
            if self.pulses:
                host.pulse()
            time.sleep(0.01)
        return os.getpid()


@dataclass(frozen=True)
class Add:
    """Adds to a sum that the worker keeps."""

    number: int

    def run(self, host):
        host.kept["sum"] = host.kept.get("sum", 0) + self.number
        (host.folder / "sum").write_text(str(host.kept["sum"]))
        return host.kept["sum"], host.folder


@dataclass(frozen=True)
class Fail:
    error: Exception

    def run(self, host):
        raise self.error


@dataclass(frozen=True)
class Die:
    def run(self, host):
        host.tell("dying")
        os._exit(1)
