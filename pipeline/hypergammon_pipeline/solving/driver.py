"""The driver: the one loop of sweeps and passes, for every table. `model/iteration.py` makes its choices."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from hypergammon.errors import HypergammonError
from hypergammon.model import index
from hypergammon.model.history import Sweep
from hypergammon.model.iteration import Method, has_stalled
from hypergammon.model.mixing import Mixer
from hypergammon.model.stages import stages
from hypergammon.storage.zarr.chunks import PACKED_STEP, StoredColumn
from hypergammon.storage.zarr.manifest import Array
from hypergammon_pipeline.shares.passer import Passer
from hypergammon_pipeline.shares.sweeper import Request, Sweeper
from hypergammon_pipeline.shares.values import Values
from hypergammon_pipeline.solving.loop import Loop
from hypergammon_pipeline.solving.teams import Every, Team


class _Measure(NamedTuple):
    """What one run of the sweep kernel found."""

    residual: float
    rms: float
    changing: int
    plays_changed: int | None


class Driver(Loop):
    def __init__(self, team: Team, method: Method, finished: Mapping[str, StoredColumn]) -> None:
        """`finished` has the columns of the tables that this one needs, and any guesses at its own."""
        super().__init__(method)
        self._team, self._finished = team, finished
        self._values, self._sweepers, self._passers = (
            Every(team, Values),
            Every(team, Sweeper),
            Every(team, Passer),
        )
        self._has_listed = False
        self._seconds: dict[str, float] = defaultdict(float)
        self._values(Values.load_sources, finished)

    def start(self) -> None:
        self._values(Values.guess, self._finished)
        self.go_on_from([])

    def load(self, columns: Mapping[str, StoredColumn]) -> None:
        for damage in filter(None, self._values(Values.load, columns)):
            raise damage

    def go_on_from(self, history: Sequence[Sweep]) -> None:
        """`history` is what made the columns that have just been loaded."""
        self._exchange(self.method.table.names)
        self.history = list(history)

    def save(self, folder: str, durable: bool = True, packed: bool = False) -> dict[str, Array]:
        """Write each column's chunks under `folder`, which is empty or ends in a slash."""
        arrays = {}
        for name in self.method.table.names:
            by_share = self._values(Values.save, name, folder + name, durable, packed)
            strips = sorted(strip for digests in by_share for strip in digests.items())
            arrays[name] = Array(
                folder + name, "".join(digests for _, digests in strips), PACKED_STEP * packed
            )
        return arrays

    def _step(self, tolerance: float, is_jacobi: bool) -> None:
        self._seconds = defaultdict(float)
        if is_jacobi:
            self._jacobi_step()
        else:
            self._ordered_step(tolerance)

    def _jacobi_step(self) -> None:
        columns = self.method.renewed_by(len(self.history) + 1)
        measure = self._sweep(Request(columns, "values"))
        self._exchange([column.name for column in columns])
        self.history.append(self._record(measure))

    def _ordered_step(self, tolerance: float) -> None:
        measure = self._measure_and_list(tolerance)
        if measure is None:
            return
        passes = 0 if has_stalled(self.history) else self._run_passes(measure.residual)
        with self._timing("pass"):
            self._passers(Passer.correct)
        self._exchange(self.method.table.names)
        self.history.append(self._record(measure, passes))

    def _measure_and_list(self, tolerance: float) -> _Measure | None:
        """Find the residuals and list the plays, or if the table is finished give the `verdict` and None.

        A sweep that lists its own plays is not quite exact. So it never gives the verdict, and once the
        residuals are small it does not measure them either: the kernel then runs twice.
        """
        method, history, columns = self.method, self.history, self.method.table.columns
        lists = not has_stalled(history)

        def finishes(exact: _Measure) -> bool:
            if exact.residual <= tolerance:
                self.verdict = self._record(exact)
            return self.verdict is not None

        if method.table.follows or not lists:
            measure = self._sweep(Request(columns, "residuals", lists))
            return None if finishes(measure) else measure
        if method.is_close(history):
            measure = self._sweep(Request(columns, "residuals"))
            if finishes(measure):
                return None
            return measure._replace(
                plays_changed=self._sweep(Request(columns, "nothing", True)).plays_changed
            )
        is_guessed = not history and columns[0].name in self._finished
        judged = is_guessed or method.may_meet(history, tolerance)
        if judged and finishes(self._sweep(Request(columns, "nothing"))):
            return None
        measure = self._sweep(Request(columns, "residuals", True))
        if (
            not judged
            and measure.residual <= tolerance
            and finishes(self._sweep(Request(columns, "nothing")))
        ):
            return None
        return measure

    def _sweep(self, request: Request) -> _Measure:
        with self._timing("sweep"):
            by_share = self._sweepers(Sweeper.sweep, request)
            for openings in self._values(Values.openings, request.columns):
                self.openings |= openings
        largest, squares, changing = np.concatenate([each.totals for each in by_share], axis=1).transpose(
            2, 0, 1
        )
        if not np.isfinite(squares).all():
            number, name = len(self.history) + 1, self.method.table.name
            raise HypergammonError(f"sweep {number} of {name} gave values that are not finite.")
        plays = sum(each.plays for each in by_share) if request.lists and self._has_listed else None
        self._has_listed |= request.lists
        cells = index.position_count(self.method.checkers) * len(request.columns)
        rms = math.sqrt(math.fsum(squares.flat) / cells)
        return _Measure(float(largest.max()), rms, int(changing.sum(axis=1).max()), plays)

    def _run_passes(self, residual: float) -> int:
        """Put the corrections in the place of the residuals. Gives the number of passes."""
        team, passers, mixer = self._team, self._passers, Mixer()
        scale = 2.0 ** -math.frexp(residual)[1]  # Products of small changes would be too small for float32.
        number, change = 0, math.inf
        with self._timing("pass"):
            passers(Passer.begin)
            while True:
                number, folder = number + 1, team.new_folder()
                is_last = self.method.is_last_pass(number, change, residual)
                for stage in range(len(stages(self.method.checkers))):
                    passers(Passer.run_stage, stage, is_last, folder)
                if is_last:
                    team.drop_folder(folder)
                    return number
                totals = np.concatenate(passers(Passer.record, mixer.slot, mixer.filled, scale, folder))
                change = totals[:, -1].max() / scale
                # `fsum` is exact, so it does not matter how the rows are shared out.
                passers(Passer.mix, mixer.weights([math.fsum(each) for each in totals.T[:-1]]), folder)
                passers(Passer.fetch_bar_rows, folder)
                team.drop_folder(folder)

    def _exchange(self, names: Sequence[str]) -> None:
        with self._timing("exchange"):
            folder = self._team.new_folder()
            if self._team.is_split:
                self._values(Values.send, names, folder)
            self._values(Values.receive, names, folder)
            self._team.drop_folder(folder)

    @contextmanager
    def _timing(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._seconds[part] += time.perf_counter() - began

    def _record(self, measure: _Measure, passes: int = 0) -> Sweep:
        number, seconds = len(self.history) + 1, self._seconds
        headline = self.method.renewed_by(number)[self.method.table.headline]
        return Sweep(
            number,
            measure.residual,
            measure.rms,
            measure.changing,
            self.openings[headline.name],
            round(sum(seconds.values()), 4),
            passes=passes,
            plays_changed=measure.plays_changed,
            sweep_seconds=round(seconds["sweep"], 4),
            pass_seconds=round(seconds["pass"], 4),
            exchange_seconds=round(seconds["exchange"], 4),
        )
