"""The door through which a worker runs anything.

Clients of every release call `run_task` under this module's name, so it cannot move into `cluster/`.
"""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from typing import Any, Protocol

from distributed import Reschedule

from hypergammon.errors import HypergammonError
from hypergammon_pipeline.preflight import Version


class Errand(Protocol):
    def run(self) -> Any: ...


def as_failure(error: Exception) -> HypergammonError | str:
    """What is sent for an error. The client may not have the class of one that is not ours."""
    return error if isinstance(error, HypergammonError) else f"{type(error).__name__}: {error}"


def run_task(task: bytes, version: str | None) -> bytes:
    """What a worker does. Clients of any release call it like this, if only to ask for the version."""
    try:
        # A worker that is replaced at the same address between two polls has not been checked.
        if version not in (None, ours := Version().run()):
            raise HypergammonError(f"a worker now has hypergammon {ours}, and this client has {version}.")
        return pickle.dumps((pickle.loads(task).run(), None))
    except Reschedule:
        raise
    except Exception as error:
        return pickle.dumps((None, as_failure(error)))


@dataclass(frozen=True)
class _Call:
    errand: Errand

    def __reduce__(self) -> tuple[Any, ...]:
        return run_task, (pickle.dumps(self.errand), None if self.errand == Version() else Version().run())


def packed(errand: Errand) -> bytes:
    """Unpickling this calls `run_task`. Dask only sees `pickle.loads`, so the scheduler needs no package."""
    return pickle.dumps(_Call(errand))
