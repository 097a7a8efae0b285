"""The loop of sweeps and passes for `visits`. A job runs it in the place of `Driver`."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence

from hypergammon.errors import HypergammonError
from hypergammon.model import index
from hypergammon.model.history import Sweep
from hypergammon.model.iteration import Method
from hypergammon.storage.zarr.chunks import StoredColumn
from hypergammon.storage.zarr.manifest import Array
from hypergammon_pipeline.shares.flow import Flow
from hypergammon_pipeline.solving.loop import Loop
from hypergammon_pipeline.solving.teams import Every, Team


class VisitsDriver(Loop):
    def __init__(self, team: Team, method: Method, finished: Mapping[str, StoredColumn]) -> None:
        assert not team.is_split
        super().__init__(method)
        self._flow, (self._name,) = Every(team, Flow), method.table.names
        self._began: float | None = time.perf_counter()
        """Of the sweep in hand. The first one counts the listing of the plays."""
        self._flow(Flow.list_plays, finished)

    def start(self) -> None:
        self._flow(Flow.clear)

    def load(self, columns: Mapping[str, StoredColumn]) -> None:
        for damage in filter(None, self._flow(Flow.load, columns[self._name])):
            raise damage

    def go_on_from(self, history: Sequence[Sweep]) -> None:
        self.history = list(history)

    def save(self, folder: str, durable: bool = True, packed: bool = False) -> dict[str, Array]:
        assert not packed
        path = folder + self._name
        (digests,) = self._flow(Flow.save, path, durable)
        return {self._name: Array(path, digests)}

    def _step(self, tolerance: float, is_jacobi: bool) -> None:
        if self._began is None:
            self._began = time.perf_counter()
        ((residual, squares, changing),) = self._flow(Flow.sweep)
        number, swept, passes = len(self.history) + 1, time.perf_counter(), 0
        if not math.isfinite(squares):
            raise HypergammonError(f"sweep {number} of {self._name} gave values that are not finite.")
        if is_jacobi:
            self._flow(Flow.add_residuals)
        elif residual > tolerance:
            (passes,) = self._flow(Flow.run_passes, residual)
        now = time.perf_counter()
        sweep = Sweep(
            number,
            residual,
            math.sqrt(squares / index.position_count(self.method.checkers)),
            changing,
            opening_equity=0.0,
            seconds=round(now - self._began, 4),
            passes=passes,
            sweep_seconds=round(swept - self._began, 4),
            pass_seconds=round(now - swept, 4) if passes else 0.0,
        )
        self._began = None
        if is_jacobi or passes:
            self.history.append(sweep)
        else:
            self.verdict = sweep
