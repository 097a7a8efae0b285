"""`/eval`: what `hypergammon eval --json` prints."""

from typing import Annotated

import fastapi
from fastapi.responses import JSONResponse
from pydantic import BeforeValidator

from hypergammon.probe.query import Query, tidy_owner
from hypergammon.rules.stakes import Owner
from hypergammon.web.documents import EvalReply
from hypergammon.web.schemas import options_of
from hypergammon.web.tables import Served

router = fastapi.APIRouter()

EvalOptions = options_of(
    Query, "EvalOptions", owner=(Annotated[Owner, BeforeValidator(tidy_owner)] | None, None)
)


@router.get("/eval", response_model=EvalReply)
def evaluate(options: Annotated[EvalOptions, fastapi.Query()], tables: Served) -> JSONResponse:  # type: ignore[valid-type]
    """A position's values, its cube action, and with a roll every play, for the side on roll."""
    return JSONResponse(Query(**vars(options)).answer(tables.source).as_dict())
