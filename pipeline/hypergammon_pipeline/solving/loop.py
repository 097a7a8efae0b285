"""What every driver has in common: its history, and the loop that ends at the tolerance."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from hypergammon.model.history import Sweep
from hypergammon.model.iteration import JACOBI, Method


class Loop(ABC):
    def __init__(self, method: Method) -> None:
        self.method = method
        self.history: list[Sweep] = []
        """The sweeps that made the table as it is."""
        self.verdict: Sweep | None = None
        """The sweep that found the table finished, if it left it as it was."""
        self.openings: dict[str, float] = {}
        """Each column's value for the winner of the opening roll."""

    @property
    def sweeps(self) -> list[Sweep]:
        return [*self.history, *filter(None, [self.verdict])]

    def converge(self, tolerance: float, max_sweeps: int, after_sweep: Callable[[], None]) -> bool:
        """Go on until an exact sweep is within `tolerance` (True), or `max_sweeps` have been made (False)."""
        is_jacobi = self.method.name == JACOBI
        while not (self.method.residual(self.history) <= tolerance if is_jacobi else self.verdict):
            if len(self.history) >= max_sweeps:
                return False
            self._step(tolerance, is_jacobi)
            after_sweep()
        return True

    @abstractmethod
    def _step(self, tolerance: float, is_jacobi: bool) -> None:
        """Add one sweep to the history, or give the verdict."""
