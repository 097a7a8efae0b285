"""The HTTP service under load: `eval` with a roll, its speed and memory, alone and beside analyses.

    python benchmarks/web.py --store tables/hyper3.zarr
    python benchmarks/web.py --requests 5000    # a quick look

The store needs the cube table. Positions are drawn evenly from all legal ones, which is the worst case for
the cache of chunks. Each client keeps its connection, and asks again as soon as it has an answer.
"""

import argparse
import asyncio
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from random import Random
from statistics import quantiles
from urllib.parse import urlencode

import psutil
from analysis import session
from measuring import COMMAND

from hypergammon import HypergammonError, Position, open_table
from hypergammon.model import index
from hypergammon.records.writer import format_mat
from hypergammon.web.limits import MAX_GAMES

TARGETS = "300 requests a second, a 99th percentile under 100 ms, 1.5 GB, and flat memory"


def look_ups(checkers: int) -> Iterator[bytes]:
    draw, sides = Random(1), [tuple(side) for side in index.sides(checkers).tolist()]
    for stakes in cycle([{}, {"cube": 1}, {"owner": "mover"}]):
        with suppress(HypergammonError):  # Both sides are on one point.
            position = Position(draw.choice(sides), draw.choice(sides))
            query = urlencode(
                {"position": position, "roll": f"{draw.randint(1, 6)}{draw.randint(1, 6)}"} | stakes
            )
            yield f"GET /api/v1/eval?{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


async def client(port: int, requests: Iterator[bytes]) -> list[float]:
    """The seconds that each took. A library's client would use more of the machine than the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    seconds = []
    for request in requests:
        began = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        assert head.startswith(b"HTTP/1.1 200"), body
        seconds.append(time.perf_counter() - began)
    writer.close()
    return seconds


async def load(
    label: str, server: psutil.Process, port: int, clients: int, requests: Iterator[bytes]
) -> None:
    began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    each = await asyncio.gather(*(client(port, requests) for _ in range(clients)))
    seconds = [one for some in each for one in some]
    percentiles = quantiles(seconds, n=100, method="inclusive")
    print(
        f"{label:>22}: {len(seconds) / (time.perf_counter() - began):5.0f} a second, "
        f"median {1000 * percentiles[49]:3.0f} ms, 99th percentile {1000 * percentiles[98]:3.0f} ms, "
        f"slowest {1000 * max(seconds):4.0f} ms, "
        f"{1000 * (sum(server.cpu_times()[:2]) - cpu) / len(seconds):.2f} ms of CPU each, "
        f"{server.memory_info().rss / 1e6:,.0f} MB",
        flush=True,
    )


async def measure(arguments: argparse.Namespace, server: psutil.Process, port: int) -> None:
    requests, step = look_ups(open_table(arguments.store).checkers), arguments.requests // 10
    for done in range(step, arguments.requests + 1, step):
        await load(f"to request {done:,}", server, port, arguments.clients, islice(requests, step))

    mat = format_mat(session(arguments.store, arguments.games)).encode()
    upload = b"POST /api/v1/analyse HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (
        len(mat),
        mat,
    )
    (alone,) = await client(port, iter([upload]))
    print(f"An analysis of {arguments.games:,} games ({len(mat) / 1e6:.2f} MB) takes {alone:.1f} s alone.")
    for clients in (1, arguments.clients):
        analysis = asyncio.create_task(client(port, iter([upload])))
        meanwhile = iter(lambda task=analysis: None if task.done() else next(requests), None)
        await load(f"{clients} beside it", server, port, clients, meanwhile)
        print(f"{'':24}The analysis took {(await analysis)[0]:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--store", default="tables/hyper3.zarr")
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--games", type=int, default=MAX_GAMES, help="in the analysis")
    arguments = parser.parse_args()
    print(f"The targets are {TARGETS}.")
    command = [*COMMAND, "web", "--store", arguments.store, "--port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = re.search(r":(\d+)/ and", line := server.stderr.readline())
            assert port, line
            asyncio.run(measure(arguments, server, int(port[1])))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
