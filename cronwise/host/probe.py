"""Calling something that may never return, such as a look at a dead mount, with a time limit."""

import os
import pickle
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from cronwise.core.errors import CronwiseError
from cronwise.host.pause import pause

Result = TypeVar("Result")


class NoAnswer(CronwiseError):
    pass


def probe(function: Callable[[], Result], seconds: float) -> Result:
    """Calls it in a forked process, so it cannot use the database, and its result must pickle.

    A thread would not do: one that is stuck in the kernel keeps its whole process from exiting.
    """
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        _answer(function, writer)
    os.close(writer)
    answer, deadline, poller = b"", time.monotonic() + seconds, select.poll()
    poller.register(reader, select.POLLIN)
    try:
        while poller.poll(max(0, deadline - time.monotonic()) * 1000):
            if not (data := os.read(reader, 65536)):
                break
            answer += data
        else:
            answer = b""
    finally:
        os.close(reader)
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        _reap(pid)
    if not answer:
        raise NoAnswer(f"no answer came within {seconds:g} seconds.")
    has_raised, result = pickle.loads(answer)
    if has_raised:
        raise result
    return result  # type: ignore[no-any-return]


def _answer(function: Callable[[], object], pipe: int) -> None:
    try:
        os.setsid()
        # If it gets stuck, it must hold no lock, and no pipe that someone reads to its end.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        os.closerange(3, pipe)
        os.closerange(pipe + 1, os.sysconf("SC_OPEN_MAX"))
        try:
            answer = False, function()
        except Exception as error:
            answer = True, error
        with open(pipe, "wb") as file:
            pickle.dump(answer, file)
    finally:
        os._exit(0)


def _reap(pid: int) -> None:
    """One that cannot be killed is left behind, and ends when its mount answers or goes."""
    deadline = time.monotonic() + 0.1
    with suppress(ChildProcessError):
        while not os.waitpid(pid, os.WNOHANG)[0] and time.monotonic() < deadline:
            pause(0.001)
