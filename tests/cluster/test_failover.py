"""A server that stops answering, and standbys that stop."""

from contextlib import closing

import pytest

from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres import deadlines
from cronwise.store.postgres.address import read_url, with_host_last
from cronwise.store.postgres.cluster import Cluster as ClusterStore
from cronwise.store.postgres.connection import Postgres
from support import processes
from support.cluster import Cluster
from support.product import gate
from support.replica_set import ReplicaSet
from support.waiting import wait_for


@pytest.fixture
def replicated(tmp_path):
    """With a run that is running, and a lease that outlasts a slow test."""
    with closing(ReplicaSet()) as servers, closing(Cluster(tmp_path, servers, "2m")) as cluster:
        cluster.nodes = [cluster.node(role) for role in ("daemon", "daemon", "worker")]
        cluster("add", "long", "--manual", f"{gate('long')}; echo done")
        cluster("add", "short", "--manual", "echo ran")
        cluster("run", "long")
        cluster.at_gate("long")
        yield cluster


def assert_the_run_survived(cluster):
    cluster.open_gate("long")
    cluster.wait_for_run("long", "succeeded")
    assert cluster("logs", "long").stdout == "done\n"


def test_a_run_survives_a_frozen_primary_and_the_outage_is_recorded_once(replicated):
    servers = replicated.server
    frozen = servers.primary
    frozen.freeze()
    for node in replicated.nodes:
        node.wait_to_say("does not answer")
    replicated.nodes[0].wait_to_say("none of its servers is a primary")
    servers.promote()
    for node in replicated.nodes:
        node.wait_to_say("recovered")
    frozen.kill()
    assert replicated("run", "short", "--wait").stdout == "ran\n"
    assert_the_run_survived(replicated)
    assert [node.stop() for node in replicated.nodes] == [0] * 3
    assert replicated.sql("SELECT count(*) FROM events WHERE kind = 'daemon.was_held_up'") == [(1,)]


def test_one_standby_may_stop_and_a_wait_for_the_last_is_named(replicated):
    def replication():
        found = replicated.json("doctor", status=None)
        return next(each["status"] for each in found if each["check"] == "replication")

    first, second = replicated.server.standbys
    assert replication() == "ok"
    first.stop()
    assert replicated("run", "short", "--wait").stdout == "ran\n"
    assert replication() == "warning"

    second.stop()
    assert replication() == "problem"
    for node in replicated.nodes:
        node.wait_to_say("commits wait for replication")
    assert {each["kind"] for each in replicated.json("status", status=1)["problems"]} == {
        "replication"
    }
    first.start()
    assert_the_run_survived(replicated)


@pytest.fixture
def connection(cluster, monkeypatch):
    monkeypatch.setattr(deadlines, "_ASK_AFTER", 0.1)
    with closing(Postgres(cluster.env["CRONWISE_DATABASE"], 5)) as connection:
        yield connection


def test_a_slow_query_is_waited_for_but_not_for_ever(connection, cluster, monkeypatch):
    assert connection.value("SELECT 7 FROM pg_sleep(0.5)") == 7
    monkeypatch.setattr(connection._connection, "longest_query", 0.3)
    with pytest.raises(StoreUnavailable, match="took more than"), connection.transaction():
        connection.value("SELECT pg_sleep(600)")
    with connection.transaction():  # The abandoned query does not keep the lock.
        assert connection.connections == 2


def test_an_answer_that_never_comes_is_given_up(connection):
    processes.freeze(backend := connection.value("SELECT pg_backend_pid()"))
    try:
        with pytest.raises(StoreUnavailable, match="never arrived"):
            connection.value("SELECT 1")
    finally:
        processes.thaw(backend)
    assert connection.value("SELECT pg_backend_pid()") != backend
    wait_for(lambda: not processes.is_alive(backend), "the old backend to end")


def test_an_outage_during_maintenance_is_reported_before_reconnecting(connection, cluster):
    lock = ClusterStore(connection).nodes.maintenance_lock
    backend = connection.value("SELECT pg_backend_pid()")
    with pytest.raises(StoreUnavailable), lock() as acquired:
        assert acquired
        cluster.sql("SELECT pg_terminate_backend(%s, 5000)", backend)
        connection.value("SELECT 1")
    assert connection.connections == 1
    with lock() as acquired:
        assert acquired


def test_a_new_connection_listens_as_the_old_one_did(connection, cluster):
    connection.listen(["news"])
    cluster.sql(
        "SELECT pg_terminate_backend(%s, 5000)", connection.value("SELECT pg_backend_pid()")
    )
    connection.patience = 5
    assert connection.value("SELECT 1") == 1 and connection.connections == 2
    cluster.sql("NOTIFY news, 'hello'")
    assert wait_for(connection.take_notifications) == [("news", "hello")]


@pytest.mark.parametrize(
    ("hosts", "failed", "wanted"),
    [
        ("a,b,c", ("b", 5432), {"host": "c,a,b"}),
        ("a:1,a:2", ("a", 1), {"host": "a,a", "port": "2,1"}),
        ("a,b:7", ("a", 5432), {"host": "b,a", "port": "7,"}),
        ("a:1", ("a", 1), {"host": "a", "port": "1"}),
    ],
)
def test_the_host_that_was_last_used_is_tried_last(hosts, failed, wanted):
    options = with_host_last(read_url(f"postgresql://{hosts}/db"), *failed)
    assert options.items() >= wanted.items()
