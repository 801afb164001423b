"""A PostgreSQL server of the test's own, in a temporary folder, on loopback."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from cronwise.store.postgres.connection import Postgres
from support.waiting import unavailable, wait_for

PASSWORD = "hush-hush-4711"


def programs():
    """The folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or next(reversed(debian), None)
    return Path(initdb).resolve().parent if initdb else unavailable("PostgreSQL is not installed")


class Server:
    def __init__(self, durable=False, parent=None):
        self._programs, self._numbers, self._process = programs(), count(1), None
        self.folder = Path(tempfile.mkdtemp(prefix="cronwise-postgres-", dir=parent))
        self._as = {"cwd": self.folder}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        flags = ["-Ddata", "-Ucronwise", "-Amd5", "--pwfile=password", "-EUTF8", "--locale=C", "-N"]
        subprocess.run(
            [self._programs / "initdb", *flags], check=True, capture_output=True, **self._as
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._flags = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._flags += [] if durable else ["-F"]
        self._has_template = False
        self.start()

    def url(self, database, port=None):
        return f"postgresql://cronwise:{PASSWORD}@127.0.0.1:{port or self.port}/{database}"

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
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(timeout=60)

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
