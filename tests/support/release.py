"""The released code, taken from git, and run in place of the installed code."""

import fcntl
import shutil
import subprocess
from copy import copy
from importlib.util import find_spec
from pathlib import Path

from support.product import MARK
from support.waiting import need, unavailable
from support.workers import shared_folder

# SQLite schema 6, PostgreSQL schema 1, journal 1.
COMMIT = "4b8f7b5"

CURRENT = Path(find_spec("cronwise").origin).parent

# The only change to a copy. A process that silently loaded other code would prove nothing.
_WITNESS = """
import os as _os, sys as _sys
with open(_os.environ[{mark!r}] + "/loaded-{label}", "a") as _file:
    _file.write(repr(_sys.orig_argv) + "\\n")
"""


def once_a_session(tmp_path_factory, name, make):
    """A folder that `make` has filled. Whichever of xdist's workers asks first does so."""
    folder = shared_folder(tmp_path_factory) / name
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.with_suffix(".done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            folder.with_suffix(".done").touch()
    return folder


def released_code(tmp_path_factory):
    """A folder for PYTHONPATH."""
    return once_a_session(tmp_path_factory, "release", _extract)


def _extract(folder):
    command = [need("git"), "-C", Path(__file__).parents[2], "archive", COMMIT, "cronwise"]
    archive = subprocess.run(command, capture_output=True, timeout=60)
    if archive.returncode:
        unavailable(f"git cannot find the release, {COMMIT}: {archive.stderr.decode().strip()}")
    subprocess.run([need("tar"), "-x", "-C", folder], input=archive.stdout, check=True)
    _add_witness(folder, "release")


def _add_witness(folder, label):
    with (folder / "cronwise/__init__.py").open("a") as file:
        file.write(_WITNESS.format(mark=MARK, label=label))


def copy_code(source, target):
    """Other tests may be compiling it, and a `.pyc` has a temporary name while it is written."""
    return shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.pyc.*"))


def upgrade_in_place(folder):
    """The new files take the place of the old. By renaming, since a daemon is using them."""
    new = copy_code(CURRENT, folder / "new/cronwise")
    _add_witness(new.parent, "current")
    (folder / "cronwise").rename(folder / "old")
    new.rename(folder / "cronwise")


def running(code, product):
    """The same home, through the code in that folder. Closing `product` ends its processes too."""
    other = copy(product)
    other.env = product.env | {"PYTHONPATH": str(code)}
    return other


def loads(product, label, module):
    """How many processes that were started as `module` have loaded the copy with this label."""
    path = product.scratch / f"loaded-{label}"
    lines = path.read_text().splitlines() if path.exists() else []
    return sum(f"'{module}'" in line or f"from {module} import" in line for line in lines)
