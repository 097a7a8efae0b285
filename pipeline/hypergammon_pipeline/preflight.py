"""The first task that a worker gets. Like `executors`, this module's name is known to every release."""

from __future__ import annotations

from dataclasses import dataclass

from hypergammon import __version__
from hypergammon.model.iteration import ALGORITHM


@dataclass(frozen=True)
class Version:
    """Workers of any release must be able to unpickle this, so it keeps its name and has no fields."""

    def run(self) -> str:
        return f"{__version__} (algorithm {ALGORITHM})"
