"""A game or match that a site can embed, and players for it: the perfect one, and a bot of any level."""

from hypergammon.game.levels import Bot
from hypergammon.game.player import PerfectPlayer
from hypergammon.game.state import Game, Rules

__all__ = ["Bot", "Game", "PerfectPlayer", "Rules"]
