"""The sweep against the plain rules, on tables of arbitrary values."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypergammon.kernels.band import Band, release_workspaces
from hypergammon.kernels.board import hits
from hypergammon.kernels.schedule import families, fewest_slots, schedule
from hypergammon.model import index
from hypergammon.model.tables import CUBELESS, OUTCOMES
from hypergammon.rules.dice import ROLLS
from hypergammon.rules.moves import reachable_boards
from hypergammon_pipeline.solving.tasks import SweepBand
from hypergammon_pipeline.solving.tiles import Scratch, TileStore


def noise(movers, opponents, salt=0):
    """A value from 0 to 1 for each cell, so that no table of any size needs to be held."""
    cells = (np.asarray(movers, np.uint64) << np.uint64(20)) + np.asarray(opponents, np.uint64)
    mixed = (np.atleast_1d(cells) + np.uint64(salt << 50)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(40)) / 2.0**24


def handed_over(position, roll):
    """The ranks of the positions that a roll can leave, with the opponent on roll."""
    boards = reachable_boards(position, roll)
    return [index.rank(opponent) for _, opponent in boards], [index.rank(mover) for mover, _ in boards]


def plain_value(position):
    return sum(roll.ways * (-noise(*handed_over(position, roll))).max() for roll in ROLLS) / 36


def swept(checkers, start, stop, slots=400, dtype=np.float64):
    everyone = np.arange(index.side_count(checkers))

    def rows(sides, names):
        return {"equity": noise(sides[:, None], everyone).astype(dtype)}

    return Band(checkers, start, stop, slots, dtype).sweep(CUBELESS.columns, rows)[0]


def sample_movers(checkers, opponent, count, rng):
    """Legal unfinished movers, with more than their share on the bar and bearing off."""
    legal = np.flatnonzero(index.legal(checkers, opponents=slice(opponent, opponent + 1))[:, 0])[1:]
    highest = index.sides(checkers)[legal, 0]
    groups = legal, legal[highest == 25], legal[highest <= 7]
    return np.concatenate([rng.choice(group, count // 3) for group in groups])


@pytest.mark.parametrize("checkers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_every_position_agrees_with_the_plain_rules(checkers):
    n = index.side_count(checkers)
    table, values = noise(np.arange(n)[:, None], np.arange(n)).tolist(), swept(checkers, 0, n)
    for mover, opponent in np.argwhere(index.legal(checkers)).tolist():
        position = index.position_at(checkers, mover, opponent)
        expected = position.result or sum(
            -roll.ways * min(table[a][b] for a, b in zip(*handed_over(position, roll), strict=True)) / 36
            for roll in ROLLS
        )
        assert abs(values[mover, opponent] - expected) < 1e-15, position
    assert not values[~index.legal(checkers)].any()


@pytest.mark.parametrize(
    ("checkers", "dtype", "opponents"),
    [
        (2, np.float64, 30),
        (2, np.float32, 30),
        (3, np.float64, 40),
        pytest.param(3, np.float32, 40, marks=pytest.mark.slow),
        pytest.param(4, np.float64, 80, marks=pytest.mark.slow),
        pytest.param(4, np.float32, 20, marks=pytest.mark.slow),
    ],
)
def test_a_sample_agrees_with_the_plain_rules(checkers, dtype, opponents):
    rng = np.random.default_rng(checkers)
    blocks = np.flatnonzero((hits(checkers) == -1).any(axis=1))
    for opponent in [
        *rng.integers(1, index.side_count(checkers), opponents),
        *rng.choice(blocks, opponents // 2),
    ]:
        values = swept(checkers, int(opponent), int(opponent) + 1, dtype=dtype)[:, 0]
        for mover in sample_movers(checkers, opponent, 12, rng):
            position = index.position_at(checkers, mover, opponent)
            assert abs(values[mover] - plain_value(position)) < 4 * np.finfo(dtype).eps, position


@pytest.mark.parametrize(
    ("checkers", "opponents"),
    [
        (1, 30),
        (2, 30),
        (3, 10),
        pytest.param(4, 8, marks=pytest.mark.slow),
        pytest.param(5, 2, marks=pytest.mark.slow),
    ],
)
def test_outcomes_follow_the_best_equity_and_then_the_likeliest_win(checkers, opponents):
    salts = {name: salt for salt, name in enumerate(OUTCOMES.names, 1)}

    def value(name, movers, opponents):
        if name != "equity":
            return noise(movers, opponents, salts[name])
        return np.round(3 * noise(movers, opponents)) + 1e-13 * noise(movers, opponents, 9)  # Many near ties.

    def rows(sides, names):
        return {name: value(name, sides[:, None], np.arange(index.side_count(checkers))) for name in names}

    rng = np.random.default_rng(0)
    with_blocks = rng.permutation(np.flatnonzero((hits(checkers) == -1).any(axis=1)))[: opponents // 2]
    for opponent in [*rng.integers(1, index.side_count(checkers), opponents).tolist(), *with_blocks.tolist()]:
        band = Band(checkers, opponent, opponent + 1, fewest_slots(checkers), np.float64)
        results = band.sweep(OUTCOMES.columns, rows, band.best_plays(OUTCOMES.follows, rows))
        for mover in sample_movers(checkers, opponent, 12, rng):
            expected = np.zeros(5)
            for roll in ROLLS:
                cells = handed_over(index.position_at(checkers, mover, opponent), roll)
                theirs = {name: value(name, *cells) for name in ("equity", *salts)}
                tied = np.flatnonzero(theirs["equity"] <= theirs["equity"].min() + 1e-12)
                play = tied[theirs["win"][tied].argmin()]
                win, *mirrored = (theirs[name][play] for name in salts)
                expected += roll.ways / 36 * np.array([1 - win, *mirrored[2:], *mirrored[:2]])
            assert np.allclose([result[mover, 0] for result in results], expected, rtol=0, atol=2e-15)


@pytest.mark.parametrize("checkers", [2, 3])
def test_every_legal_play_is_listed_once_when_all_of_them_tie(checkers):
    rng, n = np.random.default_rng(1), index.side_count(checkers)
    for opponent in (index.rank((20, 20, 19)[:checkers]), int(rng.integers(1, index.first_on_bar(checkers)))):
        band = Band(checkers, opponent, opponent + 1, 100, np.float64)
        (plays,) = band.best_plays(OUTCOMES.follows, lambda sides, _: {"equity": np.zeros((len(sides), n))})
        by_roll = np.split(np.maximum(plays, ~plays), np.flatnonzero(plays >= 0) + 1)
        family, movers = families(checkers)[opponent], 2 ** n.bit_length()
        legal = np.flatnonzero(index.legal(checkers, opponents=slice(opponent, opponent + 1)))[1:].tolist()
        assert len(by_roll) == 21 * len(legal) + 1
        for mover in sample_movers(checkers, opponent, 30, rng):
            position, first = index.position_at(checkers, mover, opponent), 21 * legal.index(mover)
            listed = [
                [(family[play // movers], play % movers) for play in each]
                for each in by_roll[first : first + 21]
            ]
            expected = [sorted(zip(*handed_over(position, roll), strict=True)) for roll in ROLLS]
            assert sorted(listed) == sorted(expected), position


@pytest.mark.parametrize("checkers", [2, 3])
def test_the_bits_do_not_depend_on_the_band_or_the_slots(checkers):
    start = index.first_on_bar(checkers) - 40
    whole = swept(checkers, start, start + 60)
    tight = fewest_slots(checkers)
    pieces = swept(checkers, start, start + 17, tight), swept(checkers, start + 17, start + 60, tight + 3)
    assert np.hstack(pieces).tobytes() == whole.tobytes()


@given(st.integers(1, 4), st.floats(0, 0.999), st.integers(1, 80), st.integers(0, 30))
def test_a_schedule_has_each_helper_in_its_slot_when_it_is_read(checkers, where, width, spare):
    start = int(where * index.side_count(checkers))
    stop, slots = min(start + width, index.side_count(checkers)), fewest_slots(checkers) + spare
    in_slot, slot_of, results = {}, {}, []
    for side, slot, column, _ in schedule(checkers, start, stop, slots).tolist():
        in_slot[slot], slot_of[side] = side, slot
        assert slot < slots
        assert all(in_slot[slot_of[helper]] == helper for helper in hits(checkers)[side] if helper >= 0)
        results += [(side, column)] * (column >= 0)
    assert sorted(results) == [(side, side - start) for side in range(start, stop)]


@dataclass(frozen=True)
class NoiseColumn:
    row_edges: tuple
    column_edges: tuple

    def tile(self, row, column):
        movers, opponents = (
            np.arange(*self.row_edges[row : row + 2]),
            np.arange(*self.column_edges[column : column + 2]),
        )
        return noise(movers[:, None], opponents)


@pytest.mark.slow
def test_a_five_checker_task_agrees_with_the_plain_rules(tmp_path):
    start, n = index.rank((23, 17, 9, 4, 2)), index.side_count(5)
    stop = start + 3  # The last of these holds a point.
    sides = set(schedule(5, start, stop, 40)[:, 0].tolist())
    row_edges = tuple(sorted({0, n, *sides, *(side + 1 for side in sides)}))
    table = {"equity": NoiseColumn(row_edges, (0, start, stop, n))}
    new = Scratch(TileStore(str(tmp_path), row_edges), (0, start, stop, n)).fresh()
    SweepBand(Band(5, start, stop, 40, np.float64), 1, CUBELESS.columns, table, table, {"equity": new}).run()
    release_workspaces()
    values = np.vstack([new.tile(row, 1) for row in range(len(row_edges) - 1)])
    rng = np.random.default_rng(5)
    assert start * n > 2**32
    for opponent in range(start, stop):
        for mover in sample_movers(5, opponent, 90, rng):
            position = index.position_at(5, mover, opponent)
            assert abs(values[mover, opponent - start] - plain_value(position)) < 1e-15, position
