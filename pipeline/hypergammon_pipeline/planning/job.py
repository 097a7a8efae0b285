"""All that one run is asked for, and the tables that it takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hypergammon.errors import InputError
from hypergammon.model import match
from hypergammon.model.tables import TABLES, WIN_ONLY
from hypergammon.rules.stakes import Score
from hypergammon.storage.zarr.manifest import Manifest
from hypergammon_pipeline.config import Config
from hypergammon_pipeline.planning.scores import (
    known_equities,
    recorded_equities,
    unknown_scores,
    working_tables,
)
from hypergammon_pipeline.planning.wanted import Wanted, money_wanted, score_wanted


@dataclass(frozen=True)
class Job:
    config: Config
    scores: Sequence[Score]
    """Those whose tables are solved one by one, and kept. The config's `match` adds others."""
    equities: Sequence[Score] = ()
    """Those that are named for their match equity alone."""
    has_money: bool = True

    @classmethod
    def of(cls, config: Config, scores: Sequence[Score] = ()) -> Job:
        if config.match_jacoby and not (scores or config.score or config.match):
            raise InputError("--match-jacoby needs --score or --match. For money, solve --tables jacoby.")
        return cls(config, [*scores, *filter(None, [config.match_score])])

    @property
    def match_scores(self) -> list[Score]:
        return match.reachable_scores(self.config.match or 0)

    def _of_scores(self, scores: Iterable[Score], manifest: Manifest | None) -> list[Wanted]:
        """Where a score's match equities are not yet known, other tables stand in for its own."""
        recorded = recorded_equities(self.config, manifest)
        others = {**match.stand_in_equities(), **known_equities(self.config, manifest, are_named=False)}
        return [
            each
            for score in map(match.trailer_first, scores)
            for each in score_wanted(self.config, recorded.get(score, others), score)
        ]

    def wanted(self, manifest: Manifest | None) -> list[Wanted]:
        """Every table that is to be kept, in the order of solving."""
        money = money_wanted(self.config, manifest) if self.has_money else []
        in_waves = [each._replace(in_waves=True) for each in self._of_scores(self.match_scores, manifest)]
        return [*money, *self._of_scores(self.scores, manifest), *in_waves]

    def unknown_equities(self, manifest: Manifest | None) -> list[Score]:
        """The scores whose match equities have to be solved."""
        if self.equities:
            return unknown_scores(self.equities, known_equities(self.config, manifest, are_named=True))
        kept = {*map(match.trailer_first, self.scores), *self.match_scores}
        new = kept - recorded_equities(self.config, manifest).keys()
        following = [each for score in new for each in match.following(score)]
        return unknown_scores(following, known_equities(self.config, manifest, are_named=False))

    def working(self, manifest: Manifest | None) -> list[Wanted]:
        """Stand-ins for the tables that are solved for those equities, and not kept."""
        tolerance = self.config.tolerance or match.TOLERANCE
        return [
            Wanted(table, table.tolerance if table == WIN_ONLY else tolerance, in_waves=True)
            for table in working_tables(self.unknown_equities(manifest), self.config.match_jacoby)
        ]

    def parquet_columns(self, manifest: Manifest | None) -> int:
        if not (self.has_money and self.config.parquet_location):
            return 0
        wanted = {each.table.name for each in self.wanted(manifest)}
        kept = (
            table
            for name, table in TABLES.items()
            if name in wanted or (manifest and manifest.finished(name))
        )
        return sum(len(table.columns) for table in kept)
