"""`/page/review`: `/analyse` as Review needs it, for several files, with each game's course and mistakes."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Base64Bytes, BaseModel, Field

from hypergammon.analysis import analyse, wording
from hypergammon.analysis.grading import Decision, Event, GameAnalysis
from hypergammon.analysis.report import analyses_of
from hypergammon.analysis.totals import Unit, unit_of
from hypergammon.errors import InputError
from hypergammon.game.state import Game
from hypergammon.records.files import count_games
from hypergammon.records.record import MatchRecord
from hypergammon.web.documents import TotalsReply
from hypergammon.web.limits import Work, Workload, check_games
from hypergammon.web.page.decisions import GradedChoice
from hypergammon.web.schemas import Strict, options_of
from hypergammon.web.tables import Served, ServedTables

router = APIRouter()

ReviewOptions = options_of(analyse, "ReviewOptions", ("keep_going", "progress"), payoffs=(str | None, None))

MAX_FILES = 1_000


class SentFile(Strict):
    name: str = Field(max_length=255, description="Only shown: no file is opened by it.")
    content: Base64Bytes


class ReviewRequest(Strict):
    files: list[SentFile] = Field(max_length=MAX_FILES)


class ShownMistake(BaseModel):
    event: int = Field(description="The equity after it is the one after this place in `equities`.")
    move: int
    player: int
    game: Game
    chosen: GradedChoice
    best: GradedChoice


class ReviewedGame(BaseModel):
    file: str
    names: tuple[str, str]
    unit: Unit
    title: str
    outcome: str
    equities: list[float] = Field(description="Player 0's, at the start and after each roll and decision.")
    mistakes: list[ShownMistake]


class ReviewedRecord(BaseModel):
    file: str
    headline: str
    notes: tuple[str, ...]


class ReviewReply(BaseModel):
    players: list[TotalsReply]
    records: list[ReviewedRecord]
    games: list[ReviewedGame]
    failures: list[str] = Field(description="Why each file that was passed over could not be analysed.")


def _mistake(place: int, event: Event, decision: Decision) -> ShownMistake:
    choices = {choice.name: choice for choice in GradedChoice.of_each(decision)}
    return ShownMistake(
        event=place,
        move=event.move,
        player=event.player,
        game=decision.game,
        chosen=choices[decision.chosen],
        best=choices[decision.best],
    )


def _game(record: MatchRecord, game: GameAnalysis, workload: Workload) -> ReviewedGame:
    workload.give_way()
    return ReviewedGame(
        file=record.source,
        names=record.names,
        unit=unit_of(record.rules),
        title=wording.game_title(game.record),
        outcome=wording.outcome(record.names, game.record),
        equities=[game.start_equity, *(event.equity for event in game.events)],
        mistakes=[
            _mistake(place, event, event.decision)
            for place, event in enumerate(game.events)
            if event.decision and event.decision.is_mistake
        ],
    )


def _review(files: list[SentFile], flags: dict[str, Any], tables: ServedTables, workload: Workload) -> str:
    games = 0
    for file in files:
        with suppress(InputError):  # It will be among the failures.
            games += count_games(file.content)
    check_games(games)
    named = [(file.name, file.content) for file in files]
    report = analyse(tables.source, *named, **flags, keep_going=True, progress=workload.give_way)
    analyses = analyses_of(report)
    records = [analysis.record for analysis in analyses]
    return ReviewReply(
        players=report.as_dict()["players"],
        records=[
            ReviewedRecord(file=each.source, headline=wording.headline(each), notes=each.notes)
            for each in records
        ],
        games=[_game(each.record, game, workload) for each in analyses for game in each.games],
        failures=[message for _, message in report.failures],
    ).model_dump_json()


@router.post("/review", response_model=ReviewReply)
async def review(
    options: Annotated[ReviewOptions, Query()],  # type: ignore[valid-type]
    asked: ReviewRequest,
    tables: Served,
    workload: Work,
) -> Response:
    """A file that cannot be analysed is reported, and does not stop the others."""
    reply = await workload.in_turn(lambda: _review(asked.files, dict(vars(options)), tables, workload))
    return Response(reply, media_type="application/json")
