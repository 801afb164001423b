"""A cluster on one machine: PostgreSQL, and the services of a daemon and a worker."""

import pytest

from system.steps import ended_run, install_with_lingering, output, start

PASSWORD = "s3cret-of-the-database"


@pytest.fixture(scope="module")
def ann(guest):
    guest.root("systemctl start postgresql@15-main")
    guest.root.wait_until("runuser -u postgres -- /usr/lib/postgresql/15/bin/pg_isready")
    guest.root(
        "runuser -u postgres -- /usr/lib/postgresql/15/bin/psql "
        f"""-c "CREATE USER cronwise PASSWORD '{PASSWORD}'" """
        """-c "CREATE DATABASE cronwise OWNER cronwise ENCODING 'UTF8' TEMPLATE template0" """
    )
    ann = guest.log_in("ann")
    ann(f"export CRONWISE_DATABASE=postgresql://cronwise:{PASSWORD}@localhost/cronwise")
    install_with_lingering(ann)
    ann("cronwise service install --worker --queue gpu")
    return ann


def test_the_workers_service_runs_the_jobs_of_its_queue(ann):
    start(ann, "train", "echo trained", "--queue gpu")
    assert ended_run(ann, "train")["status"] == "succeeded"
    assert output(ann, "train") == "trained"


def test_the_databases_password_is_not_in_the_units(ann):
    shown = ann("systemctl --user cat cronwise cronwise-worker")
    shown += ann("systemctl --user show cronwise cronwise-worker")
    assert "worker --queue gpu" in shown
    assert PASSWORD not in shown
