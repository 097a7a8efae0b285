"""Solving matches: the match equities score by score, and the tables of one score."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Mapping

from hypergammon import met
from hypergammon.model import match
from hypergammon.model.iteration import ORDERED
from hypergammon.rules.stakes import Score
from hypergammon.storage.zarr.manifest import MatchEquity, SolvedScore
from hypergammon_pipeline.planning.wanted import score_wanted
from hypergammon_pipeline.sizes import format_duration
from hypergammon_pipeline.solving.scores import Scores
from hypergammon_pipeline.solving.solver import Solver

log = logging.getLogger("hypergammon")


def _with_following(scores: Iterable[Score], known: Mapping[Score, float]) -> list[Score]:
    """Those of `scores` that are not known, with the unknown ones that they lead to, shortest first."""
    lacking = {score for score in scores if score not in known}
    for score in reversed(match.scores_to(max((score.away for score in lacking), default=1))):
        if score in lacking:
            lacking |= match.following(score) - known.keys()
    return sorted(lacking, key=lambda score: (score.away + score.opponent_away, score))


def solve_equities(solver: Solver, wanted: Iterable[Score], are_named: bool) -> dict[Score, float]:
    """The match equities of `wanted`, trailer first. Each is stored as soon as it is solved.

    If the user has named them, they are solved here and as asked. Otherwise any that are known will do.
    """
    manifest, config = solver.manifest, solver.config
    tolerance, method = config.tolerance or match.TOLERANCE, config.asked_method

    def serves(each: MatchEquity) -> bool:
        as_asked = method in (None, each.method) and config.start in (None, each.start)
        return each.tolerance <= tolerance and (as_asked or not are_named)

    known = met.shipped(manifest.checkers) if not are_named and tolerance >= match.TOLERANCE else {}
    known |= {each.score: each.chance for each in manifest.match_equities if serves(each)}
    waiting = _with_following(wanted, known)
    if not waiting:
        return known
    began, scores = time.monotonic(), Scores(solver, waiting, tolerance)
    log.info("solving the match equities of %d scores", len(waiting))

    def solve(score: Score) -> None:
        # Rounded as in the CSV file, so that what is stored is what is printed.
        chance = round(scores.equity(known, score), met.DIGITS if tolerance >= match.TOLERANCE else 15)
        with solver.store.changing():
            known[score] = chance
            others = [each for each in manifest.match_equities if each.score != score]
            manifest.match_equities = [
                *others,
                MatchEquity(score, chance, tolerance, method or ORDERED, config.start),
            ]
            done, spent = len(known.keys() & set(waiting)), format_duration(time.monotonic() - began)
        log.info("%s: %.8f (%d of %d, %s so far)", score, chance, done, len(waiting), spent)

    solver.side_by_side(waiting, lambda score: list(match.following(score)), solve, scores.at_once)
    return known


def solve_score(solver: Solver, score: Score) -> None:
    """Solve and keep the tables for every cube at `score`, for both sides."""
    score = match.trailer_first(score)
    following = sorted(match.following(score))
    known = solve_equities(solver, following, are_named=False)
    equities = {each: known[each] for each in following}
    log.info("solving the tables of %s", score)
    solver.solve_all(score_wanted(solver.config, equities, score))
    with solver.store.changing():
        others = [each for each in solver.manifest.scores if each.score != score]
        solver.manifest.scores = [*others, SolvedScore(score, list(equities.items()))]
