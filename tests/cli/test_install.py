"""The wheel, used outside the checkout from a folder that cannot be written to."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from helpers import COMMAND, ROOT, run


@pytest.mark.slow
def test_a_read_only_install_of_the_wheel_solves_and_exports(tmp_path, store1):
    if not shutil.which("uv"):
        pytest.skip("uv builds the wheel")
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    site, home = tmp_path / "site", tmp_path / "home"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
        assert "hypergammon/data/met3.csv" in wheel.namelist()
    for package in site.rglob("__init__.py"):  # Permissions would not stop root, but a file in the way does.
        (package.parent / "__pycache__").touch()
    home.mkdir()
    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def output(*command):
        return subprocess.run(
            command, cwd=home, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    assert str(site) in output(sys.executable, "-c", "import hypergammon; print(hypergammon.__file__)")
    output(*COMMAND, "solve", "--checkers", "1")
    status = json.loads(output(*COMMAND, "status", "--store", "tables/hyper1.zarr", "--json"))
    assert (
        status["tables"]["cubeless"] == run("status", "--store", store1, "--json").json["tables"]["cubeless"]
    )
    assert (home / "tables/hyper1.parquet").is_file()

    # A stranger has one file, and no store.
    output(*COMMAND, "export", "--store", "tables/hyper1.zarr", "--format", "compact", "--out", "hyper1.zip")
    shutil.move(home / "tables/hyper1.parquet", home)
    shutil.rmtree(home / "tables")
    solved = run("eval", "13 v 20", "--store", store1, "--json").json["equity"]
    for name in ("hyper1.parquet", "hyper1.zip"):
        found = json.loads(output(*COMMAND, "eval", "13 v 20", "--store", name, "--json"))["equity"]
        assert found == pytest.approx(solved, abs=5e-5 if name.endswith(".zip") else 0)
