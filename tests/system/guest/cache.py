"""Folders that are slow to make, kept outside the checkout under a hash of what went into them."""

import fcntl
import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import platformdirs

CACHE = platformdirs.user_cache_path("cronwise-system-test")

# More than one, so that two checkouts do not keep removing each other's.
KEPT = 4


def cached(kind, recipe, make) -> Path:
    """A folder that `make` has filled, now or for an earlier caller with the same recipe."""
    CACHE.mkdir(parents=True, exist_ok=True)
    CACHE.chmod(0o700)  # The trees hold setuid programs, which no update will reach.
    folder = CACHE / f"{kind}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    with (CACHE / f"{kind}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            began = time.monotonic()
            partial = CACHE / f"partial-{kind}"
            remove(partial)
            partial.mkdir()
            make(partial)
            partial.rename(folder)
            print(f"Built {folder} in {time.monotonic() - began:.0f} s", file=sys.stderr)
        os.utime(folder)
        # Held until this process ends, since a guest opens its image again at every boot.
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
        for old in sorted(CACHE.glob(f"{kind}-*"), key=os.path.getmtime)[:-KEPT]:
            if not _is_in_use(old):
                remove(old)
    return folder


def _is_in_use(folder):
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def remove(folder):
    # A build that was killed may have left /dev or /proc mounted in its tree.
    if folder.exists():
        run("rm", "-rf", "--one-file-system", folder)


def run(*command, **options):
    """Quiet unless it fails."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    if done.returncode:
        words = " ".join(map(str, command))
        raise RuntimeError(f"{words} failed:\n{done.stdout.decode(errors='replace')[-4000:]}")
