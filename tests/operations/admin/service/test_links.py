"""The links through which man and the shells find what the wheel installed."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.waiting import need

pytestmark = pytest.mark.usefixtures("manager")


@pytest.fixture
def share(cronwise):
    return Path(cronwise.env["HOME"], ".local/share")


def links(share):
    return [path for path in share.rglob("*") if path.is_symlink()]


@pytest.mark.parametrize("data", ["", "elsewhere"])
def test_man_and_the_shells_find_their_files(cronwise, share, data):
    data = cronwise.scratch / data if data else share
    cronwise.env |= {"XDG_DATA_HOME": str(data), "SHELL": "/bin/zsh"}
    assert f"{data}/zsh/site-functions" in cronwise("service", "install").stderr
    assert cronwise("service", "install").stderr == ""
    (programs := share.with_name("bin")).mkdir()

    def output(program, *arguments):
        env = cronwise.env | {"PATH": f"{programs}:/usr/bin:/bin"}
        command = [need(program), *arguments]
        return subprocess.check_output(command, env=env, text=True, timeout=60)

    assert "cronwise.1" in output("man", "-w", "cronwise")
    assert "cronwise.5" in output("man", "-w", "5", "cronwise")
    load = ". /usr/share/bash-completion/bash_completion; _completion_loader cronwise"
    assert "-F _cronwise" in output("bash", "-c", f"{load}; complete -p cronwise")
    (programs / "cronwise").symlink_to(Path(sys.executable).with_name("cronwise"))
    assert "service" in output("fish", "-c", "complete -C 'cronwise servi'")
    load = f"fpath+={data}/zsh/site-functions; autoload compinit; compinit -uD"
    assert output("zsh", "-fc", f"{load}; echo $_comps[cronwise]") == "_cronwise\n"


def test_the_links_go_with_the_last_service(cronwise, share):
    cronwise("service", "install")
    cronwise("service", "install", "--web")
    cronwise("service", "uninstall")
    assert (share / "man/man1/cronwise.1").exists()
    cronwise("service", "uninstall", "--web")
    assert links(share) == []


def test_what_others_have_put_there_stays(cronwise, share):
    (saved := share / "bash-completion/completions/cronwise").parent.mkdir(parents=True)
    saved.write_text("mine")
    (from_pipx := share / "man/man1/cronwise.1").parent.mkdir(parents=True)
    from_pipx.symlink_to(Path(sys.prefix, "share/man/man1/cronwise.1"))
    cronwise("service", "install")
    cronwise("service", "uninstall")
    assert saved.read_text() == "mine" and links(share) == [from_pipx]


def test_a_link_that_cannot_be_made_does_not_stop_the_service(cronwise, share):
    share.mkdir(parents=True)
    (share / "man").touch()
    done = cronwise("service", "install")
    assert "cannot link" in done.stderr and "is running" in done.stdout
