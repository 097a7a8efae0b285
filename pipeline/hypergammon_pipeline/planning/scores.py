"""Which match equities a run has to solve, and which tables those take."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from hypergammon import met
from hypergammon.model import match
from hypergammon.model.tables import TableSpec, with_needs
from hypergammon.rules.stakes import Score, Stakes
from hypergammon.storage.zarr.manifest import Manifest, MatchEquity
from hypergammon_pipeline.config import Config

_TOLERANCES_APART = 2
"""The most that two solves of a match equity differ by, if each is within the tolerance."""


def known_equities(config: Config, manifest: Manifest | None, are_named: bool) -> dict[Score, float]:
    """If the user has named the scores, only what was solved here and as asked counts. Otherwise any does."""
    tolerance = config.tolerance or match.TOLERANCE

    def serves(each: MatchEquity) -> bool:
        as_asked = config.asked_method in (None, each.method) and config.start in (None, each.start)
        return (
            each.jacoby == config.match_jacoby and each.tolerance <= tolerance and (as_asked or not are_named)
        )

    ships = not are_named and tolerance >= match.TOLERANCE
    known = met.shipped(config.checkers, config.match_jacoby) if ships else {}
    return known | {
        each.score: each.chance for each in (manifest.match_equities if manifest else []) if serves(each)
    }


def recorded_equities(config: Config, manifest: Manifest | None) -> dict[Score, dict[Score, float]]:
    """For each score that the store has, the equities that it was solved from, if they are good enough.

    It is not solved again from others that are only as good, such as a later release's.
    """
    known = known_equities(config, manifest, are_named=False)
    slack = _TOLERANCES_APART * (config.tolerance or match.TOLERANCE)
    return {
        each.score: dict(each.following)
        for each in (manifest.scores if manifest else [])
        if each.jacoby == config.match_jacoby
        and all(score in known and abs(known[score] - chance) <= slack for score, chance in each.following)
    }


def unknown_scores(scores: Iterable[Score], known: Mapping[Score, float]) -> list[Score]:
    """Those of `scores` that are not known, with the unknown ones that they lead to, shortest first."""
    lacking = {score for score in scores if score not in known}
    for score in reversed(match.scores_to(max((score.away for score in lacking), default=1))):
        if score in lacking:
            lacking |= match.following(score) - known.keys()
    return sorted(lacking, key=lambda score: (score.away + score.opponent_away, score))


def doubled_from(stakes: Stakes) -> Iterator[Stakes]:
    """The stakes whose tables that of `stakes` reads."""
    return (side.doubled() for side in (stakes, stakes.swapped()) if match.cube_is_live(side))


def useful_cubes(stakes: Stakes) -> list[Stakes]:
    """`stakes` and all that sensible doubles lead to, each after those that it reads."""
    later = (each for doubled in doubled_from(stakes) for each in useful_cubes(doubled))
    return list(dict.fromkeys([*later, stakes]))


def working_tables(scores: Sequence[Score], jacoby: bool) -> list[TableSpec]:
    """Stand-ins for the tables that the match equities of `scores` take."""
    equities = match.stand_in_equities()
    return with_needs(
        match.reading(equities, Stakes(score=each, match_jacoby=jacoby)).table for each in scores
    )
