"""What the tests do with cronwise in a guest's shell, again and again."""

import shlex
from datetime import datetime

from support.waiting import wait_for
from system.guest.port import DEADLINE

IN_FOUR_HOURS = '''--cron "$(date -d '+4 hours' '+%-M %-H') * * *"'''

# A run that lasts until `let_finish`, and whose output and exit code show that it was left alone.
HELD = (
    "echo before; touch $CRONWISE_JOB.started; "
    "until test -e $CRONWISE_JOB.go; do sleep 1; done; echo after; exit 7"
)


def tidy(exit_code):
    """A run that lasts until it gets TERM, and then needs some time to clean up."""
    return (
        f"trap 'sleep 3; echo cleaned up; exit {exit_code}' TERM; touch $CRONWISE_JOB.started; "
        "sleep infinity & wait"
    )


def install_with_lingering(shell):
    shell("sudo loginctl enable-linger $USER")
    shell("cronwise service install")


def add(shell, name, options, command):
    shell(f"cronwise add {name} {options} {shlex.quote(command)}")


def start(shell, name, command, options=""):
    """Has the daemon run a new job once. It is due at once, which saves a slow `cronwise run`."""
    add(shell, name, f"--in 1s {options}", command)


def wait_until_started(shell, *names):
    """For jobs that create NAME.started."""
    for name in names:
        shell.wait_until(f"test -e {name}.started")


def let_finish(shell, name):
    shell(f"touch {name}.go")
    return ended_run(shell, name)


def runs(shell, name):
    """The oldest first."""
    return shell.json(f"cronwise runs {name} --limit 0")[::-1]


def ended_run(shell, name):
    """The job's first run that started, once it has ended."""

    def ended():
        found = [run for run in runs(shell, name) if run["started_at"] and run["finished_at"]]
        return found and found[0]

    return wait_for(ended, f"a run of {name} to end", DEADLINE / 2)


def output(shell, name):
    return shell(f"cronwise logs {name}")


def why(shell, name):
    return shell(f"cronwise why {name}")


def findings(shell, check):
    """What `doctor` says under one of its headings, whatever its exit status."""
    found = shell.json("cronwise doctor", check=False)
    return [finding for finding in found if finding["check"] == check]


def daemon_pid(shell):
    return int(shell("systemctl --user show cronwise --property MainPID --value"))


def is_alive(shell, pid):
    return shell.run(f"test -e /proc/{pid}").status == 0


def instant(text):
    return datetime.fromisoformat(text).timestamp()
