"""The time and memory of `hypergammon analyse` over a money session, and the size of what it writes.

    python benchmarks/analysis.py --store tables/hyper3.zarr
    python benchmarks/analysis.py --games 10000 --files 10 --repeats 1 --keep report.html

The store needs the cube table. The session is the perfect player's against one that errs often.
"""

import argparse
import tempfile
from pathlib import Path
from random import Random

from measuring import measure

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
    parser.add_argument("--files", type=int, default=1, help="split the games between this many")
    parser.add_argument("--keep", type=Path, help="where to leave the HTML report")
    arguments = parser.parse_args()
    record = session(arguments.store, arguments.games)
    rolls = sum(bool(state.dice) for game in record.games for state in game.states)
    print(f"{arguments.games} games, {rolls:,} rolls. The target for 100 games is {TARGET_SECONDS} s.")
    with tempfile.TemporaryDirectory() as folder:
        share, paths = -(-arguments.games // arguments.files), []
        for first in range(0, arguments.games, share):
            paths.append(Path(folder, f"from-{first + 1}.mat"))
            part = MatchRecord(record.names, record.games[first : first + share])
            paths[-1].write_text(format_mat(part), encoding="utf-8")
        page = arguments.keep or Path(folder, "report.html")
        for name, flags in {"summary": [], "JSON": ["--json"], "HTML": ["--html", page]}.items():
            words = "analyse", *paths, "--store", arguments.store, *flags
            runs = [measure(*words) for _ in range(arguments.repeats)]
            seconds, size = [run.seconds for run in runs], len(runs[0].output)
            print(
                f"{name:8} {min(seconds):.2f} s (slowest of {arguments.repeats}: {max(seconds):.2f} s), "
                f"{runs[0].cpu_seconds:.1f} s of CPU, {runs[0].memory / 1e6:,.0f} MB of memory, "
                f"writes {(page.stat().st_size if name == 'HTML' else size) / 1e6:.2f} MB"
            )


if __name__ == "__main__":
    main()
