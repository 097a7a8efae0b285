"""Running the command, and reading the reference values."""

import csv
import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from hypergammon_pipeline.cli import main

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
COMMAND = [sys.executable, "-m", "hypergammon_pipeline"]


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one message of a failed command."""
        messages = [line for line in self.err.splitlines() if "error: " in line]
        assert self.code != 0 and len(messages) == 1 and "Traceback" not in self.err, self.err
        return messages[0]


def run(*words):
    """Run `hypergammon WORDS...` in this process."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
    return Done(code, out.getvalue(), err.getvalue())


def peak_memory(command, **options):
    """The most that a command ever had resident. A direct child would inherit this process's peak."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", launcher, *map(str, command)], **options))
    print(*command, "peaked at", peak)
    return peak * (1 if sys.platform == "darwin" else 1024)


def reference(name):
    with (DATA / name).open(newline="") as file:
        return list(csv.DictReader(file))
