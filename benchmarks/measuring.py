"""Whole commands, timed and watched, and the yardstick that they are held against."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-m", "hypergammon_pipeline"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    memory: int
    """The most that was resident."""
    disk: int
    """The most that the watched folder held."""
    output: str

    def __add__(self, later: Measured) -> Measured:
        return Measured(
            self.seconds + later.seconds,
            self.cpu_seconds + later.cpu_seconds,
            max(self.memory, later.memory),
            max(self.disk, later.disk),
            later.output,
        )


def measure(
    *words: object, watch: Path | None = None, may_fail: bool = False, **environment: str
) -> Measured:
    """Run `hypergammon WORDS...`."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began, cpu, memory, disk, looks = time.perf_counter(), 0.0, 0, 0, 0
        command = [*COMMAND, *map(str, words)]
        process = psutil.Popen(command, stdout=output, stderr=errors, env=os.environ | environment)
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                memory = max(memory, process.memory_info().rss)
                cpu = max(cpu, sum(process.cpu_times()[:2]))
                if watch and looks % 25 == 0:
                    disk = max(disk, sum(path.stat().st_size for path in watch.rglob("*")))
            looks += 1
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if process.returncode and not may_fail:
            sys.exit(errors.read().decode(errors="replace"))
        return Measured(seconds, cpu, memory, disk, output.read().decode())


def makehyper_iteration() -> float:
    """The seconds that `makehyper -c 3` reports for its first iteration."""
    program = shutil.which("makehyper") or shutil.which("makehyper", path="/usr/games")
    if program is None:
        sys.exit("makehyper is not installed: it comes with GNU Backgammon (Debian's gnubg).")
    command = [program, "-c", "3", "-n", "-f", "h.bd"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, text=True, env={"LC_ALL": "C"}
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                if seconds := re.match(r"Time for iteration 001: (\d+)", line):
                    return float(seconds[1])
        finally:
            process.kill()
    sys.exit("makehyper ended before its first iteration did.")
