"""docker-compose.yml, without a Docker engine: as Compose reads it, and its commands as plain processes."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tomllib
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cluster_rig import GAME, PATIENCE, Rig, free_ports, laptop_sha256, posix_only, tool, weed_ports
from helpers import ROOT, run

HOME = "/home/hypergammon"


@pytest.fixture(scope="module")
def services():
    words = [tool("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    done = subprocess.run(words, cwd=ROOT, env={}, capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_the_lock_file_pins_every_dependency_within_its_range():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)
    locked = dict(line.split("==") for line in lines)
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project, extras = settings["project"], settings["project"]["optional-dependencies"]
    wanted = [*project["dependencies"], *extras["plot"], *extras["notebooks"], *extras["web"]]
    for each in map(Requirement, [*wanted, *settings["build-system"]["requires"]]):
        if not each.marker or each.marker.evaluate({"sys_platform": "linux"}):
            assert each.name == project["name"] or locked[canonicalize_name(each.name)] in each.specifier


def test_the_image_is_not_root_and_is_sent_all_that_it_copies():
    steps = [line.split() for line in (ROOT / "Dockerfile").read_text().splitlines() if line[:1].isupper()]
    assert [step[1] for step in steps if step[0] == "USER"] == ["hypergammon"]
    assert ["WORKDIR", HOME] in steps
    copied = {word for step in steps if step[0] == "COPY" for word in step[1:-1] if word[0] != "-"}
    sent = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] == "!"}
    assert copied == sent and all((ROOT / name).exists() for name in copied)


@pytest.mark.slow
def test_ports_are_published_on_loopback_only(services):
    published = {(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])}
    assert published == {(name, "127.0.0.1") for name in ("scheduler", "jupyter", "web")}
    assert "container_name" not in services["worker"]  # That would stop it from scaling.


class Loopback:
    """Runs services with their hosts, ports and folders moved onto this machine, and nothing else changed."""

    def __init__(self, rig, services):
        self.rig, self.services, self.weed = rig, services, weed_ports(rig)
        self.ports = dict(zip(["8786", "8787", "8790", "8888", "8000"], free_ports(5), strict=True))
        self.paths = {"/data": rig.folder / "data"}
        self.ports["8333"] = self.weed["-s3.port"]

    def moved(self, text):
        text = re.sub(r"0\.0\.0\.0|(?<=//)(s3|scheduler)(?=:)", "127.0.0.1", text)
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda found: str(self.ports[found[0]]), text)
        flag, equals, value = text.rpartition("=")
        return f"{flag}{equals}{self.paths.get(value, value)}"

    def words(self, command):
        program = Path(sys.executable).with_name(command[0])
        return [program if program.exists() else tool(command[0]), *map(self.moved, command[1:])]

    def start(self, name, *more):
        service = self.services[name]
        command = ["weed", *service["command"]] if name == "s3" else service["command"]
        environment = {key: self.moved(value) for key, value in service.get("environment", {}).items()}
        environment |= {"HOME": str(self.rig.folder)} if name == "jupyter" else {}
        process = self.rig.start(name, *self.words(command), *more, environment=environment)
        if "healthcheck" in service:
            check = self.words(service["healthcheck"]["test"][1:])
            process.wait_for(lambda: subprocess.run(check, capture_output=True).returncode == 0, "health")
        return process


@pytest.mark.slow
@posix_only
def test_the_services_solve_through_s3_to_the_parquet_file(services, tmp_path):
    tool("weed")
    with Rig(tmp_path) as rig:
        machine = Loopback(rig, services)
        (tmp_path / "data").mkdir()
        machine.start("s3", *(f"{flag}={port}" for flag, port in machine.weed.items()))
        bucket = machine.start("bucket")
        machine.start("scheduler")
        for _ in range(services["worker"]["deploy"]["replicas"]):
            [machine.ports["8790"]] = free_ports(1)
            machine.start("worker", "--host", "127.0.0.1").says("Registered to")
        assert bucket.finish().code == 0, bucket.log

        config = services["solve"]["command"][-1]
        (tmp_path / "cluster.toml").write_text(machine.moved((ROOT / config).read_text()))
        machine.paths[config] = tmp_path / "cluster.toml"
        solve = machine.start("solve", *GAME)
        done = solve.finish()
    assert done.code == 0 and "2 workers passed the check" in done.err, done.err
    [volume] = services["solve"]["volumes"]
    assert volume in services["jupyter"]["volumes"]
    parquet = solve.folder / Path(volume["target"]).relative_to(HOME) / "hyper3.parquet"
    equity = pq.read_table(parquet)["equity"].to_numpy()
    assert hashlib.sha256(equity.astype("<f8").tobytes()).hexdigest() == laptop_sha256()
    assert run("verify", parquet, "--sample", 20).code == 0


@pytest.mark.slow
@posix_only
def test_jupyter_makes_a_token_and_asks_for_it(services, tmp_path):
    pytest.importorskip("jupyterlab")
    with Rig(tmp_path) as rig:
        machine = Loopback(rig, services)
        # The tests may run as root, and nothing here should look for extensions or updates on the internet.
        jupyter = machine.start("jupyter", "--allow-root", "--LabApp.extension_manager=readonly")
        jupyter.says("Use Control-C")
        server = psutil.Process(jupyter.popen.pid)
        jupyter.wait_for(
            lambda: any(each.status == "LISTEN" for each in server.net_connections()), "listening"
        )
        token = re.search(r"token=(\w{32,})", jupyter.log)[1]
        url = machine.moved("http://127.0.0.1:8888/api/contents")
        with urllib.request.urlopen(f"{url}?token={token}", timeout=PATIENCE) as answer:
            assert answer.status == 200
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(url, timeout=PATIENCE)


@pytest.mark.slow
@posix_only
def test_the_board_solves_its_tables_into_its_volume(services, tmp_path):
    with Rig(tmp_path) as rig:
        machine = Loopback(rig, services)
        web = machine.start("web", "--checkers", 1)
        web.says("the solve is done")
        url = machine.moved("http://127.0.0.1:8000/api/v1/eval?position=6+v+6")
        with urllib.request.urlopen(url, timeout=PATIENCE) as answer:
            assert json.load(answer)["win"] == pytest.approx(0.8125)
    [volume] = services["web"]["volumes"]
    assert (web.folder / Path(volume["target"]).relative_to(HOME) / "hyper1.zarr").is_dir()
