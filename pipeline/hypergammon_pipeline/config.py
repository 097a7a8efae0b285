"""The settings of a solve: defaults, a TOML file, and flags that override it."""

from __future__ import annotations

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from hypergammon.errors import InputError
from hypergammon.model.tables import CUBELESS, TableSpec, named
from hypergammon.rules.position import check_checkers
from hypergammon.rules.stakes import Score, parse_score
from hypergammon.storage.files import Location
from hypergammon.storage.zarr.reader import default_store
from hypergammon_pipeline.sizes import parse_size

MAX_CONFIG_BYTES = 65_536
TIGHTEST_TOLERANCE = 1e-15
_LIMITS = {"workers": 1024, "bands": 4096, "max_sweeps": 1_000_000, "timeout": 1_000_000}
_EXPECTED = {
    "tables": 'a list of names, such as ["cubeless", "cube"]',
    "parquet": "a path in quotes, or false",
    "memory": 'a size in quotes, such as "8GB"',
    "score": 'text such as "3,5"',
    **dict.fromkeys(("checkers", "workers", "bands", "max_sweeps"), "a whole number"),
    **dict.fromkeys(("tolerance", "timeout", "checkpoint_seconds"), "a number"),
    **dict.fromkeys(("extrapolation", "crawford", "repair"), "true or false"),
    **dict.fromkeys(("store", "scheduler"), "text in quotes"),
}


class Config(msgspec.Struct, frozen=True):
    """None stands for a default that depends on the other settings or on the machine."""

    checkers: int = 3
    tables: list[str] | str | None = None
    store: str | None = None
    parquet: str | bool = True
    workers: int | None = None
    scheduler: str | None = None
    bands: int | None = None
    tolerance: float | None = None
    max_sweeps: int = 1000
    extrapolation: bool = True
    memory: str | None = None
    score: str | None = None
    crawford: bool = False
    checkpoint_seconds: float | None = None
    timeout: float = 900.0
    repair: bool = False

    @property
    def store_location(self) -> str:
        return default_store(self.checkers) if self.store is None else self.store

    @property
    def parquet_location(self) -> str | None:
        if isinstance(self.parquet, str):
            return self.parquet
        return f"tables/hyper{self.checkers}.parquet" if self.parquet and self.money_tables else None

    @property
    def money_tables(self) -> list[TableSpec]:
        if self.tables is None:
            return [] if self.score else [CUBELESS]
        return named(self.tables.split(",") if isinstance(self.tables, str) else self.tables)

    @property
    def match_score(self) -> Score | None:
        return None if self.score is None else parse_score(self.score, self.crawford)

    @property
    def memory_bytes(self) -> int | None:
        return None if self.memory is None else parse_size(self.memory)

    def check(self) -> None:
        check_checkers(self.checkers)
        for name, limit in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not 1 <= value <= limit:
                raise InputError(f"{name} must be from 1 to {limit:,}, not {value}.")
        if self.tolerance is not None and not TIGHTEST_TOLERANCE <= self.tolerance < 1:
            raise InputError(
                f"tolerance must be at least {TIGHTEST_TOLERANCE} and below 1, not {self.tolerance}."
            )
        if self.checkpoint_seconds is not None and not self.checkpoint_seconds >= 0:
            raise InputError(f"checkpoint_seconds must be 0 or more, not {self.checkpoint_seconds}.")
        if self.workers is not None and self.scheduler is not None:
            raise InputError(
                "workers counts local threads, so it cannot go with a scheduler. Give one of them."
            )
        if self.crawford and self.score is None:
            raise InputError("crawford needs a score, such as --score 4,1.")
        if self.memory_bytes == 0:
            raise InputError("memory must be more than 0.")
        if (self.match_score, self.money_tables) == (None, []):
            raise InputError("tables is empty: name at least one, such as cubeless.")


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` under their proper names, each known and of the right type."""
    checked: dict[str, Any] = {}
    for key, value in settings.items():
        name = key.strip().lower().replace("-", "_")
        if name not in Config.__struct_fields__:
            close = difflib.get_close_matches(name, Config.__struct_fields__, n=1)
            hint = (
                f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(sorted(_EXPECTED))}."
            )
            raise InputError(f"there is no setting {key[:40]!r}. {hint}")
        if name in checked:
            raise InputError(f"{name} is set twice.")
        checked[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
        try:
            msgspec.convert({name: checked[name]}, Config)
        except msgspec.ValidationError:
            raise InputError(f"{name} must be {_EXPECTED[name]}, not {repr(value)[:40]}.") from None
    return checked


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_CONFIG_BYTES:,} bytes.")
        return _checked(tomllib.loads(data.decode("utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, which TOML must be. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{path} is not valid TOML: {cause}.") from None


def load_config(path: Location | None, overrides: Mapping[str, Any]) -> Config:
    """The file's settings, if there is a file, under the `overrides` that are not None."""
    settings = {} if path is None else _read(Path(path))
    given = _checked({name: value for name, value in overrides.items() if value is not None})
    if given.keys() & {"workers", "scheduler"}:
        settings = {name: value for name, value in settings.items() if name not in ("workers", "scheduler")}
    config = msgspec.convert(settings | given, Config)
    config.check()
    return config
