"""The pipes that the runner's loop waits on. Nothing here ever blocks on one of them."""

import os
import select
from collections.abc import Callable, Iterable


class Pipes:
    def __init__(self) -> None:
        self._poller = select.poll()
        self._handlers: dict[int, Callable[[], object]] = {}

    def watch(self, descriptor: int, on_readable: Callable[[], object]) -> None:
        self._handlers[descriptor] = on_readable
        self._poller.register(descriptor, select.POLLIN)

    def feed(self, descriptor: int, chunks: Iterable[bytes]) -> Callable[[], None]:
        """Writes as fast as the other end reads, and then closes the pipe.

        Returns a function that closes it early.
        """
        remaining, unwritten = iter(chunks), b""

        def write() -> None:
            nonlocal unwritten
            try:
                unwritten = unwritten or next(remaining)
                unwritten = unwritten[os.write(descriptor, unwritten) :]
            except BlockingIOError:
                pass
            except (StopIteration, OSError):
                close()

        def close() -> None:
            if self._handlers.get(descriptor) is write:
                self.close(descriptor)

        os.set_blocking(descriptor, False)
        self._handlers[descriptor] = write
        self._poller.register(descriptor, select.POLLOUT)
        return close

    def forget(self, descriptor: int) -> None:
        if self._handlers.pop(descriptor, None):
            self._poller.unregister(descriptor)

    def close(self, descriptor: int) -> None:
        self.forget(descriptor)
        os.close(descriptor)

    def wait(self, seconds: float) -> None:
        """Waits until some pipes are ready, and serves each of them once."""
        for descriptor, _ in self._poller.poll(seconds * 1000):
            if handler := self._handlers.get(descriptor):
                handler()
