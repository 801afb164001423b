"""Letting the user edit a text in their own editor."""

import os
import signal
import subprocess
import sys
import tempfile

from cronwise.host.home import Home


def new_draft(home: Home, text: bytes, prefix: str, suffix: str = "") -> str:
    """A private file with this text. In /tmp, a reboot would lose a rejected edit."""
    descriptor, path = tempfile.mkstemp(suffix, prefix, home.state)
    with open(descriptor, "wb") as draft:
        draft.write(text)
    return path


def run_editor(path: str) -> int:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    # Only the editor should react to Ctrl-C. It would inherit SIG_IGN, but not a handler.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.call(["/bin/sh", "-c", f'{editor} "$1"', "sh", path])
    finally:
        signal.signal(signal.SIGINT, previous)


def confirm(question: str) -> bool:
    print(f"{question} (y/n) ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
