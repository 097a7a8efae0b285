"""Games that have been played: `/analyse` grades them, and `/mat` writes them down."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from hypergammon.analysis import analyse
from hypergammon.errors import InputError
from hypergammon.game.state import Game
from hypergammon.records import to_mat
from hypergammon.records.files import count_games
from hypergammon.web.actions import replay
from hypergammon.web.documents import AnalysisReply
from hypergammon.web.limits import Work, Workload, check_games
from hypergammon.web.schemas import of_sane_size, options_of
from hypergammon.web.tables import Served, ServedTables

router = APIRouter()

_NAMES = ["Player 1", "Player 2"]
_FOR_LISTS: dict[str, Any] = {
    "match": (int | None, Field(default=None, description="For a list of actions: the match's length.")),
    "names": (
        list[str],
        Field(default=[], description="For a list of actions: player 0's, then player 1's."),
    ),
}
_NOT_FLAGS = ("keep_going", "progress")
AnalyseOptions = options_of(analyse, "AnalyseOptions", _NOT_FLAGS, payoffs=(str | None, None), **_FOR_LISTS)
MatOptions = options_of(
    analyse, "MatOptions", (*_NOT_FLAGS, "money", "unfinished"), payoffs=(str | None, None), **_FOR_LISTS
)

_JSON = re.compile(rb'\s*(\[\s*([]"{[]|\d+\s*,)|\{\s*["}])')
"""A match file may begin with a title in brackets."""
_ACTION = {"anyOf": [{"type": "string"}, {"$ref": "#/components/schemas/Game"}]}
_LIST = {"application/json": {"schema": {"type": "array", "items": _ACTION}}}
_FILE = {"*/*": {"schema": {"type": "string", "format": "binary"}}}


def _listed(body: bytes) -> tuple[Game | None, list[str]]:
    """The state that the list begins with, if any, and its actions."""
    try:
        items = msgspec.json.decode(body, type=list[str | Game])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f'the body is not a JSON list of actions, such as ["roll 65", "24/13"]: {str(error)[:300]}'
        ) from None
    start = items[0] if items and isinstance(items[0], Game) else None
    actions = [item for item in items if isinstance(item, str)]
    if len(actions) + bool(start) < len(items):
        raise InputError("only the first item of the list may be a game's state: the rest are actions.")
    return start and of_sane_size(start), actions


def _as_mat(body: bytes, options: Any, tables: ServedTables, workload: Workload) -> str:
    start, actions = _listed(body)
    rules = {name: value for name, value in vars(options).items() if value is not None}
    if len(names := rules.pop("names") or _NAMES) != 2:
        raise InputError("give two names, as in names=Ann&names=Bob.")
    rules.pop("unfinished", None)  # A list may always stop early.
    if rules.pop("money", False) and options.match:
        raise InputError("money cannot go with match.")
    rules |= {"cube": False} if rules.pop("cubeless") else {}
    rules |= {"length": rules.pop("match")} if "match" in rules else {}
    if start and rules:
        raise InputError("the list begins with a state, which has the rules: leave them out of the query.")
    states = replay(start or Game.start(tables.rules(**rules)), actions, workload.give_way)

    def giving_way() -> Iterator[Game]:
        for state in states:
            if state.over:
                workload.give_way()
            yield state

    return to_mat(giving_way(), (names[0], names[1]))


def _analysis(body: bytes, options: Any, tables: ServedTables, workload: Workload) -> Response:
    flags = {name: value for name, value in vars(options).items() if name not in _FOR_LISTS}
    if _JSON.match(body):
        body, flags = _as_mat(body, options, tables, workload).encode(errors="replace"), {}
    elif options.match is not None or options.names:
        raise InputError("match and names are for a list of actions: a file has its own.")
    else:
        check_games(count_games(body))
    report = analyse(tables.source, body, **flags, progress=workload.give_way)
    # The standard library would hold up every other thread for several times as long.
    return Response(msgspec.json.encode(report.as_dict()), media_type="application/json")


@router.post(
    "/analyse",
    response_model=AnalysisReply,
    openapi_extra={"requestBody": {"required": True, "content": _FILE | _LIST}},
)
async def analyse_games(
    options: Annotated[AnalyseOptions, Query()],  # type: ignore[valid-type]
    request: Request,
    tables: Served,
    workload: Work,
) -> Response:
    """The cost of every decision and the luck of every roll, in a match file or a list of actions."""
    body = await request.body()
    return await workload.in_turn(lambda: _analysis(body, options, tables, workload))


@router.post(
    "/mat",
    response_class=PlainTextResponse,
    openapi_extra={"requestBody": {"required": True, "content": _LIST}},
)
async def mat(
    options: Annotated[MatOptions, Query()],  # type: ignore[valid-type]
    request: Request,
    tables: Served,
    workload: Work,
) -> str:
    """A list of actions as a .mat file, which /analyse and GNU Backgammon read."""
    body = await request.body()
    return await workload.in_turn(lambda: _as_mat(body, options, tables, workload))
