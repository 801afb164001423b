"""Many looks at things that may never answer, where each such thing costs its time limit once.

Use it only inside a `probe`, since it abandons threads, which may keep a process from exiting.
"""

import os
import stat
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from cronwise.core.text import printable
from cronwise.host.mounts import MOST_LINKS, unescaped
from cronwise.host.probe import NoAnswer

Result = TypeVar("Result")

QUICK = 3.0  # Seconds for a file system or the account database.


class OutOfTime(Exception):
    pass


class Patience:
    def __init__(self, total_seconds: float) -> None:
        self._deadline = time.monotonic() + total_seconds
        self._answers: dict[Hashable, Future[Any]] = {}
        self._dead: set[str] = set()  # Mount points, or paths on the root's file system.
        self._reached: set[str] = set()

    def ask(
        self, what: str, key: Hashable, function: Callable[[], Result], seconds: float = QUICK
    ) -> Result:
        """Calls it once for each key. Raises NoAnswer, which names `what`, or OutOfTime."""
        if key not in self._answers:
            self._answers[key] = self._call(function, seconds)
        if not (answer := self._answers[key]).done():
            raise NoAnswer(f"{what} did not answer within {seconds:g} seconds.")
        result: Result = answer.result()
        return result

    def reach(self, path: str) -> None:
        """Raises NoAnswer if a mount on the way does not answer. The path need not exist."""
        if path in self._reached:
            return
        steps: list[str] = []
        if not self._call(lambda: self._walk(path, steps), QUICK).done():
            self._dead.add(_mount_point(steps[-1]) or steps[-1])
        if dead := next((each for each in self._dead if steps and _is_in(steps[-1], each)), None):
            raise NoAnswer(
                f"the mount at {printable(dead)} did not answer within {QUICK:g} seconds."
            )
        self._reached.add(path)

    def _call(self, function: Callable[[], Result], seconds: float) -> "Future[Result]":
        if time.monotonic() > self._deadline:
            raise OutOfTime
        answer: Future[Result] = Future()

        def run() -> None:
            try:
                answer.set_result(function())
            except Exception as error:
                answer.set_exception(error)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join(seconds)
        return answer

    def _walk(self, path: str, steps: list[str]) -> None:
        """It follows links by hand, so that the last of `steps` is where it got stuck."""
        here, ahead, links = "/", path.split("/")[::-1], 0
        with suppress(OSError, ValueError):
            while ahead and links <= MOST_LINKS:
                steps.append(step := os.path.normpath(os.path.join(here, ahead.pop())))
                if step in self._dead:
                    return
                if stat.S_ISLNK(os.lstat(step).st_mode):
                    target, links = os.readlink(step), links + 1
                    here = "/" if target.startswith("/") else here
                    ahead += target.split("/")[::-1]
                else:
                    here = step


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _mount_point(path: str) -> str | None:
    """The innermost mount that holds the path, unless that is the root."""
    with suppress(OSError), open("/proc/self/mountinfo", "rb") as table:
        points = [os.fsdecode(unescaped(line.split(b" ")[4])) for line in table]
        return max((each for each in points if _is_in(path, each)), key=len, default=None)
    return None
