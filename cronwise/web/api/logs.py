"""Logs, complete or streamed as they are written. A waiting stream does not hold a thread."""

from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Annotated

import anyio
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from cronwise.core.model.run import Run
from cronwise.engine.workspace import Workspace
from cronwise.operations.runs import output
from cronwise.web.api.common import JobName, RunId, answers_with_text
from cronwise.web.common.access import Reader, identify
from cronwise.web.common.site import MOST_STREAMS

_POLL = 0.2

routes = APIRouter(
    tags=["runs"], responses={429: {"description": f"{MOST_STREAMS} logs are being followed."}}
)

Tail = Annotated[
    int | None, Query(ge=0, le=10**6, description="Only this many lines from the end.")
]
Follow = Annotated[bool, Query(description="Keep sending output as it is written.")]


@routes.get("/runs/{run}/logs", **answers_with_text("text/plain"))
def logs_of_run(
    request: Request, space: Reader, run: RunId, tail: Tail = None, follow: Follow = False
) -> StreamingResponse:
    """The log, byte for byte. With `follow`, the response ends when the run does."""
    found = space.run(run)
    if follow:
        return _followed(request, space, found.job_id, found, tail, onwards=False)
    return _whole(space, found, tail)


@routes.get("/jobs/{job}/logs", **answers_with_text("text/plain"))
def logs_of_job(
    request: Request, space: Reader, job: JobName, tail: Tail = None, follow: Follow = False
) -> StreamingResponse:
    """The log of the job's latest run that started. With `follow`, it continues into later runs."""
    found = space.job(job)
    latest = output.choose_run(space, found, None)
    if follow:
        return _followed(request, space, found.id, latest, tail, onwards=True)
    return _whole(space, latest, tail)


class _Aborted(Exception):
    """Aborts the response, so that a client does not mistake its end for the end of the run."""


class _Log(StreamingResponse):
    """A streamed log that always closes `cleanup`, however the response ends."""

    def __init__(self, chunks: Iterator[bytes] | AsyncIterator[bytes], cleanup: ExitStack) -> None:
        unbuffered = {"X-Accel-Buffering": "no"}  # For nginx.
        super().__init__(chunks, media_type="text/plain", headers=unbuffered)
        self._cleanup = cleanup

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._cleanup, suppress(_Aborted):
            await super().__call__(scope, receive, send)


def _whole(space: Workspace, run: Run | None, tail: int | None) -> _Log:
    if run is None:
        return _Log(iter([]), ExitStack())
    chunks, cleanup = output.read_output(space, run, tail), ExitStack()
    cleanup.callback(chunks.close)
    return _Log(chunks, cleanup)


def _followed(
    request: Request,
    space: Workspace,
    job_id: int,
    first: Run | None,
    tail: int | None,
    onwards: bool,
) -> _Log:
    site, cleanup = request.state.site, ExitStack()
    if not site.streams.acquire(blocking=False):
        raise HTTPException(429, f"{MOST_STREAMS} logs are being followed, which is the limit.")
    cleanup.callback(site.streams.release)
    items = cleanup.enter_context(
        closing(output.follow_output(space, job_id, first, tail, onwards))
    )

    def take() -> bytes | None:
        """Empty if there is nothing yet, and None at the end."""
        if site.is_stopping() or not (identify(request, space) and space.sees(job_id)):
            raise _Aborted
        return next((item or b"" for item in items if not isinstance(item, Run)), None)

    async def chunks() -> AsyncIterator[bytes]:
        while (chunk := await anyio.to_thread.run_sync(take)) is not None:
            if await request.is_disconnected():
                return
            if chunk:
                yield chunk
            else:
                await anyio.sleep(_POLL)

    return _Log(chunks(), cleanup)
