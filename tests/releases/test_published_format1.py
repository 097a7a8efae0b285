"""Published files of format 1, opened in the place of a store. A failure here means a broken promise."""

import shutil

import pytest
import xarray as xr
import zarr

from helpers import DATA, reference, run
from hypergammon import Score, Stakes, open_table

COMPACT = DATA / "compact1" / "hyper1.zip"
ROWS = reference("values1.csv")
COLUMNS = [name for name in ROWS[0] if name != "position"]


def furthest_from_the_reference(location):
    with open_table(location) as table:
        pairs = [(table.values(row["position"]), row) for row in ROWS]
    return max(abs(values[name] - float(row[name])) for values, row in pairs for name in COLUMNS)


def test_the_released_parquet_export_answers_look_ups(tmp_path):
    shutil.unpack_archive(DATA / "format1" / "parquet.zip", tmp_path)
    assert furthest_from_the_reference(tmp_path / "hyper1.parquet") < 1e-12


def test_a_compact_file_answers_look_ups_and_verifies():
    assert furthest_from_the_reference(COMPACT) < 5e-5 + 1e-12
    done = run("verify", COMPACT, "--sample", 20)
    assert done.code == 0 and "cubeless: 20 positions obey" in done.out


def test_a_compact_file_has_its_match_score(tmp_path):
    shutil.unpack_archive(DATA / "format1" / "finished.zip", tmp_path)
    compact, store = open_table(COMPACT), open_table(tmp_path)
    for stakes in (Stakes(score=Score(3, 2)), Stakes(2, "opponent", score=Score(2, 3))):
        for row in ROWS[::20]:
            exact = store.equity(row["position"], stakes)
            assert compact.equity(row["position"], stakes) == pytest.approx(exact, abs=1.25e-5)


def test_xarray_opens_a_compact_file():
    with zarr.storage.ZipStore(COMPACT, mode="r") as zipped:
        assert xr.open_zarr(zipped, chunks=None).equity[6, 6].item() == pytest.approx(1.25)
