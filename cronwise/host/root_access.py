"""The two things that root still reaches as root while it acts as a home's owner.

They are the modules of this installation, and the files that root names on the command line. Only
one thread's file system uid is raised, so no other thread, and no new program, gains anything.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_MOST_LINKS = 40
_STICKY = 0o1000


def is_acting_as_owner() -> bool:
    real, effective, saved = os.getresuid()
    return saved == 0 and 0 not in (real, effective)


def as_named_by_caller(path: str) -> AbstractContextManager[None]:
    """Wrap the use of a path from the command line. Never use this for a path that is stored.

    If the owner could redirect the path, for example with a link, it gets only the owner's rights.
    """
    if is_acting_as_owner():
        with _as_root():
            if not _owner_can_redirect(path):
                return _as_root()
    return nullcontext()


def import_as_root() -> None:
    """Call while still root."""
    _libc()
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _FinderAsRoot())


@cache
def _libc() -> Any:
    import ctypes  # `os` has no setfsuid.

    return ctypes.CDLL(None)


@contextmanager
def _as_root() -> Iterator[None]:
    """Once root has been given up, this changes nothing."""
    uid, gid = _libc().setfsuid(0), _libc().setfsgid(0)
    try:
        yield
    finally:
        _libc().setfsgid(gid)
        _libc().setfsuid(uid)


class _FinderAsRoot:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        with _as_root():
            spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader | ExtensionFileLoader):
            for step in ("create_module", "exec_module"):
                setattr(spec.loader, step, _as_root()(getattr(spec.loader, step)))
        return spec


def _owner_can_redirect(path: str) -> bool:
    """Whether the owner can replace any part of the path, with its links followed."""
    folder, links = "/", 0
    parts = (path if os.path.isabs(path) else os.path.join(os.getcwd(), path)).split("/")
    while parts and folder != "/proc":  # /dev/fd leads there, to what the caller has opened.
        entry = os.path.normpath(os.path.join(folder, parts.pop(0)))
        if entry != folder and _owner_can_replace(entry):
            return True
        if not os.path.islink(entry):
            folder = entry
        elif (links := links + 1) > _MOST_LINKS:
            return True
        else:
            target = os.readlink(entry)
            folder = "/" if os.path.isabs(target) else folder
            parts[:0] = target.split("/")
    return False


def _owner_can_replace(entry: str) -> bool:
    folder, uid = os.path.dirname(entry), os.getuid()
    with suppress(OSError):
        status = os.stat(folder)
        if status.st_uid == uid:
            return True
        if status.st_mode & _STICKY:  # As in /tmp, where no one can replace another's file.
            return os.lstat(entry).st_uid == uid
    return os.access(folder, os.W_OK)  # This asks about the real uid, which is the owner's.
