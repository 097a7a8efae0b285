"""The Parquet of one match score."""

import json

import pyarrow.parquet as pq
import pytest

from forgery import rewrite_parquet, with_value
from helpers import run
from hypergammon import Position, Score, Stakes, open_table

SCORE = Score(3, 2)
CUBES = {"centred": (1, "centred")} | {
    f"{name}_{cube}": (cube, owner)
    for cube in (2, 4)
    for name, owner in (("owned", "mover"), ("opponent", "opponent"))
}
COLUMNS = {
    f"mwc_{score.away}_{score.opponent_away}_{name}": Stakes(*cube, score=score)
    for score in (SCORE, SCORE.swapped())
    for name, cube in CUBES.items()
}


def export(store, out, *flags):
    done = run("export", "--store", store, "--format", "parquet", "--out", out, *flags)
    assert done.code == 0, done.err
    return out


@pytest.fixture
def out(scores1, tmp_path):
    return export(scores1, tmp_path / "score.parquet", "--score", "3,2")


def test_the_columns_are_the_chances_of_not_doubling_for_every_cube_and_each_side(scores1, out):
    table, rows = open_table(scores1), pq.read_table(out)
    assert rows.column_names[4:-2] == list(COLUMNS) and len(rows) == 652
    for row in rows.to_pylist()[::7]:
        position = Position([row["mover_1"]], [row["opponent_1"]])
        for name, stakes in COLUMNS.items():
            action = table.cube_action(position, stakes)
            assert row[name] == (action.no_double if action else table.equity(position, stakes))


def test_either_way_round_gives_the_same_bytes(scores1, out):
    assert export(scores1, out.with_name("other"), "--score", "2, 3").read_bytes() == out.read_bytes()


@pytest.mark.parametrize(("flags", "error"), [([], 1e-15), (["--float32"], 1e-7)])
def test_it_is_read_back_and_verified_with_no_store(scores1, tmp_path, flags, error):
    out = export(scores1, tmp_path / "out", "--score", "3,2", *flags)
    store, exported = open_table(scores1), open_table(out)
    for stakes in (*COLUMNS.values(), Stakes(16, "mover", score=SCORE)):
        for position in ("24 v 13", "6 v 6", "off v 20"):
            assert abs(exported.equity(position, stakes) - store.equity(position, stakes)) < error
    assert "3-away 2-away: 50 positions obey" in run("verify", out, "--sample", 50).out
    assert "lacks the score 4-away 2-away" in run("eval", "6 v 6", "--store", out, "--score", "4,2").error


def test_verify_finds_a_wrong_chance(out):
    name = "mwc_2_3_opponent_2"
    rewrite_parquet(out, lambda table: with_value(table, name, 300, table[name][300].as_py() + 1e-6))
    assert "breaks the rules: mwc_" in run("verify", out).error


@pytest.mark.parametrize("following", [[], "flat"])
def test_a_description_with_wrong_match_equities_is_refused(out, following):
    def edit(table):
        described = json.loads(table.schema.metadata[b"hypergammon"])
        pairs = described["match"]["following"]
        described["match"]["following"] = following and [[score, 0.5] for score, _ in pairs]
        return table.replace_schema_metadata({"hypergammon": json.dumps(described)})

    rewrite_parquet(out, edit)
    assert "is damaged: its description" in run("verify", out).error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--score", "4,2"], "--score 4,2"),
        (["--score", "2,1"], "post-Crawford is not solved"),
        (["--score", "three"], "not a score"),
        (["--crawford"], "--crawford needs a --score"),
        (["--score", "3,2", "--columns", "equity"], "--columns is for money tables"),
        (["--score", "3,2", "--format", "gnubg"], "--score is for --format parquet"),
    ],
)
def test_bad_flags_are_named(scores1, tmp_path, flags, message):
    assert message in run("export", "--store", scores1, "--out", tmp_path / "out", *flags).error
    assert not list(tmp_path.iterdir())
