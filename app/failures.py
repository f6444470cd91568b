"""Where errors become HTTP: one JSON shape for the API, and a page for people."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from lofar_curator.app.rendering import templates
from lofar_curator.errors import ConflictError, CuratorError, InputError, InvalidError, NotFoundError

_STATUSES = {NotFoundError: 404, ConflictError: 409, InvalidError: 422, InputError: 422}
_CODES = {
    401: "unauthorised",
    403: "forbidden",
    404: "not_found",
    409: "conflict",
    413: "too_large",
    422: "invalid",
    503: "unavailable",
}


class Problem(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    error: Problem


def failure(request: Request, status: int, message: str, *, styled: bool = True) -> Response:
    """Without `styled`, a page asks for no stylesheet, which would be refused too."""
    message = message.encode(errors="replace").decode()
    if request.scope["path"].startswith("/api/") or "text/html" not in request.headers.get("accept", ""):
        problem = Problem(code=_CODES.get(status, "refused"), message=message)
        return JSONResponse(Failure(error=problem).model_dump(), status)
    context = {"title": HTTPStatus(status).phrase, "message": message, "styled": styled}
    return templates.TemplateResponse(request, "failure.html", context, status)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(CuratorError)
    async def ours(request: Request, error: CuratorError) -> Response:
        return failure(
            request,
            next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503),
            str(error),
        )

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        causes = (
            f"{'.'.join(map(str, each['loc'][1:])) or 'body'}: {each['msg']}" for each in error.errors()[:5]
        )
        return failure(request, 422, "; ".join(causes))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        response = failure(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return failure(request, 500, "the server hit a bug; its log has the details")
