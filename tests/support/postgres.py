"""A PostgreSQL server of the test's own, in a temporary folder, on loopback."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg

from cronwise.store.postgres.connection import Postgres
from support import processes
from support.waiting import unavailable, wait_for

PASSWORD = "hush-hush-4711"


def programs():
    """The folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or next(reversed(debian), None)
    return Path(initdb).resolve().parent if initdb else unavailable("PostgreSQL is not installed")


def unprivileged(folder):
    """The options of a process in that folder, for a program that refuses to run as root."""
    if os.geteuid():
        return {"cwd": folder}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"cwd": folder, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def url_of(database, ports):
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    return f"postgresql://cronwise:{PASSWORD}@{hosts}/{database}"


class Server:
    def __init__(self, durable=False, parent=None, primary=None, folder_of_programs=None):
        """With `primary`, it is a standby of that server."""
        self._programs, self._numbers = folder_of_programs or programs(), count(1)
        self.folder = Path(tempfile.mkdtemp(prefix="cronwise-postgres-", dir=parent))
        self._as, self._process = unprivileged(self.folder), None
        if primary:
            self._copy(primary)
        else:
            (self.folder / "password").write_text(PASSWORD)
            login = ["-Ucronwise", "-Amd5", "--pwfile=password"]
            self._run("initdb", "-Ddata", *login, "-EUTF8", "--locale=C", "-N")
        self.port = free_port()
        self.ports = [self.port]
        self._flags = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._flags += [] if durable else ["-F"]
        self._has_template = False
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        subprocess.run(command, check=True, capture_output=True, timeout=120, **self._as)

    def _copy(self, primary):
        shutil.rmtree(self.folder / "data", ignore_errors=True)
        self._run("pg_basebackup", "-Ddata", "-RN", "-cfast", f"-d{primary.url('postgres')}")

    def restart_as_standby_of(self, primary):
        self.kill()
        self._copy(primary)
        self.start()

    def url(self, database, ports=None):
        return url_of(database, ports or self.ports)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            command = [self._programs / "postgres", *self._flags]
            self._process = subprocess.Popen(
                command, stdout=log, stderr=log, start_new_session=True, **self._as
            )
        wait_for(self._answers, "PostgreSQL", deadline=60)

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self):
        """Stop it as a crash would, without a checkpoint or a clean disconnect."""
        if self._process.poll() is None:
            self._signal_children(signal.SIGCONT)
            self._process.send_signal(signal.SIGCONT)
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(timeout=60)

    def freeze(self):
        """The kernel still acknowledges packets and accepts connections for it."""
        processes.freeze(self._process.pid)
        self._signal_children(signal.SIGSTOP)

    def kill(self):
        if self._process.poll() is None:
            processes.freeze(self._process.pid)
            self._signal_children(signal.SIGKILL)
            self._process.kill()
            self._process.wait(timeout=60)

    def _signal_children(self, number):
        pid = self._process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), number)

    def sql(self, database, statement, *parameters):
        options = {"autocommit": True, "options": "-c search_path=cronwise"}
        with psycopg.connect(self.url(database), **options) as connection:
            result = connection.execute(statement, parameters or None)
            return result.fetchall() if result.description else []

    def new_database(self, migrated=True):
        """Create a database, and return its name."""
        if migrated and not self._has_template:
            self.sql("postgres", "CREATE DATABASE migrated")
            Postgres(self.url("migrated"), 1).close()
            self._has_template = True
        name, template = f"db{next(self._numbers)}", "migrated" if migrated else "template0"
        self.sql("postgres", f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)
