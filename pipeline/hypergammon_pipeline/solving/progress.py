"""Showing a solve's progress on standard error: a bar on a terminal, and plain lines elsewhere."""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from statistics import mean
from typing import Any

from hypergammon.model.history import Sweep
from hypergammon.model.iteration import sweeps_left
from hypergammon_pipeline.sizes import format_duration

log = logging.getLogger("hypergammon")

Show = Callable[[Sequence[Sweep]], None]

_LINE_EVERY_SWEEPS, _LINE_EVERY_SECONDS = 10, 10.0
_FORECAST_WEIGHT = 24
"""In finished tables."""


def _describe(history: Sequence[Sweep], left: float | None) -> str:
    text = f"sweep {len(history)}, residual {history[-1].residual:.1e}"
    if left is None:
        return text
    return f"{text}, about {format_duration(left * mean(sweep.seconds for sweep in history[-10:]))} left"


@contextmanager
def bars() -> Iterator[Any]:
    """The place for progress bars, or None if there is no terminal or the logs are not wanted."""
    with ExitStack() as stack:
        if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
            yield None
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        columns = "{task.description}", BarColumn(), "{task.fields[state]}"
        yield stack.enter_context(
            Progress(
                *columns,
                console=Console(stderr=True),
                transient=True,
                refresh_per_second=4,
                redirect_stdout=False,
            )
        )


class WholeJob:
    """One bar, or a line now and then, for all the tables of a match. Any thread may `advance` it."""

    def __init__(self, place: Any) -> None:
        self._place, self._lock, self.is_shown = place, threading.Lock(), False

    @contextmanager
    def showing(self, name: str, tables: int, seconds: float) -> Iterator[None]:
        """`seconds` is the forecast for all of the `tables`."""
        self._name, self._tables, self._seconds, self._done = name, tables, seconds, 0
        self._began = self._shown_at = time.monotonic()
        self._bar = self._place.add_task(name, total=tables, state=self._state()) if self._place else None
        self.is_shown = True
        try:
            yield
        finally:
            self.is_shown = False
            if self._place:
                self._place.remove_task(self._bar)

    def _state(self) -> str:
        """The forecast counts for as much as a few waves, and then gives way to the pace so far."""
        tables, spent = max(self._tables, self._done), time.monotonic() - self._began
        pace = (spent + _FORECAST_WEIGHT * self._seconds / tables) / (self._done + _FORECAST_WEIGHT)
        return f"{self._done} of {tables} tables, about {format_duration(pace * (tables - self._done))} left"

    def advance(self) -> None:
        if not self.is_shown:
            return
        with self._lock:
            self._done += 1
            if self._place:
                self._place.update(self._bar, completed=self._done, state=self._state())
            elif time.monotonic() - self._shown_at > _LINE_EVERY_SECONDS:
                log.info("%s: %s", self._name, self._state())
                self._shown_at = time.monotonic()


@contextmanager
def showing(place: Any, name: str, tolerance: float, is_recorded: bool) -> Iterator[Show]:
    """Gives a function to call with the history after each sweep. A working table gets fewer lines."""
    bar = place.add_task(name, total=None, state="starting") if place else None
    shown_at = time.monotonic()

    def show(history: Sequence[Sweep]) -> None:
        nonlocal shown_at
        if not history:
            return
        left = sweeps_left(history, tolerance)
        if place:
            total = None if left is None else len(history) + left + 1
            place.update(bar, completed=len(history), total=total, state=_describe(history, left))
        elif (is_recorded and len(history) % _LINE_EVERY_SWEEPS == 0) or (
            time.monotonic() - shown_at > _LINE_EVERY_SECONDS
        ):
            log.info("%s: %s", name, _describe(history, left))
            shown_at = time.monotonic()

    try:
        yield show
    finally:
        if place:
            place.remove_task(bar)
