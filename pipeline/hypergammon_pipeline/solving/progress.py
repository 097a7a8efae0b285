"""Showing a solve's progress on standard error: a bar on a terminal, and plain lines elsewhere."""

from __future__ import annotations

import logging
import sys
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
