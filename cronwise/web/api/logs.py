"""Logs, whole or as they are written. A stream that waits holds no thread."""

from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from typing import Annotated

import anyio
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import StreamingResponse

from cronwise.core.run import Run
from cronwise.operations import output
from cronwise.operations.workspace import Workspace
from cronwise.web.access import Reader, identify
from cronwise.web.api.common import JobName, RunId, answers_with_text

MOST_STREAMS = 50
_POLL = 0.2

routes = APIRouter(
    tags=["runs"], responses={429: {"description": f"{MOST_STREAMS} logs are being followed."}}
)

Tail = Annotated[int | None, Query(ge=0, le=10**6, description="Only the last so many lines.")]
Follow = Annotated[bool, Query(description="Go on sending, as it is written.")]


@routes.get("/runs/{run}/logs", **answers_with_text("text/plain"))
def logs_of_run(
    request: Request, space: Reader, run: RunId, tail: Tail = None, follow: Follow = False
) -> StreamingResponse:
    """Byte for byte. With `follow`, it ends when the run does."""
    found = space.run(run)
    if follow:
        return _followed(request, space, found.job_id, found, tail, onwards=False)
    return _as_text(output.read_output(space, found, tail))


@routes.get("/jobs/{job}/logs", **answers_with_text("text/plain"))
def logs_of_job(
    request: Request, space: Reader, job: JobName, tail: Tail = None, follow: Follow = False
) -> StreamingResponse:
    """Of its latest run that started. With `follow`, it goes on into later runs."""
    found = space.job(job)
    latest = output.choose_run(space, found, None)
    if follow:
        return _followed(request, space, found.id, latest, tail, onwards=True)
    return _as_text(output.read_output(space, latest, tail) if latest else iter([]))


def _as_text(chunks: Iterator[bytes] | AsyncIterator[bytes]) -> StreamingResponse:
    unbuffered = {"X-Accel-Buffering": "no"}  # For nginx.
    return StreamingResponse(chunks, media_type="text/plain", headers=unbuffered)


def _followed(
    request: Request,
    space: Workspace,
    job_id: int,
    first: Run | None,
    tail: int | None,
    onwards: bool,
) -> StreamingResponse:
    site = request.state.site
    if site.streams >= MOST_STREAMS:
        raise HTTPException(429, f"{MOST_STREAMS} logs are being followed, which is the limit.")
    items = output.follow_output(space, job_id, first, tail, onwards)

    def take() -> Run | bytes | bool | None:
        """False at the end. A revoked token, or a job that has left its group, ends it too."""
        may_go_on = identify(request, space) is not None and space.sees(job_id)
        return may_go_on and next(items, False)

    async def chunks() -> AsyncIterator[bytes]:
        site.streams += 1
        try:
            with closing(items):
                while (item := await anyio.to_thread.run_sync(take)) is not False:
                    if site.is_stopping() or await request.is_disconnected():
                        return
                    if item is None:
                        await anyio.sleep(_POLL)
                    elif isinstance(item, bytes):
                        yield item
        finally:
            site.streams -= 1

    return _as_text(chunks())
