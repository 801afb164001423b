"""The work that large flows take, counted in SQLite's steps. The benchmark has the times."""

from contextlib import closing

import pytest

from support.flows import database_steps, statuses
from support.rig import Rig


def chain(size):
    jobs = {f"job-{number}": {"after": f"job-{number - 1}"} for number in range(1, size)}
    return {"job-0": {"in": "1s"}, **jobs, "last": {"after": f"job-{size - 1}"}}


def fan(size):
    jobs = {f"job-{number}": {"after": "root"} for number in range(size)}
    return {"last": {"after": list(jobs)}, **jobs, "root": {"in": "1s"}}


def many_roots(size):
    jobs = {f"job-{number}": {"in": "1s"} for number in range(size)}
    return {"last": {"after": list(jobs)}, **jobs}


def urgent_join(size):
    return chain(size) | {"last": {"after": ["job-0", f"job-{size - 1}"], "priority": "high"}}


@pytest.mark.slow
@pytest.mark.parametrize("shape", [chain, fan, many_roots, urgent_join])
def test_work_is_linear_in_the_size_of_a_flow(tmp_path, shape):
    steps = {}
    for size in (125, 1000):
        with closing(Rig(tmp_path / str(size))) as rig:
            rig.apply(shape(size))
            steps[size] = database_steps(rig, lambda rig=rig: rig.live("1s"))
            assert statuses(rig, "last") == ["succeeded"]
    assert steps[1000] < 8 * 1.15 * steps[125]


def test_a_failure_skips_a_chain_of_any_length(rig):
    rig.apply(chain(1500))
    rig.live("1s", finishing=False)
    rig.finish(exit_code=1)
    assert statuses(rig, "last") == ["skipped"]


def test_runs_that_wait_for_a_resource_cost_other_jobs_nothing(tmp_path):
    steps = {}
    for waiting in (2, 10_000):
        with closing(Rig(tmp_path / str(waiting))) as rig:
            jobs = {f"db-{number}": {"in": "1s", "resource": "db"} for number in range(waiting)}
            rig.apply(jobs | {"other": {"every": "100ms"}})
            rig.live("1s", finishing=False)

            def others(rig=rig):
                for _ in range(30):
                    rig.finish("other")
                    rig.live("100ms", finishing=False)

            steps[waiting] = database_steps(rig, others)
            assert statuses(rig, "other").count("succeeded") == 30
    assert steps[10_000] < 1.1 * steps[2]
