"""Polling with a deadline, and outside programs that may be missing."""

import os
import shutil
import time

import pytest


def wait_for(condition, what="the condition", deadline=20.0):
    """Returns the first true value of `condition()`."""
    asked_at = time.monotonic()
    give_up = asked_at + deadline
    while not (value := condition()):
        if time.monotonic() > give_up:
            pytest.fail(f"gave up waiting for {what}")
        # A condition that runs a command would otherwise keep a core from what it waits for.
        time.sleep(min(0.25, max(0.02, time.monotonic() - asked_at)))
        asked_at = time.monotonic()
    return value


def unavailable(reason):
    """Skips on a user's machine. In CI nothing may skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need(program):
    return shutil.which(program) or unavailable(f"{program} is not installed")
