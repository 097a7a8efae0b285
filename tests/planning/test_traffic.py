"""`plan`'s requests and traffic, against those counted in real solves of a split table."""

import math

import distributed
import pytest

import hypergammon_pipeline
from helpers import run
from hypergammon.storage.files.folder import Folder


@pytest.fixture
def requests(monkeypatch):
    """The bytes of each request that a folder gets, as S3 would count them."""
    sizes, read, write, delete = [], Folder.read, Folder.write, Folder.delete

    def counted_read(self, key):
        data = read(self, key)
        sizes.append(0 if data is None else len(data))
        return data

    def counted_write(self, key, *parts, **options):
        sizes.append(sum(memoryview(part).nbytes for part in parts))
        write(self, key, *parts, **options)

    def counted_delete(self, prefix):
        files = sum(path.is_file() for path in (self.root / prefix).rglob("*"))
        sizes.extend([0] * max(1, 2 * math.ceil(files / 1000)))  # A listing and a deletion for each page.
        delete(self, prefix)

    for name, method in {"read": counted_read, "write": counted_write, "delete": counted_delete}.items():
        monkeypatch.setattr(Folder, name, method)
    return sizes


@pytest.mark.full
@pytest.mark.parametrize("workers", [2, 4, 8])
def test_plan_is_within_a_tenth_of_what_is_counted(store, store3, requests, workers):
    flags = "--nodes", workers, "--workers", 1, "--split", workers, "--memory", "4GB"
    plan = run("plan", *flags, "--store", store, "--checkpoint-seconds", 1e6, "--no-parquet", "--json").json
    requests.clear()
    private = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=workers, threads_per_worker=1, memory_limit=0, **private) as client:
        settings = {"split": workers, "memory": "4GB", "checkpoint_seconds": 1e6, "parquet": False}
        status = hypergammon_pipeline.solve(client=client, store=store, **settings)
    print(f"{workers} workers: {len(requests)} {sum(requests)}, planned {plan['requests']} {plan['traffic']}")
    assert (plan["requests"], plan["traffic"]) == pytest.approx((len(requests), sum(requests)), rel=0.1)
    laptop = run("status", "--store", store3, "--json").json
    assert status["tables"]["cubeless"]["sha256"] == laptop["tables"]["cubeless"]["sha256"]
