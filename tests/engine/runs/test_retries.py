import pytest

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.policy.retry import retry_delay
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs, resume_jobs
from cronwise.operations.runs.dead_letters import dismiss_runs, list_dead, retry_run
from cronwise.operations.runs.manual_runs import kill_job, request_run


def attempts(rig, job="job"):
    return [(run.attempt, run.status) for run in rig.runs(job)]


def dead(rig):
    return [run.id for run in list_dead(rig.space, None)]


def fail_after(rig, length, times=1, exit_code=1):
    for _ in range(times):
        rig.live(length, finishing=False)
        rig.finish(exit_code=exit_code)


def test_delays_grow_to_the_cap_and_survive_restarts(rig):
    rig.add("job", every="1d", retries=4, retry_delay="10s", retry_max_delay="30s", retry_jitter=0)
    rig.live("1d", finishing=False)
    orders = []
    for delay in (10, 20, 30, 30):
        orders += rig.running.values()
        rig.finish(exit_code=1)
        rig.restart()
        rig.live(f"{delay * 1000 - 1}ms", finishing=False)
        assert not rig.running and not dead(rig)
        rig.live("1ms", finishing=False)
        assert rig.running
    rig.finish(exit_code=1)
    assert attempts(rig) == [(number, "failed") for number in range(1, 6)]
    assert dead(rig) == [5]
    assert [order.env["CRONWISE_ATTEMPT"] for order in orders] == ["1", "2", "3", "4"]
    assert len({order.env["CRONWISE_RUN_KEY"] for order in orders}) == 1
    traces, spans = zip(
        *(order.env["TRACEPARENT"].split("-")[1:3] for order in orders), strict=True
    )
    assert (len(set(traces)), len(set(spans))) == (1, 4)


def test_jitter_spreads_both_ways_and_never_passes_the_cap():
    spec = JobSpec(retry_delay=1000, retry_max_delay=4000, retry_jitter=0.5)
    second, last = ([retry_delay(spec, n, seed) for seed in range(200)] for n in (2, 1000))
    assert 1000 <= min(second) < 1100 and 2900 < max(second) <= 3000
    assert 2000 <= min(last) < max(last) == 4000


def test_a_waiting_retry_holds_no_worker_and_keeps_a_one_time_job_alive(rig):
    rig.configure(workers=1)
    rig.add("job", **{"in": "1s"}, retries=1, retry_delay="1m")
    rig.add("other", **{"in": "2s"})
    fail_after(rig, "1s")
    rig.live("5s")
    assert attempts(rig, "other") == [(1, "succeeded")]
    assert rig.space.job("job").state == "active"
    rig.live("2m")
    assert attempts(rig) == [(1, "failed"), (2, "succeeded")]
    assert rig.space.job("job").state == "done" and not dead(rig)


@pytest.mark.parametrize(
    ("result", "retried"),
    [
        ({"exit_code": 65}, False),
        ({"exit_code": 3}, True),
        ({"signal": 9}, True),
        ({"stopped": "timeout"}, True),
        ({"stopped": "request"}, False),
    ],
)
def test_which_endings_are_retried(rig, result, retried):
    rig.add("job", every="1h", retries=1, no_retry_on="2,64-78")
    rig.live("1h", finishing=False)
    rig.finish(**result)
    assert len(rig.runs("job")) == 1 + retried


def test_a_new_slot_supersedes_a_retry_and_makes_the_failure_final(rig):
    rig.add("job", every="1m", retries=3, retry_delay="5m", on_failure="hook")
    fail_after(rig, "1m")
    assert not rig.tasks
    rig.live("1m", finishing=False)
    assert attempts(rig) == [(1, "failed"), (2, "skipped"), (1, "running")]
    assert dead(rig) == [1]
    (alert,) = rig.tasks
    assert alert.env["CRONWISE_RUN_ID"] == "1" and "superseded" in alert.env["CRONWISE_REASON"]


def test_under_all_a_retry_keeps_its_place_in_line(rig):
    rig.add("job", every="1m", retries=1, retry_delay="90s", retry_jitter=0, catch_up="all")
    rig.jump("2m30s")
    rig.configure(grace=1000)
    fail_after(rig, "0s")
    rig.live("2m")
    assert [slot[14:16] for _, slot in rig.started] == ["01", "01", "02", "03", "04"]


@pytest.mark.parametrize(
    ("stop", "alerts"),
    [
        (lambda space: pause_jobs(space, ["job"], None), 1),
        (lambda space: cancel_jobs(space, ["job"], kill=False), 0),
        (lambda space: kill_job(space, "job"), 0),
    ],
)
def test_a_retry_that_a_user_drops_leaves_a_dead_letter(rig, stop, alerts):
    rig.add("job", every="1h", retries=1, on_failure="hook")
    fail_after(rig, "1h")
    stop(rig.space)
    rig.live("1m")
    assert len(rig.started) == 1 and dead(rig) == [1] and len(rig.tasks) == alerts


def test_a_retry_set_by_a_wrong_clock_still_comes(rig):
    rig.add("job", manual=True, retries=1, retry_delay="1m")
    request_run(rig.space, "job")
    rig.step()
    rig.jump("2098-01-01T00:00:00Z")
    rig.finish(exit_code=1)
    rig.jump("2027-01-04T00:00:10Z")
    rig.live("2m")
    assert attempts(rig) == [(1, "failed"), (2, "succeeded")]


