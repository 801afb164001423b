"""The README's steps, taken by an ordinary user who has never had cronwise."""

import re

import pytest

from system.steps import add, ended_run, output, why

CRONTAB = "* * * * * echo from the crontab >>imported.out\n"


@pytest.fixture(scope="module")
def dee(guest):
    dee = guest.log_in("dee")
    dee.write("my-crontab", CRONTAB)
    dee("crontab my-crontab; mkdir notes; touch notes/monday")
    dee('pipx install "$(echo /wheels/current/*.whl)"')
    dee.log_out()  # Debian puts ~/.local/bin on the PATH only if it exists at login.
    dee = guest.log_in("dee")
    dee("crontab -l | cronwise import -")
    dee("cronwise add backup --cron '0 2 * * *' --timeout 2h -- tar cvzf notes.tgz notes")
    dee("cronwise service install")
    yield dee
    dee("cronwise service uninstall")


def test_the_service_runs_a_job_and_keeps_its_output(dee):
    assert dee.json("cronwise status")["daemon"]["healthy"]
    assert "notes/monday" in dee("cronwise run backup --wait")
    assert "notes/monday" in output(dee, "backup")
    assert "succeeded" in why(dee, "backup")
    assert "0 2 * * *" in dee("cronwise list")


def test_a_job_runs_on_its_schedule(dee):
    add(dee, "probe", "--every 5s", "echo $USER")
    run = ended_run(dee, "probe")
    dee("cronwise cancel probe")
    assert run["status"] == "succeeded"
    assert dee(f"cronwise logs --run {run['id']}") == "dee"


def test_an_imported_cron_job_runs(dee):
    assert dee.wait_until("head -n 1 imported.out | grep .") == "from the crontab"


def test_the_journal_has_one_timestamp_on_each_line(dee):
    line = dee.wait_until("journalctl --user -u cronwise | grep -m 1 'daemon started'")
    assert len(re.findall(r"\d\d:\d\d:\d\d", line)) == 1


def test_man_finds_both_pages(dee):
    assert "service install" in dee("man cronwise")
    assert "config.toml" in dee("man 5 cronwise")


@pytest.mark.parametrize("shell", ["bash", "fish", "zsh"])
def test_tab_completes_a_command(dee, shell):
    dee.write(".zshrc", "fpath+=~/.local/share/zsh/site-functions\nautoload compinit; compinit\n")
    # fish would otherwise read all man pages in the background when it first starts.
    dee("mkdir -p .local/share/fish/generated_completions")
    # No file's name starts like this, so only our completion can make it a command that works.
    dee.type_into(shell, f"cronwise doct\t >completed-in-{shell}")
    assert "lingering" in dee(f"cat completed-in-{shell}")


def test_uninstall_removes_its_own_links_and_no_others(dee):
    own = ".local/share/man/man5/cronwise.5"
    dee(f"ln -sf /etc/hostname {own}")
    dee("cronwise service uninstall")
    try:
        links = "find .local/share -type l -name '*cronwise*'"
        assert dee(links) == own
    finally:
        dee(f"rm {own}; cronwise service install")
