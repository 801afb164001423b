"""The product as a user gets it: a wheel made from the source archive, installed elsewhere."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import systemd

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]

SHARED = {
    "share/bash-completion/completions/cronwise": "completions/cronwise.bash",
    "share/zsh/site-functions/_cronwise": "completions/_cronwise",
    "share/fish/vendor_completions.d/cronwise.fish": "completions/cronwise.fish",
    "share/man/man1/cronwise.1": "man/cronwise.1",
    "share/man/man5/cronwise.5": "man/cronwise.5",
}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-d", scratch, "-t"]
    run(*build, "sdist", cwd=ROOT)
    run("tar", "xf", *scratch.glob("*.tar.gz"), cwd=scratch)
    run(*build, "wheel", cwd=next(scratch.glob("cronwise-*/")))
    venv = scratch / "my 100% venv"
    run(sys.executable, "-m", "venv", venv)
    install = [venv / "bin/python", "-m", "pip", "install", "--no-index", "--no-deps"]
    run(*install, *scratch.glob("*.whl"), cwd=scratch)
    # Borrowing the libraries keeps this offline. Their folder's own .pth files are not read.
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return venv


def test_the_wheel_installs_man_pages_and_completions(venv):
    for installed, source in SHARED.items():
        assert (venv / installed).read_text() == (ROOT / source).read_text()


def test_the_installed_command_needs_no_checkout(cronwise, venv):
    place = {"env": cronwise.env, "cwd": cronwise.folder}
    found = run(venv / "bin/python", "-c", "import cronwise; print(cronwise.__file__)", **place)
    assert found.startswith(str(venv))
    program = venv / "bin/cronwise"
    run(program, "add", "hello", "--manual", "echo hello", **place)
    assert run(program, "run", "hello", **place) == "hello\n"
    assert json.loads(run(program, "runs", "--json", **place))[0]["status"] == "succeeded"
    assert run(program, "completion", "zsh", **place) == cronwise("completion", "zsh").stdout


@pytest.mark.parametrize("name", ["my 100% venv", """$HOME's "venv" \\ ${x} %h"""])
def test_the_unit_starts_the_installation_that_wrote_it(cronwise, venv, name):
    python = shutil.copytree(venv, cronwise.scratch / name, symlinks=True) / "bin/python"
    place = {"env": cronwise.env, "cwd": cronwise.folder}
    unit = run(python, "-m", "cronwise", "service", "install", "--print", **place)
    assert systemd.complaints(unit, cronwise.scratch) == []
    command = systemd.command(unit, "ExecStart")
    assert str(python) in command
    assert "Usage: cronwise daemon" in run(*command, "--help", **place)
