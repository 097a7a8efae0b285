"""How long `hypergammon analyse` takes over a 100-game money session, from start-up to its last byte.

    python benchmarks/analysis.py --store tables/hyper3.zarr

The store needs the cube table. The session is the perfect player's against one that errs often.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from hypergammon import open_table
from hypergammon.game import Game, PerfectPlayer, Rules
from hypergammon.records.record import GameRecord, MatchRecord
from hypergammon.records.writer import format_mat

TARGET_SECONDS = 5


def session(store: str, games: int) -> MatchRecord:
    with open_table(store) as table:
        player, random = PerfectPlayer(table), Random(1)
        game, records = Game.start(Rules(checkers=table.checkers)), []
        for number in range(1, games + 1):
            states = [game]
            while not game.over:
                if game.dice and game.turn and random.random() < 0.3:
                    game = game.act(random.choice(list(player.choices(game))[:3]))
                elif (action := player.choose(game)) != "roll":
                    game = game.act(action)
                elif (game := game.roll(random.randint(1, 6), random.randint(1, 6))).phase == "opening":
                    continue
                states.append(game)
            records.append(GameRecord(number, tuple(states)))
            game = game.next_game()
    return MatchRecord(("perfect", "careless"), tuple(records))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--store", default="tables/hyper3.zarr")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    record = session(arguments.store, arguments.games)
    rolls = sum(bool(state.dice) for game in record.games for state in game.states)
    print(f"{arguments.games} games, {rolls:,} rolls. The target for 100 games is {TARGET_SECONDS} s.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "session.mat")
        path.write_text(format_mat(record), encoding="utf-8")
        command = [sys.executable, "-m", "hypergammon_pipeline", "analyse", path, "--store", arguments.store]
        outputs = {"summary": [], "JSON": ["--json"], "HTML": ["--html", Path(folder, "report.html")]}
        for name, flags in outputs.items():
            seconds = []
            for _ in range(arguments.repeats):
                start = time.perf_counter()
                subprocess.run([*command, *flags], check=True, capture_output=True)
                seconds.append(time.perf_counter() - start)
            print(f"{name:8} {min(seconds):.2f} s (slowest of {arguments.repeats}: {max(seconds):.2f} s)")


if __name__ == "__main__":
    main()
