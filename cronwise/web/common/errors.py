"""Turning errors into responses: JSON for programs, and a page for browsers."""

import json
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from cronwise.core.errors import BadInput, Forbidden, NameTaken, NotFound, Problem
from cronwise.core.options.option import as_in_file
from cronwise.core.text import printable, quoted
from cronwise.operations.workspaces import is_database_error
from cronwise.web.common.access import FEED
from cronwise.web.common.rendering import render

_STATUSES = (
    (NotFound, 404),
    (Forbidden, 403),
    (NameTaken, 409),
    (BadInput, 422),
)
_ROUTING_ERRORS = {
    404: "there is nothing at this address.",
    405: "this address does not take that method.",
}


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """As ASCII, whose escapes keep even a command's bytes that are not UTF-8."""
        return json.dumps(content).encode()


def is_for_a_browser(request: Request) -> bool:
    return not request.scope["path"].startswith(("/api/", "/metrics", "/healthz", FEED))


def wants_a_page(request: Request) -> bool:
    return is_for_a_browser(request) and "text/html" in request.headers.get("accept", "")


def error_response(request: Request, error: Exception) -> Response:
    status, message = explain(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    if not is_for_a_browser(request):
        return Json({"error": printable(message)}, status, headers)
    response = render(request, "error.html", status, message=message)
    response.headers.update(headers or {})
    return response


def explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, _ROUTING_ERRORS.get(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        return 422, _of_validation(error.errors()[0])
    if is_database_error(error):
        return 503, str(error)
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 409)
    if isinstance(error, NameTaken):
        return status, error.message  # Its fix names flags of the command line.
    return status, str(as_in_file(error) if isinstance(error, Problem) else error)


def _of_validation(problem: dict[str, Any]) -> str:
    place, *within = problem["loc"]
    if problem["type"] == "json_invalid":
        return f"the body is not JSON: {problem['ctx']['error']}."
    if place == "body" and not within:
        return "the body must be a JSON object, sent with `Content-Type: application/json`."
    return f"{quoted('.'.join(map(str, within)))} in the {place}: {problem['msg']}."
