"""Running the real GNU Backgammon, with databases of our choosing."""

import os
import shutil
import subprocess
import tempfile
from functools import cache

import pytest

DATABASE_FOLDER = "/var/lib/gnubg"


def program(name):
    """The path of `gnubg` or `makehyper`. The test is skipped where it is not installed."""
    path = shutil.which(name) or shutil.which(name, path="/usr/games")
    if path is None:
        pytest.skip(f"{name} is not installed")
    return path


@cache
def _can_mount():
    if not (shutil.which("unshare") and os.path.isdir(DATABASE_FOLDER)):  # noqa: PTH112
        return False
    return subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0


def gnubg(commands, databases=None, timeout=60):
    """What gnubg prints for these commands, seeing the `hyperN.bd` files in the folder `databases`.

    Debian's build looks for them in one place only. The folder is bound over that place in a private
    mount namespace, which changes nothing on the system.
    """
    with tempfile.TemporaryDirectory() as preferences:
        command = [program("gnubg"), "-t", "-q", "-r", "-s", preferences]
        if databases is not None:
            if not _can_mount():
                pytest.skip("gnubg cannot be shown a database without a mount namespace")
            script = f'mount --bind "$0" {DATABASE_FOLDER} && exec "$@"'
            command = ["unshare", "-rm", "sh", "-c", script, str(databases), *command]
        done = subprocess.run(
            command,
            input="".join(f"{line}\n" for line in commands),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "LC_ALL": "C"},
            timeout=timeout,
        )
    assert done.returncode == 0, done.stderr
    return done.stdout
