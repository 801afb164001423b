"""What the API's routes share: paging, idempotency, and how they are described."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Header, Path, Query, Request, Response
from fastapi.security import HTTPBearer

from cronwise.engine.workspace import Workspace
from cronwise.operations.access.tokens import Act, only_once
from cronwise.web.api.schemas import Error
from cronwise.web.common.access import principal_of
from cronwise.web.common.errors import Json

LARGEST_PAGE = 1000

JobName = Annotated[str, Path(description="A job's name or id.")]
RunId = Annotated[str, Path(description="A run's id.")]
JobFilter = Annotated[str | None, Query(description="Only items of the job with this name or id.")]
Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE)]
Before = Annotated[int | None, Query(ge=1, lt=10**18, description="Only items with a lower id.")]
IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="Repeating a request with this key within a day returns the first response.",
    ),
]

_ERRORS = {
    400: "The request cannot be read, or is for another host.",
    401: "There is no valid token.",
    403: "The token does not allow it.",
    404: "The item does not exist, or belongs to another group.",
    409: "The request conflicts with the current state.",
    413: "The body is larger than 1 MiB.",
    422: "Bad input.",
    503: "The database is temporarily unavailable.",
}
API_DEFAULTS: dict[str, Any] = {
    "dependencies": [Depends(HTTPBearer(auto_error=False))],  # This only documents it.
    "responses": {code: {"model": Error, "description": text} for code, text in _ERRORS.items()},
}


def answers_with(model: Any, status: int = 200) -> dict[str, Any]:
    """Document the response model without applying it, so that the JSON matches the CLI's."""
    return {"status_code": status, "responses": {status: {"model": model}}}


def answers_with_text(media_type: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def page(request: Request, items: list[Any], parameter: str, next_key: str | int | None) -> Json:
    """If there is a next page, a `Link` header asks for it by setting `parameter`."""
    if next_key is None:
        return Json(items)
    query = urlencode({**request.query_params, parameter: next_key})
    return Json(items, headers={"Link": f'<{request.scope["path"]}?{query}>; rel="next"'})


def created(request: Request, space: Workspace, key: str | None, body: object, act: Act) -> Json:
    if key is None:
        return Json(act.complete(act.perform()), 201)
    asked = [request.scope["path"], dict(request.query_params), body]
    answer, is_repeat = only_once(space, principal_of(request).token, key, asked, act)
    return Json(answer, 201, {"Idempotent-Replayed": "true"} if is_repeat else None)
