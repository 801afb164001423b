"""The installed command, driven from outside in a scratch home."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

from support import processes
from support.waiting import wait_for

PROGRAM = str(Path(sys.executable).with_name("cronwise"))
_NO_SYSTEMD = Path(__file__).with_name("no_systemd")

# Everything that a test starts inherits this, so that it alone is ended afterwards.
MARK = "CRONWISE_TEST_SCRATCH"


def gate(name):
    """Shell that writes its pid to `NAME.pid`, then waits for `Product.open_gate(NAME)`."""
    return f"echo $$ >>{name}.pid; until [ -e {name}.open ]; do sleep 0.05; done"


class Daemon(subprocess.Popen):
    log_path: Path

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_to_say(self, text, times=1):
        wait_for(lambda: self.log.count(text) >= times or self.poll() is not None, repr(text))
        assert self.log.count(text) >= times, self.log

    def stop(self, number=signal.SIGTERM):
        self.send_signal(number)
        return self.wait(timeout=45)


class Product:
    def __init__(self, scratch):
        self.scratch = scratch
        self.home = scratch / "cronwise"
        self.folder = scratch / "work"  # Commands, and so jobs, run here.
        self.folder.mkdir()
        (scratch / "home").mkdir()
        self.env = {
            "PATH": f"{Path(PROGRAM).parent}:{_NO_SYSTEMD}:{os.environ['PATH']}",
            "HOME": str(scratch / "home"),
            "CRONWISE_HOME": str(self.home),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            MARK: str(scratch),
        }
        self.prefix = []  # A program through which every command runs.
        self._started = []

    def __call__(self, *arguments, status=0, env=None, input=b"", text=True):
        """Run a command, and check its exit status unless `status` is None."""
        done = subprocess.run(
            [*self.prefix, PROGRAM, *arguments],
            env=self.env | (env or {}),
            cwd=self.folder,
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            timeout=120,
        )
        assert b"Traceback" not in done.stderr and b"CRONWISE_DEBUG" not in done.stderr, done.stderr
        assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        if text:
            done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def json(self, *arguments, **options):
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return json.loads(self(*arguments[:end], "--json", *arguments[end:], **options).stdout)

    def runs(self, *job):
        """Oldest first."""
        return self.json("runs", *job, "-n", "0")[::-1]

    def wait_for_run(self, job, *statuses):
        def found():
            return next((run for run in self.runs(job) if run["status"] in statuses), None)

        return wait_for(found, f"a run of {job} that is {' or '.join(statuses)}")

    def lines(self, name):
        """The finished lines of a file that jobs write, which need not be there yet."""
        path = self.folder / name
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def wait_for_lines(self, name, count=1):
        wait_for(lambda: len(self.lines(name)) >= count, f"{count} lines in {name}")
        return self.lines(name)

    def at_gate(self, name, arrival=1):
        """Waits for a shell to reach `gate(name)`, and returns its pid."""
        return int(self.wait_for_lines(f"{name}.pid", arrival)[arrival - 1])

    def open_gate(self, name):
        (self.folder / f"{name}.open").touch()

    def sql(self, statement, *parameters):
        """Behind the product's back: unlike a command, it folds in no journal and wakes no one."""
        with closing(sqlite3.connect(self.home / "cronwise.db", timeout=20)) as db, db:
            return db.execute(statement, parameters).fetchall()

    def configure(self, text):
        self.home.mkdir(mode=0o700, exist_ok=True)
        (self.home / "config.toml").write_text(text)

    def start(self, *arguments, env=None, prefix=(), kind=subprocess.Popen, **options):
        """Start a command in the background. It is ended with the test."""
        options.setdefault("stdin", subprocess.DEVNULL)
        command = [*self.prefix, *prefix, PROGRAM, *arguments]
        process = kind(command, env=self.env | (env or {}), cwd=self.folder, **options)
        self._started.append(process)
        return process

    def daemon(self, *arguments, ready=True, **options):
        log_path = self.scratch / f"daemon-{len(self._started)}.log"
        with log_path.open("wb") as log:
            daemon = self.start(
                "daemon", *arguments, kind=Daemon, stdout=log, stderr=log, **options
            )
        daemon.log_path = log_path
        if ready:
            wait_for(lambda: "started" in daemon.log or daemon.poll() is not None, "the daemon")
            assert daemon.poll() is None, daemon.log
        return daemon

    def processes(self):
        return processes.with_variable(MARK, self.scratch)

    def freeze(self, daemon):
        """Stop a daemon at a moment when it does not hold SQLite's write lock."""
        with closing(sqlite3.connect(self.home / "cronwise.db", 20)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            processes.freeze(daemon.pid)

    def runners(self):
        return [pid for pid in self.processes() if processes.is_runner(pid)]

    def close(self):
        def all_gone():
            left = self.processes()
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not left

        for process in self._started:
            process.kill()
            with process:  # Closes its pipes and reaps it.
                pass
        wait_for(all_gone, "the test's processes to end")
