"""With --postgres, the tests that use the rig go through the engine's code for a cluster."""

import pytest

from cronwise.core.errors import BadInput
from cronwise.core.model.nodes import FOR_WORKERS
from support.rig import RUNNER


def enqueued(rig):
    query = "SELECT queue_name FROM procrastinate_jobs WHERE status = 'todo' ORDER BY id"
    return [name for (name,) in rig.space.store.cluster.connection.send(query).fetchall()]


def test_a_run_reaches_the_runner_through_procrastinate(rig):
    rig.add("job", every="1m")
    rig.jump("1m")
    assert rig.scheduler.step(RUNNER) == []
    assert enqueued(rig) == ["default"] and len(rig.space.store.queue.claims(FOR_WORKERS)) == 1
    rig.finish_everything()
    assert enqueued(rig) == [] and [run.status for run in rig.runs("job")] == ["succeeded"]
    assert "run.taken" in [event.kind for event in rig.events()]


def test_runs_wait_for_a_worker_of_their_queue_with_spare_capacity(rig):
    rig.configure(workers=1)
    for name in ("first", "second"):
        rig.add(name, every="1m", queue="gpu")
    rig.jump("1m")
    rig.step()
    assert not rig.running and enqueued(rig) == []
    rig.serve("gpu")
    rig.step()
    assert len(rig.running) == 1 and enqueued(rig) == []


def test_tasks_have_their_own_stored_queue_which_a_full_worker_still_reads(rig):
    rig.configure(workers=1)
    rig.add("busy", every="1m")
    rig.add("waits", every="2m", when="true")
    rig.live("1m", finishing=False)
    rig.jump("1m")
    assert rig.scheduler.step(RUNNER) == [] and enqueued(rig) == ["default!"]
    rig.step()
    assert (len(rig.running), len(rig.tasks)) == (1, 1)


def test_what_a_cluster_lacks_is_refused(rig):
    with pytest.raises(BadInput):
        rig.add("job", cron="@reboot")


def test_the_hooks_and_condition_of_a_flow_job_run_in_its_queue(rig):
    rig.serve("default", "gpu")
    rig.add("inner", manual=True)
    rig.add("outer", every="1m", flow="inner", queue="gpu", when="true", on_failure="true")
    rig.live("1m", finishing=False)
    (condition,) = rig.end_tasks()
    rig.finish(exit_code=1)
    (hook,) = rig.end_tasks()
    assert (condition.queue, hook.queue) == ("gpu", "gpu")
