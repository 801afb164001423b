"""Servers on which a cluster cannot work are refused, before anything is written to them."""

import os
import socket
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from support.postgres import PASSWORD, Server, free_port, unprivileged
from support.waiting import need, unavailable, wait_for


def assert_refused(cronwise, url, *words):
    env = {"CRONWISE_DATABASE": url}
    said = [cronwise(command, env=env, status=1).stderr for command in ("list", "worker")]
    for text in [*said, cronwise("doctor", env=env, status=1).stdout]:
        assert all(word in " ".join(text.split()) for word in words), text


def test_postgresql_13(cronwise):
    folder = os.environ.get("POSTGRES_13") or unavailable("POSTGRES_13 names no folder of programs")
    with closing(Server(folder_of_programs=Path(folder))) as server:
        assert_refused(cronwise, server.url("postgres"), "PostgreSQL 13", "14 or later")
        assert server.sql("postgres", "SELECT to_regnamespace('cronwise')") == [(None,)]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf_8(cronwise, postgres, encoding):
    name = encoding.lower()
    postgres.sql("postgres", f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    assert_refused(cronwise, postgres.url(name), encoding, "needs UTF-8")


@contextmanager
def pool(server, mode):
    port, folder = free_port(), server.folder / f"pool-{mode}"
    folder.mkdir()
    (folder / "users").write_text(f'"cronwise" "{PASSWORD}"')
    (folder / "ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={server.port}\n[pgbouncer]\npool_mode = {mode}\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_file = users\n"
    )

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([need("pgbouncer"), "-q", "ini"], **unprivileged(folder)) as process:
        try:
            wait_for(listens, "the pool")
            yield port
        finally:
            process.kill()


def test_a_pool_in_transaction_mode(cluster, postgres):
    with pool(postgres, "transaction") as port:
        url = postgres.url(cluster.database, [port])
        assert_refused(cluster, url, "pool in transaction mode", "session mode")


def test_a_pool_in_session_mode_works(cluster, postgres):
    with pool(postgres, "session") as port:
        through = type("Pool", (), {"ports": [port]})
        nodes = [cluster.node(role, through=through) for role in ("daemon", "worker")]
        env = {"CRONWISE_DATABASE": postgres.url(cluster.database, [port])}
        cluster("add", "job", "--manual", "echo ran", env=env)
        assert cluster("run", "job", "--wait", env=env).stdout == "ran\n"
        assert [node.stop() for node in nodes] == [0, 0]
