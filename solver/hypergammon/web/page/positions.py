"""`/page/position`: `/eval` as Explore needs it, with the address of each position that is one step away."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Annotated

import fastapi
from pydantic import BaseModel, Field

from hypergammon.errors import NotSolvedError
from hypergammon.model import index, match
from hypergammon.model.tables import TIE
from hypergammon.probe.query import Query
from hypergammon.probe.table import consult
from hypergammon.probe.valuation import CubeAction
from hypergammon.probe.view import View
from hypergammon.rules.dice import Roll
from hypergammon.rules.ids import Situation
from hypergammon.rules.moves import Move
from hypergammon.rules.partial_plays import moves_of_plays
from hypergammon.rules.position import Position
from hypergammon.rules.stakes import Score, Stakes
from hypergammon.web.schemas import options_of
from hypergammon.web.tables import Served, ServedTables

router = fastapi.APIRouter()

_USUAL_MATCH = 5

Address = dict[str, str]
"""The parameters of this route that give a situation."""

PositionOptions = options_of(
    Query,
    "PositionOptions",
    position=(str | None, Field(default=None, description="By default, the starting position.")),
    top=(bool, Field(default=False, description="Whether the side on roll sits at the top.")),
)


class DrawnPlay(BaseModel):
    name: str
    value: float
    loss: float
    win: float | None = Field(description="The mover's chance of winning the game afterwards, with no cube.")
    moves: tuple[Move, ...]
    leads_to: Address


class CubeOptions(BaseModel):
    action: str
    options: dict[str, float]
    best: str = Field(description="The option that both sides' best actions lead to.")
    taken: Address


class Verdict(BaseModel):
    values: dict[str, float] = Field(description="Every solved money column.")
    value: float | None
    cube_action: CubeOptions | None
    plays: list[DrawnPlay]


class ExploredPosition(BaseModel):
    address: Address
    turned: Address = Field(description="The same board with the other side on roll.")
    position: Position
    top: bool
    stakes: Stakes | None
    roll: Roll | None
    result: int = Field(description="1, 2 or 3 if the side on roll has won, and negative if it has lost.")
    xgid: str
    gnubg_id: str
    verdict: Verdict | None = None
    unsolved: str | None = Field(default=None, description="Why there is no verdict.")


def _address(situation: Situation) -> Address:
    stakes = situation.stakes
    score = stakes.score if stakes else None
    parameters = {
        "position": situation.position,
        "roll": situation.roll,
        **(asdict(stakes) if stakes else {"cubeless": True}),
        "score": score and f"{score.away},{score.opponent_away}",
        "crawford": score and score.crawford,
        "top": not situation.player,
    }
    return {name: str(value).lower() for name, value in parameters.items() if value and value != "centred"}


def _handed_over(situation: Situation, position: Position) -> Address:
    """`position` has the other side on roll."""
    stakes = situation.stakes
    return _address(Situation(position, stakes and stakes.swapped(), player=1 - situation.player))


def _cube_options(situation: Situation, stakes: Stakes, action: CubeAction) -> CubeOptions:
    answers = {"take": action.take, "pass": action.drop, "beaver": action.beaver}
    doubled = {f"double, {answer}": value for answer, value in answers.items() if value is not None}
    return CubeOptions(
        action=str(action),
        options={"no double": action.no_double, **doubled},
        best=f"double, {action.response}" if action.double else "no double",
        taken=_address(replace(situation, stakes=stakes.doubled(), roll=None)),
    )


def _verdict(view: View, situation: Situation) -> Verdict:
    stakes, position, roll = situation.stakes, situation.position, situation.roll
    valuation = view.valuation(stakes)
    found = view.evaluate(position, roll, stakes)
    ranked, moves = found.plays or [], moves_of_plays(position, roll) if roll else {}
    noise = 2 * valuation.rounding + (10 * match.TOLERANCE if stakes and stakes.score else TIE)
    plays = [
        DrawnPlay(
            name=play.play,
            value=play.equity,
            loss=loss if (loss := ranked[0].equity - play.equity) > noise else 0.0,
            win=1 - view.reader.cell("win", *index.cell(play.position)) if "win" in view.columns else None,
            moves=moves[play.play],
            leads_to=_handed_over(situation, play.position),
        )
        for play in ranked
    ]
    cube = None
    if stakes and found.cube_action and match.cube_is_live(stakes):
        cube = _cube_options(situation, stakes, found.cube_action)
    return Verdict(values=found.values, value=found.value, cube_action=cube, plays=plays)


def _usual_stakes(view: View, carried: Stakes | None) -> Stakes | None:
    """For money with the cube, if the store has it. A file may have no cube, or only a match."""
    if "cube_owned" in view.columns:
        return carried or Stakes()
    scores = [Score(away, away) for away in range(_USUAL_MATCH, 0, -1)]
    scores += [each.score for each in view.reader.manifest.scores]
    matches = [Stakes(score=score, match_jacoby=rule) for score in scores for rule in (False, True)]
    for stakes in [None] if carried else [None, *matches]:
        with suppress(NotSolvedError):
            return view.valuation(stakes).stakes
    return carried or Stakes()


def _situation(query: Query, top: bool, tables: ServedTables) -> Situation:
    given, stakes = query.read(tables.rules().checkers)
    if stakes is None and not query.cubeless:
        stakes = given.stakes or Stakes()
        if not (stakes.score or tables.solves_missing):
            stakes = consult(tables.source.open([]), lambda view: _usual_stakes(view, given.stakes))
    roll = None if given.position.finished else given.roll
    return Situation(given.position, stakes, roll, player=0 if top else given.player)


@router.get("/position")
def explore(options: Annotated[PositionOptions, fastapi.Query()], tables: Served) -> ExploredPosition:  # type: ignore[valid-type]
    """Stakes that are not solved are no error here, so that the position can still be shown and changed."""
    asked, checkers = dict(vars(options)), tables.rules().checkers
    top, text = asked.pop("top"), asked.pop("position")
    query = Query(position=str(Position.start(checkers)) if text is None else text, **asked)
    situation = _situation(query, top, tables)
    explored = ExploredPosition(
        address=_address(situation),
        turned=_handed_over(situation, situation.position.swapped()),
        position=situation.position,
        top=not situation.player,
        stakes=situation.stakes,
        roll=situation.roll,
        result=situation.position.result,
        xgid=situation.xgid,
        gnubg_id=situation.gnubg_id,
    )
    try:
        table = tables.source.open([situation.stakes], checkers)
        explored.verdict = consult(table, lambda view: _verdict(view, situation))
    except NotSolvedError as error:
        explored.unsolved = str(error)
    return explored