def test_retry_gives_just_one_more_attempt_and_dismiss_clears_the_list(rig):
    rig.add("job", every="1d", retries=5, no_retry_on="2")
    fail_after(rig, "1d", exit_code=2)
    retry_run(rig.space, "1")
    assert not dead(rig)
    with pytest.raises(BadInput, match="not a dead letter"):
        dismiss_runs(rig.space, ["1"])
    fail_after(rig, "1s")
    assert attempts(rig) == [(1, "failed"), (2, "failed")] and dead(rig) == [2]
    dismiss_runs(rig.space, ["1"])
    assert not dead(rig)
    retry_run(rig.space, "1")
    rig.live("1s")
    with pytest.raises(BadInput, match="succeeded"):
        retry_run(rig.space, "1")


def test_a_retry_by_hand_follows_the_job_s_current_overlap_policy(rig):
    rig.add("job", every="1h", overlap="allow")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    rig.edit("job", overlap="queue")
    rig.live("1h", finishing=False)
    retry_run(rig.space, "1")
    rig.step()
    assert [run.status for run in rig.runs("job")] == ["failed", "running", "queued"]


def test_a_retry_by_hand_does_not_overlap(rig):
    rig.add("job", every="1m")
    fail_after(rig, "1m")
    rig.live("1m", finishing=False)
    retry_run(rig.space, "1")
    rig.step()
    assert list(rig.running) == [2]
    rig.finish()
    assert list(rig.running) == [3]


def test_dead_letters_outlive_retention_but_have_their_own_cap(rig):
    rig.configure(keep_runs=1, keep_days=1, keep_dead=2)
    rig.add("job", every="1d")
    fail_after(rig, "1d", times=4)
    rig.live("3d")
    rig.prune()
    assert [run.id for run in rig.runs("job")] == [3, 4, 7] and dead(rig) == [4, 3]


def test_the_breaker_opens_records_what_it_skips_tries_once_and_closes(rig):
    rig.add("job", every="1m", break_after=2, break_for="3m", retries=1, retry_delay="1s")
    for _ in range(2):
        rig.live("1m", finishing=False)
        fail_after(rig, "0s")
        fail_after(rig, "2s")
        rig.jump("-2s")
    rig.restart()
    rig.live("3m")
    assert rig.story("job")[4:] == [("skipped", "2027-01-04T00:03:00Z", 3)]
    fail_after(rig, "1m")
    fail_after(rig, "2s")
    rig.live("5m")
    assert [(status, count) for status, _, count in rig.story("job")[5:]] == [
        *[("failed", 1)] * 2,
        ("skipped", 3),
        *[("succeeded", 1)] * 2,
    ]
    kinds = [event.kind for event in rig.events() if "breaker" in event.kind]
    assert kinds == [f"job.breaker_{each}" for each in ("opened", "tried", "tried", "closed")]


def test_a_success_between_failures_keeps_the_breaker_closed(rig):
    rig.add("job", every="1m", break_after=2)
    for exit_code in (1, 0, 1, 0):
        fail_after(rig, "1m", exit_code=exit_code)
    assert len(rig.started) == 4


@pytest.mark.parametrize(
    "fix", [lambda s: request_run(s, "job"), lambda s: resume_jobs(s, ["job"])]
)
def test_an_open_breaker_drops_the_backlog_until_a_user_closes_it(rig, fix):
    rig.add("job", every="1m", break_after=1, break_for="1d", catch_up="all")
    rig.jump("5m")
    fail_after(rig, "0s")
    assert [status for status, _, _ in rig.story("job")] == ["failed"] + ["skipped"] * 4
    fix(rig.space)
    rig.live("1m")
    assert rig.story("job")[-1] == ("succeeded", "2027-01-04T00:06:00Z", 1)


def test_when_holds_no_worker_and_is_tried_until_it_succeeds(rig):
    rig.configure(workers=1)
    rig.add("job", every="1h", when="online", cwd="/srv")
    rig.add("other", every="1h")
    rig.live("1h")
    assert [name for name, _ in rig.started] == ["other"]
    (order,) = rig.end_tasks(exit_code=1)
    assert (order.argv[-1], order.cwd) == ("exec online", "/srv")
    rig.restart()
    rig.live("1s")
    assert len(rig.end_tasks()) == 1
    assert [name for name, _ in rig.started] == ["other", "job"]


def test_when_gives_up_only_after_a_last_try(rig):
    rig.add("job", every="1d", when="online", when_timeout="10m")
    rig.live("1d")
    rig.end_tasks(exit_code=1)
    rig.jump("5h")
    rig.step()
    assert attempts(rig) == [(1, "queued")]
    rig.end_tasks(exit_code=1)
    assert attempts(rig) == [(1, "skipped")] and "within 10m" in rig.runs("job")[0].reason


def test_a_late_answer_cannot_start_a_superseded_run(rig):
    rig.add("job", every="1m", when="online")
    rig.live("2m")
    rig.end_tasks()
    assert attempts(rig) == [(1, "skipped"), (1, "running")]


def test_a_run_of_the_wrong_year_keeps_its_retry(rig):
    rig.add("job", every="1d", retries=1, retry_delay="1m")
    rig.jump("2098-01-01T00:00:00Z")
    fail_after(rig, "0s")
    rig.jump("2027-01-04T00:00:10Z")
    rig.live("1s")
    assert attempts(rig) == [(1, "failed"), (2, "succeeded")]
