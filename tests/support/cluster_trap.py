"""Strikes a process at a chosen write to the store, so that a fault lands in the same place on any machine.

Workers load this with `--preload`. Run as a script, it is the `hypergammon` command with the trap in it.
The trap is the JSON file that $TRAP names: {"key": REGEX, "skip": N, "action": NAME}. It lets N matching
writes pass, renames itself to `.sprung` and acts. Once that write is done, `.passed` appears.
$TRAP_PATIENCE shortens the seconds for which S3 is retried.
"""

import inspect
import json
import os
import re
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from pathlib import Path

from hypergammon.storage.files import bucket
from hypergammon.storage.files.bucket import Bucket
from hypergammon.storage.files.folder import Folder

TRAP = Path(os.environ["TRAP"])
SPRUNG, PASSED = TRAP.with_suffix(".sprung"), TRAP.with_suffix(".passed")
LONGEST_HOLD = 600
seen = Counter()


def hold(files):
    deadline = time.monotonic() + LONGEST_HOLD
    while SPRUNG.exists() and time.monotonic() < deadline:
        time.sleep(0.02)


def fill_disk(files):
    with suppress(OSError), (files.root.parent / "ballast").open("wb", buffering=0) as file:
        for _ in range(1 << 14):
            file.write(bytes(4096))


ACTIONS = {
    "kill": lambda files: os.kill(os.getpid(), signal.SIGKILL),
    "freeze": lambda files: os.kill(os.getpid(), signal.SIGSTOP),
    "interrupt": lambda files: os.kill(os.getpid(), signal.SIGINT),
    "hold": hold,
    "fill the disk": fill_disk,
}


def due(key):
    with suppress(FileNotFoundError):
        text = TRAP.read_text()
        trap = json.loads(text)
        if re.search(trap["key"], key):
            seen[text] += 1
            if seen[text] > trap["skip"]:
                TRAP.replace(SPRUNG)
                del seen[text]
                return ACTIONS[trap["action"]]
    return None


def trapped(write):
    write = inspect.unwrap(write)  # Dask imports a preloaded file twice.

    @wraps(write)
    def trapped_write(files, key, *parts, **options):
        if action := due(key):
            action(files)
        write(files, key, *parts, **options)
        if action:
            PASSED.touch()

    return trapped_write


Folder.write, Bucket.write = trapped(Folder.write), trapped(Bucket.write)
if seconds := os.environ.get("TRAP_PATIENCE"):
    bucket.PATIENCE = bucket.FIRST_PATIENCE = timedelta(seconds=float(seconds))

if __name__ == "__main__":
    from hypergammon_pipeline.cli import main

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background inherits "ignore".
    sys.exit(main())
