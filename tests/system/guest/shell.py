"""Typing commands into a bash on one of the guest's serial ports."""

import json
import secrets
import shlex
from typing import NamedTuple

from system.guest.port import DEADLINE, Port


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Shell:
    """Commands run in the shell itself, so `cd` and `export` last. Their output is no terminal."""

    def __init__(self, port: Port):
        self.port = port
        mark = secrets.token_hex(4)
        # Without line editing and echo, a command of any length arrives as it was sent.
        port.send(f"set +H +o emacs +o history; stty raw -echo; PS1=; echo {mark}$((1 + 1))\n")
        port.expect(f"{mark}2")

    def run(self, command, deadline=DEADLINE) -> Result:
        mark = secrets.token_hex(4)
        out, err = "/dev/shm/out.$$", "/dev/shm/err.$$"
        self.port.send(
            f"eval {shlex.quote(command)} </dev/null >{out} 2>{err}; "
            f'printf "{mark}:%s{mark}" "$?" "$(<{out})" "$(<{err})"; echo {mark}.\n'
        )
        pattern = f"{mark}:(.*?){mark}" * 3 + rf"{mark}\."
        status, *output = self.port.expect(pattern, deadline)
        return Result(int(status), *output)

    def __call__(self, command) -> str:
        """The output of a command that must succeed."""
        status, out, err = self.run(command)
        assert status == 0, f"`{command}` exited with {status}:\n{out}\n{err}"
        return out

    def json(self, command, check=True):
        command += " --json"
        return json.loads(self(command) if check else self.run(command).out)

    def write(self, path, text):
        self(f"printf %s {shlex.quote(text)} >{path}")

    def wait_until(self, condition, deadline=DEADLINE // 2) -> str:
        """Repeats a command in the guest until it succeeds, and returns its output."""
        return self(
            f"(give_up=$((SECONDS + {deadline})); until said=$( {condition} ); do "
            '((SECONDS < give_up)) || { echo "gave up: $said"; exit 1; }; sleep 0.5; done; '
            'echo "$said")'
        )


class Login(Shell):
    """Through getty, login and PAM, so that logind opens a session."""

    def __init__(self, port: Port, user):
        port.expect("login: ")
        port.send(f"{user}\n")
        port.expect("Password: ")
        port.send(f"{user}\n")
        port.expect(rf"{user}@guest.*\$ ")
        super().__init__(port)
        self.is_open = True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.log_out()

    def type_into(self, shell, keys):
        """Starts an interactive shell on this terminal, and types one line at its prompt."""
        self.port.send(f"stty sane; {shell}; stty raw -echo; echo left$((1 + 1))\n")
        self.port.expect("guest")
        self.port.send(f"{keys}; exit\n")
        self.port.expect("left2")

    def log_out(self):
        self.is_open = False
        self.port.send("stty sane; exit\n")
