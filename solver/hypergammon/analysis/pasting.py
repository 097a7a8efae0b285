"""What to give `hypergammon eval` to see a decision's figures again."""

from __future__ import annotations

import shlex

from hypergammon.game.state import Game
from hypergammon.rules.ids import Situation


def xgid(game: Game) -> str:
    """With the player who decides at the bottom. A money score changes nothing, and may not fit an ID."""
    won = (game.score[1 - game.turn], game.score[game.turn]) if game.rules.length else None
    doubled = game.phase == "doubled"
    return Situation(game.position, game.stakes, game.dice, doubled, int(not doubled), won).xgid


def eval_flags(game: Game) -> list[str]:
    """For what an XGID cannot say."""
    return [] if game.rules.cube else ["--cubeless"]


def eval_command(game: Game, store: str | None) -> str:
    """`store` is None where `eval` needs no `--store`, or it is not known."""
    words = ["hypergammon", "eval", xgid(game), *eval_flags(game)]
    return shlex.join([*words, f"--store={store}"] if store else words)
