"""Behaviours of Procrastinate's own worker that cronwise has to make up for."""

import asyncio
import time

import procrastinate
import pytest
from procrastinate.periodic import PeriodicDeferrer

from support.waiting import wait_for


@pytest.fixture
def app(cluster):
    """On the schema that our migrations made."""
    options = {"options": "-c search_path=cronwise"}
    url = cluster.env["CRONWISE_DATABASE"]
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url, kwargs=options))
    app.began, app.may_end = [], asyncio.Event()

    @app.task(name="task")
    async def task(label=None, timestamp=None):
        app.began.append(label)
        print("some output")
        await app.may_end.wait()

    return app


def with_open(app, scenario):
    async def main():
        async with app.open_async():
            await asyncio.wait_for(scenario(app.job_manager, app.tasks["task"]), 30)

    asyncio.run(main())


def start_worker(app, **options):
    options |= {"install_signal_handlers": False, "update_heartbeat_interval": 0.05}
    return asyncio.create_task(app.run_worker_async(fetch_job_polling_interval=0.05, **options))


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


async def stop(app, *workers):
    app.may_end.set()
    for worker in workers:
        worker.cancel()
    await asyncio.gather(*workers, return_exceptions=True)


def test_a_periodic_tick_that_is_over_ten_minutes_late_is_dropped(app):
    app.periodic(cron="0 * * * *")(app.tasks["task"])
    hour = time.time() // 3600 * 3600

    def ticks(late):
        return list(PeriodicDeferrer(app.periodic_registry).get_previous_tasks(at=hour + late))

    assert (len(ticks(599)), len(ticks(601))) == (1, 0)


def test_a_stalled_job_stays_until_someone_removes_it(app, cluster):
    async def scenario(manager, task):
        await task.defer_async()
        await manager.fetch_job(None, await manager.register_worker())
        cluster.sql("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 day'")
        await app.run_worker_async(wait=False, install_signal_handlers=False)
        assert [job.status for job in await manager.get_stalled_jobs()] == ["doing"]

    with_open(app, scenario)
    assert app.began == []


def test_there_is_no_fencing_and_no_log(app, cluster):
    async def scenario(manager, task):
        job_id, worker = await task.defer_async(), start_worker(app)
        await until(lambda: app.began)
        await manager.retry_job((await manager.list_jobs_async(id=job_id))[0])
        await manager.fetch_job(None, await manager.register_worker())
        await stop(app, worker)  # Its late result ends the newer attempt, which another holds.

    with_open(app, scenario)
    assert cluster.sql("SELECT status::text, attempts FROM procrastinate_jobs") == [
        ("succeeded", 2)
    ]
    for table in ("procrastinate_jobs", "procrastinate_events"):
        assert "some output" not in str(cluster.sql(f"SELECT * FROM {table}"))


def test_it_fetches_by_priority_alone_however_long_a_job_has_waited(app, cluster):
    async def scenario(manager, task):
        await task.configure(priority=0).defer_async(label="old")
        cluster.sql("UPDATE procrastinate_jobs SET scheduled_at = now() - interval '1 year'")
        await task.configure(priority=1).defer_async(label="new")
        app.may_end.set()
        await app.run_worker_async(wait=False, install_signal_handlers=False)

    with_open(app, scenario)
    assert app.began == ["new", "old"]


def test_a_draining_worker_stops_its_heartbeat(app):
    async def scenario(manager, task):
        await task.defer_async()
        worker = start_worker(app)
        await until(lambda: app.began)
        worker.cancel()
        while not await manager.get_stalled_jobs(seconds_since_heartbeat=1):
            await asyncio.sleep(0.05)
        assert not worker.done()
        await stop(app, worker)

    with_open(app, scenario)


def test_a_pruned_worker_does_not_register_again(app, cluster):
    async def scenario(manager, task):
        worker = start_worker(app)
        await until(lambda: cluster.sql("SELECT 1 FROM procrastinate_workers"))
        await manager.prune_stalled_workers(0)
        await task.defer_async()
        await asyncio.gather(worker, return_exceptions=True)  # It ends, at its next fetch.

    with_open(app, scenario)
    assert app.began == [] == cluster.sql("SELECT 1 FROM procrastinate_workers")


def test_it_applies_no_migration_itself(postgres):
    url = postgres.url(postgres.new_database(migrated=False))
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url))
    with pytest.raises(procrastinate.exceptions.ConnectorException):
        app.run_worker(wait=False, install_signal_handlers=False)
