"""Procrastinate's connector for one of our connections.

Its queries so join our transactions, and get our deadlines and our move to another host.
"""

import asyncio
import os
from collections.abc import Coroutine, Iterable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from procrastinate.connector import BaseAsyncConnector, BaseConnector, Notify

from cronwise.store.postgres.connection import Postgres

_WATCH_FOR = 1.0  # Seconds, after which the connection may have been replaced.

Result = TypeVar("Result")


def at_once(call: Coroutine[Any, Any, Result]) -> Result:
    """Much of Procrastinate's API is only async, but with this connector it never suspends."""
    try:
        call.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    raise RuntimeError("a query was suspended")


class Connector(BaseAsyncConnector):
    """Every query blocks, so a Procrastinate worker that uses it needs a thread of its own."""

    def __init__(self, db: Postgres) -> None:
        self._db = db

    def get_sync_connector(self) -> BaseConnector:
        return self

    def execute_query(self, query: str, **arguments: Any) -> None:
        self._db.send_named(query, arguments)

    def execute_query_one(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self._db.send_named(query, arguments)[0]

    def execute_query_all(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return self._db.send_named(query, arguments)

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        self.execute_query(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_one(query, **arguments)

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return self.execute_query_all(query, **arguments)

    async def listen_notify(self, on_notification: Notify, channels: Iterable[str]) -> None:
        woken = asyncio.Event()
        self._db.listen(channels, on_arrival=woken.set)
        while True:
            woken.clear()
            for channel, payload in self._db.take_notifications():
                await on_notification(channel=channel, payload=payload)
            await self._wait(woken)

    async def _wait(self, woken: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        with ExitStack() as stack, suppress(TimeoutError):
            if (descriptor := self._db.fileno()) is not None:
                stack.callback(os.close, copy := os.dup(descriptor))  # A query may close it.
                loop.add_reader(copy, woken.set)
                stack.callback(loop.remove_reader, copy)
            async with asyncio.timeout(_WATCH_FOR):
                await woken.wait()
