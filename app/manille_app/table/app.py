"""The routes and the page as one application, whose every error has a code and a cause."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from manille_app.table.guard import Guard, answer
from manille_app.table.offer import Offer
from manille_app.table.refusal import Refusal
from manille_app.table.routes import make_routes
from manille_app.table.tables import Tables

PAGE = Path(__file__).with_name("page")


def make_app(offer: Offer, tables: Tables, seed: int | None = None) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which runs no module
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard)
    for kind in (Refusal, RequestValidationError, HTTPException, ValueError, OSError):
        app.add_exception_handler(kind, _refuse)
    app.include_router(make_routes(offer, tables, seed))
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return answer(error)
    if isinstance(error, HTTPException):
        return answer(Refusal(error.status_code, "request", error.detail))
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, at['loc']))}: {at['msg']}" for at in error.errors())
        return answer(Refusal(422, "request", f"a malformed request: {'; '.join(faults)}"))
    return answer(Refusal(422, "request", str(error)))
