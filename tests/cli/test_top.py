"""`top` in tmux, which shows what a person would see."""

import os
import signal
import subprocess

import pytest

from support.product import gate
from support.waiting import need, wait_for


class Pane:
    """A shell runs `top`, and notes the terminal's settings before and after."""

    def __init__(self, cronwise):
        self._cronwise = cronwise
        top = "sh -c 'echo $$ >top.pid; exec cronwise top'"
        script = f"trap : INT; stty -g >stty; {top}; echo ended $?; stty -g >>stty; exec cat"
        self.tmux("new-session", "-d", "-x", "90", "-y", "12", "sh", "-c", script)
        self.shows("? help")

    def tmux(self, *arguments):
        call = [need("tmux"), "-u", "-S", "../tmux", "-f", "/dev/null", *arguments]
        env, folder = self._cronwise.env, self._cronwise.folder
        return subprocess.check_output(call, env=env, cwd=folder, text=True)

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", str(width), "-y", str(height))
        return self

    def shows(self, *texts):
        def has_them():
            lines = self.tmux("capture-pane", "-p").splitlines()
            self.screen = "\n".join(" ".join(line.split()) for line in lines)
            return all(text in self.screen for text in texts)

        try:
            wait_for(has_them, repr(texts))
        finally:
            print(self.screen)
        return self.screen

    def assert_restored(self):
        before, after = self._cronwise.wait_for_lines("stty", 2)
        modes = self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")
        assert before == after and modes == "0 1 1\n"


def test_the_keys_run_read_kill_pause_and_resume(cronwise):
    cronwise("add", "first", "--every", "1h", f"echo early; {gate('a')}; echo later; {gate('b')}")
    cronwise("add", "second", "--every", "2h", "true")
    pane = Pane(cronwise)
    pane.shows("> first coming")
    pane.press("r").shows("No daemon is running", "cronwise run first")
    cronwise.daemon()
    pane.press("Enter").shows("first has not run yet")
    pane.press("?").shows("Kill the run")
    pane.press("q", "q", "Down").shows("> second coming")
    pane.press("p").shows("> second paused")
    assert cronwise.json("show", "second")["state"] == "paused"
    pane.press("p").shows("Resumed second", "> second coming")

    # Neither pasted letters nor a refused question may start anything.
    pane.tmux("set-buffer", "ry p q", ";", "paste-buffer", "-p")
    pane.press("r").shows("Run second now?")
    pane.press("n", "k", "r").shows("Run first now?")
    pane.press("y").shows("> 1 first running")
    pane.press("l").shows("run 1 of first running", "early")
    cronwise.open_gate("a")
    pane.shows("early\nlater")
    pane.press("x").shows("Kill run 1 of first?")
    pane.press("y").shows("run 1 of first cancelled")
    pane.press("Escape").shows("> 1 first cancelled", "second coming")
    pane.press("x").shows("Run 1 has already ended")
    assert [(run["job"], run["status"]) for run in cronwise.runs()] == [("first", "cancelled")]
    pane.press("q").shows("ended 0")
    pane.assert_restored()


def test_hostile_output_stays_text_at_any_size(cronwise):
    hostile = b"\x1b]2;taken\x07\x1b[?1049l\x1b[31mred\x1b[0m \xff\x00\n1%\r99%\n"
    flood = b"".join(b"line %d\n" % number for number in range(3000))
    (cronwise.folder / "output").write_bytes(flood + hostile + ("备" * 50 + "end\n").encode())
    cronwise("add", "job", "--manual", "cat output")
    cronwise("run", "job", text=False)
    pane = Pane(cronwise)
    spelled = r"\x1b]2;taken\x07\x1b[?1049lred"
    pane.press("Enter").shows(spelled, "\n99%\n" + "备" * 45 + "\n" + "备" * 5 + "end")
    assert "taken" not in pane.tmux("display", "-p", "#{pane_title}")
    pane.press("g").shows("`cronwise logs --run 1` shows all")
    pane.press("End").resize(20, 4).shows("run 1 of job succeed\n" + "备" * 10 + "\nend\n? help")
    for keys in (["PPage", "?"], ["q", "q", "j", "a"]):
        pane.resize(1, 1).press(*keys).resize(2, 2)
    pane.resize(10, 1).shows("> 1 jo")
    pane.resize(90, 12).shows("no daemon", "> 1 job succeeded", "? help")


def test_every_row_can_be_reached_and_a_selected_job_keeps_its_row(cronwise):
    jobs = "".join(f'[jobs.job{n}]\nevery = "{n}h"\ncommand = "true"\n' for n in range(10, 40))
    (cronwise.folder / "jobs.toml").write_text(jobs)
    cronwise("apply", "jobs.toml")
    pane = Pane(cronwise)
    assert "job39" not in pane.press("p").shows("> job10 paused")
    pane.press("p").shows("> job10 coming")
    pane.press("a").shows("> job10 coming")
    wait_for(lambda: "job39" in pane.press("G").shows(), "the last row")
    cronwise("remove", "job39", "--yes")
    wait_for(lambda: ">" not in pane.shows(), "the selection to go")
    pane.press("p").shows("No run or job is selected")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_terminal(cronwise, number):
    pane = Pane(cronwise)
    os.kill(int(cronwise.lines("top.pid")[0]), number)
    pane.shows("ended 130")
    pane.assert_restored()
