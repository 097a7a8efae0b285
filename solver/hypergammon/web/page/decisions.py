"""`/page/decision` and `/page/question`: what Play and Practise need of one moment of a game."""

from __future__ import annotations

from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hypergammon.analysis import wording
from hypergammon.analysis.choices import Topic, at_any_score, close_decision, each_choice, faced
from hypergammon.analysis.grading import Decision
from hypergammon.game.state import Game
from hypergammon.probe.table import consult
from hypergammon.rules.moves import Move
from hypergammon.rules.partial_plays import PartialPlay, moves_of_plays, partial_plays
from hypergammon.web.schemas import GameState, Strict
from hypergammon.web.tables import Served

router = APIRouter()


class GradedChoice(BaseModel):
    name: str
    action: str = Field(description="As /games/act takes it.")
    value: float = Field(description="Points per unit of cube, or the chance of winning the match.")
    loss: float
    normalised_loss: float = Field(description="On the scale of money play.")
    severity: str | None = Field(description="Null unless it is a mistake.")
    moves: tuple[Move, ...]

    @classmethod
    def of_each(cls, decision: Decision) -> list[Self]:
        """Best first."""
        game = decision.game
        moves = moves_of_plays(game.position, game.dice) if game.dice else {}
        return [
            cls(
                name=made.chosen,
                action="roll" if made.kind == "double" and made.chosen != "double" else made.chosen,
                value=made.choices[made.chosen],
                loss=made.loss * made.is_mistake,
                normalised_loss=made.normalised_loss * made.is_mistake,
                severity=wording.severity(made) if made.is_mistake else None,
                moves=moves.get(made.chosen, ()),
            )
            for made in each_choice(decision)
        ]


class DecisionRequest(Strict):
    game: GameState


class QuestionRequest(Strict):
    game: GameState = Field(description="Any game with the wanted rules.")
    topic: Topic = "any"
    seed: int


class ChoicesReply(BaseModel):
    choices: list[GradedChoice] = Field(description="Best first. None if the player can only roll.")
    partial_plays: list[PartialPlay] = Field(description="With dice. The last is the one before any move.")


@router.post("/decision")
def decision(asked: DecisionRequest, tables: Served) -> ChoicesReply:
    """Each choice of the player in turn with its cost, and how a play can be made move by move."""
    game = asked.game
    found = consult(tables.for_game(game), lambda view: faced(view, game))
    return ChoicesReply(
        choices=GradedChoice.of_each(found) if found else [],
        partial_plays=partial_plays(game.position, game.dice) if game.dice else [],
    )


@router.post("/question")
def question(asked: QuestionRequest, tables: Served) -> Game:
    """A close decision from a game of perfect play. In a match, the score is drawn too."""
    start = at_any_score(asked.game.rules, asked.seed)
    return consult(tables.for_game(start), lambda view: close_decision(view, start, asked.topic, asked.seed))
