"""The door through which a worker runs a task.

Clients of every release call `run_task` under this module's name, so it cannot move into `cluster/`.
"""

from __future__ import annotations

import pickle

from hypergammon.errors import HypergammonError
from hypergammon_pipeline.preflight import Version


def run_task(task: bytes, version: str | None) -> bytes:
    """What a worker does. Clients of any release call it like this, if only to ask for the version."""
    try:
        # A worker that is replaced at the same address between two polls has not been checked.
        if version not in (None, ours := Version().run()):
            raise HypergammonError(f"a worker now has hypergammon {ours}, and this client has {version}.")
        return pickle.dumps((pickle.loads(task).run(), None))
    except HypergammonError as error:
        return pickle.dumps((None, error))
    except Exception as error:
        return pickle.dumps((None, f"{type(error).__name__}: {error}"))
