"""The wheels that a guest installs from, since it has no network."""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from support.release import COMMIT
from support.waiting import need, unavailable
from system.guest.cache import cached, run

CHECKOUT = Path(__file__).parents[3]
EXTRAS = "[cluster,notify,web]"

# Debian 12 has Python 3.11 and glibc 2.36, whatever this machine has.
_FOR_THE_GUEST = [
    *("--only-binary=:all:", "--python-version=3.11", "--platform=manylinux2014_x86_64"),
    *(f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 37)),
]


def build(source, folder) -> Path:
    """The same source gives the same bytes."""
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=source)
    [wheel] = Path(folder).glob("*.whl")
    return wheel


def release() -> Path:
    def make(folder):
        command = [need("git"), "-C", CHECKOUT, "archive", COMMIT]
        archive = subprocess.run(command, capture_output=True, timeout=60)
        if archive.returncode:
            unavailable(f"git cannot find the release, {COMMIT}: {archive.stderr.decode().strip()}")
        with tempfile.TemporaryDirectory() as source:
            run(need("tar"), "-x", "-C", source, input=archive.stdout)
            build(source, folder)

    [wheel] = cached("release", COMMIT, make).glob("*.whl")
    return wheel


def dependencies() -> Path:
    """A folder with what the working tree and the release need, and what pipx itself needs."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], "pip", "setuptools", "wheel"]
    for extra in EXTRAS.strip("[]").split(","):
        wanted += project["optional-dependencies"][extra]

    def make(folder):
        pip = (sys.executable, "-m", "pip")
        run(*pip, "download", *_FOR_THE_GUEST, "--dest", folder, release(), *wanted)
        (folder / release().name).unlink()

    return cached("dependencies", (COMMIT, wanted), make)
