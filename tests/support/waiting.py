"""Polling with a deadline, and outside programs that may be missing."""

import os
import shutil
import time

import pytest


def wait_for(condition, what="the condition", deadline=20.0):
    """Returns the first true value of `condition()`."""
    give_up = time.monotonic() + deadline
    while not (value := condition()):
        if time.monotonic() > give_up:
            pytest.fail(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


def unavailable(reason):
    """Skips on a user's machine. In CI nothing may skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need(program):
    return shutil.which(program) or unavailable(f"{program} is not installed")
