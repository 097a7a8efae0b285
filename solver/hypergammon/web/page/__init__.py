"""The routes that only the page uses. They change with it, and so are no part of the promised API."""

from fastapi import APIRouter

from hypergammon.web.page import decisions, positions, reviews

router = APIRouter(prefix="/page", tags=["The page's own, which may change with any release"])
for each in (decisions, positions, reviews):
    router.include_router(each.router)
