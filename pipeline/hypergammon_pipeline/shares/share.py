"""One worker's share of a table: the opponent sides that it owns, and the room and threads that it has."""

from __future__ import annotations

import itertools
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil
from numpy.typing import DTypeLike

from hypergammon.errors import StoreError
from hypergammon.model import index
from hypergammon.model.iteration import Method
from hypergammon_pipeline.cluster.executor import Host
from hypergammon_pipeline.planning.layout import Layout
from hypergammon_pipeline.planning.memory import Part
from hypergammon_pipeline.planning.ownership import Ownership
from hypergammon_pipeline.shares.file_slabs import FileSlab, GroupedSlab, Runs
from hypergammon_pipeline.shares.post import Post
from hypergammon_pipeline.shares.slabs import MemorySlab, Slab, Workspace
from hypergammon_pipeline.shares.threads import Threads

Role = TypeVar("Role")


class Share:
    """Its roles (`Values`, `Sweeper`, `Passer`) do the work, and each is made when it is first asked for."""

    def __init__(
        self, method: Method, layout: Layout, number: int, url: str, folder: Path | None, host: Host
    ) -> None:
        self.method, self.layout, self.number, self.url = method, layout, number, url
        self.checkers, self.table = method.checkers, method.table
        self.n = index.side_count(self.checkers)
        self.ownership = Ownership(self.checkers, layout.shares)
        self.sides = self.ownership.sides(number)
        self.threads, self.post = Threads(layout.threads, host.pulse), Post(url)
        self.workspace = Workspace(layout.workspace)
        self._folder = (folder or host.folder) / f"hypergammon-{uuid.uuid4().hex[:12]}"
        self._files_fit_in_cache = layout.memory + layout.file_bytes < psutil.virtual_memory().available
        self._serials = itertools.count()
        self._roles: dict[object, Any] = {}
        host.cleanup.callback(self._close)

    def _close(self) -> None:
        self.threads.close()
        self.post.close()
        self._roles.clear()
        del self.workspace
        shutil.rmtree(self._folder, ignore_errors=True)

    def role(self, kind: Callable[[Share], Role]) -> Role:
        if kind not in self._roles:
            self._roles[kind] = kind(self)
        role: Role = self._roles[kind]
        return role

    def slab(self, part: Part, dtype: DTypeLike, size: int, runs: Runs | None = None) -> Slab:
        """A new slab, where the layout has put its part. A list of plays gives its `runs`."""
        if part not in self.layout.streamed:
            return MemorySlab(self.workspace.take(dtype, size) if part.is_passing else np.zeros(size, dtype))
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"cannot make the working folder {self._folder}: {error.strerror}.") from error
        path = self._folder / f"{part.name.lower()}-{next(self._serials)}"
        if runs:
            return GroupedSlab(path, dtype, runs, self._files_fit_in_cache)
        # These decide what a finished table holds. A fault in any other could only slow the solve.
        checked = {Part.ROWS: self.n, Part.COLUMNS: self.ownership.width, Part.TIES: size}
        return FileSlab(path, dtype, size, checked.get(part))
