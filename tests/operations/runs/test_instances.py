"""One day of a flow, and a job's standing, whatever has been run for other days since."""

import pytest

from cronwise.core.errors import BadInput, NotFound
from cronwise.core.time.instants import format_instant
from cronwise.operations.insight import browse
from cronwise.operations.insight.check import check_with_jobs
from cronwise.operations.insight.digest import make_digest
from cronwise.operations.insight.digest_text import sections
from cronwise.operations.insight.graphs import Choice, job_graph
from cronwise.operations.insight.reports import report_job
from cronwise.operations.insight.summaries import job_summary
from cronwise.operations.insight.why.slots import explain_as_asked
from cronwise.operations.jobs.lifecycle import pause_jobs
from cronwise.operations.runs.backfills import BackfillRequest, read_range, start_backfill
from cronwise.operations.runs.dead_letters import retry_run
from cronwise.operations.runs.instances import Instances, resume_instance
from cronwise.operations.runs.manual_runs import request_run

TONIGHT = "2027-01-04T23:00:00Z"  # Midnight before the 5th, in Berlin.


@pytest.fixture
def flow(rig):
    rig.add("extract", cron="0 0 * * *", tz="Europe/Berlin")
    rig.add("transform", after="extract")
    rig.add("load", after="transform")
    rig.jump(TONIGHT)
    return rig


def work(rig, fails=None):
    """Runs what is due. Returns the variables that each job last got."""
    given = {}
    rig.step()
    while rig.running:
        run_id, order = next(iter(rig.running.items()))
        given[name := order.env["CRONWISE_JOB"]] = order.env
        rig.end(run_id, exit_code=int(name == fails))
        rig.step()
    rig.jump("1s")
    return given


def backfill(rig, first, last, job="extract", downstream=True):
    period = read_range(rig.space, rig.space.job(job), first, last)
    start_backfill(rig.space, job, BackfillRequest(*period, downstream))


def graph(rig, job="load", **choice):
    found = job_graph(rig.space, job, Choice(**choice)).to_json()
    return found["scheduled_at"], found["status"], [each["status"] for each in found["jobs"]]


def is_failing(rig, name):
    """By every view, which must agree."""
    space, job = rig.space, rig.space.job(name)
    report = report_job(space, job)
    views = {
        report.failing,
        report.to_json()["last_status"] == "failed",
        report.slots[0].status == "failed",
        job_summary(space, job, 5).latest_started.status == "failed",
        "failed" in explain_as_asked(space, name, None).causes,
        name in [each.name for each in browse.failing_jobs(space, "", "", 9).items],
        any(each.job == name for each in check_with_jobs(space, [name], None).complaints),
    }
    (verdict,) = views
    return verdict


def test_a_backfill_of_older_days_does_not_hide_tonights_failure(flow):
    work(flow, fails="transform")
    backfill(flow, "2026-12-20", "2027-01-02")
    work(flow)
    assert is_failing(flow, "transform")
    assert graph(flow) == (TONIGHT, "failed", ["succeeded", "failed", "skipped"])
    assert "Its flow failed" in explain_as_asked(flow.space, "extract", None).to_json()["story"]

    backfill(flow, "2027-01-05", "2027-01-05", job="transform")
    work(flow)
    assert not is_failing(flow, "transform")
    assert graph(flow) == (TONIGHT, "succeeded", ["succeeded"] * 3)
    assert graph(flow, run=str(flow.runs("load")[0].id))[1] == "failed"


def test_a_failure_of_an_older_day_does_not_turn_a_good_flow_red(flow):
    work(flow)
    backfill(flow, "2027-01-02", "2027-01-02")
    request_run(flow.space, "extract", downstream=True, at="2027-01-01")
    work(flow, fails="transform")
    retry_run(flow.space, str(flow.runs("transform")[-1].id))
    work(flow, fails="transform")
    assert not is_failing(flow, "transform")
    assert graph(flow)[:2] == (TONIGHT, "succeeded")
    assert graph(flow, at="2027-01-02")[:2] == ("2027-01-01T23:00:00Z", "failed")
    story = explain_as_asked(flow.space, "load", "2027-01-02")
    assert format_instant(story.slot) == "2027-01-01T23:00:00Z"
    with pytest.raises(NotFound):
        graph(flow, at="2027-01-03")


@pytest.mark.parametrize("by", ["retry", "backfill"])
def test_a_step_that_is_put_right_alone_leaves_its_flow_unfinished_until_resumed(flow, by):
    work(flow, fails="transform")
    if by == "retry":
        retry_run(flow.space, str(flow.runs("transform")[0].id))
    else:
        backfill(flow, "2027-01-05", "2027-01-05", job="transform", downstream=False)
    assert graph(flow)[1] == "running"
    work(flow)
    assert graph(flow)[1:] == ("unfinished", ["succeeded", "succeeded", "skipped"])
    assert explain_as_asked(flow.space, "load", None).to_json()["flow_status"] == "unfinished"

    resume_instance(flow.space, Instances(flow.space, flow.space.job("load")).current())
    assert list(work(flow)) == ["load"]
    assert graph(flow)[:2] == (TONIGHT, "succeeded")


def test_the_grid_has_a_column_for_each_slot_also_of_a_range_that_did_not_run(flow):
    work(flow)
    pause_jobs(flow.space, ["extract"], 4 * 86_400_000)
    flow.live("4d")
    request_run(flow.space, "extract", downstream=True, at="2027-01-07")
    request_run(flow.space, "load")  # It is for no slot of the flow.
    flow.step()
    slots = job_graph(flow.space, "load", Choice(limit=9)).to_json()["slots"]
    assert [(each["scheduled_at"][8:10], each["status"]) for each in slots] == [
        *(("08", "skipped"), ("07", "skipped"), ("06", "running")),
        *(("05", "skipped"), ("04", "succeeded")),
    ]
    assert [job["status"] for job in slots[2]["jobs"]] == ["running", None, None]
    assert graph(flow, at="2027-01-08") == ("2027-01-07T23:00:00Z", "skipped", ["skipped"] * 3)
    with pytest.raises(BadInput):
        graph(flow, at="today", limit=3)


def test_the_date_and_variables_reach_every_step_retry_and_nested_flow(flow):
    flow.add("inner", manual=True, tz="America/Lima")
    flow.add("wrapper", after="load", flow="inner")
    assert {env["CRONWISE_DATE"] for env in work(flow).values()} == {"2027-01-05"}

    request_run(flow.space, "extract", downstream=True, at="2026-12-22", env=["FULL=1"])
    given = [*work(flow, fails="transform").values()]
    failed = str(flow.runs("transform")[-1].id)
    retry_run(flow.space, failed)
    given += work(flow).values()
    retry_run(flow.space, failed, downstream=True)
    given += work(flow).values()
    jobs = [env["CRONWISE_JOB"] for env in given]
    assert jobs == ["extract", "transform", "transform", "load", "inner"]
    assert {(env["CRONWISE_DATE"], env["FULL"]) for env in given} == {("2026-12-22", "1")}
    assert graph(flow, at="2026-12-22")[1:] == ("succeeded", ["succeeded"] * 5)

    flow.jump("1d")
    assert not any("FULL" in env for env in work(flow).values())


def test_a_condition_that_never_holds_can_be_a_failure(flow):
    flow.edit("extract", when="false", when_timeout="1m", when_timeout_action="fail")
    flow.add("page", after="extract:failure")
    flow.step()
    flow.jump("1m")
    flow.end_tasks(exit_code=1)
    assert list(work(flow)) == ["page"]
    (run,) = flow.runs("extract")
    assert (run.status, run.cause_word, run.is_dead_letter) == ("failed", "condition", True)
    assert graph(flow)[1] == "failed" and browse.counts(flow.space).failing == 1


@pytest.fixture
def diamond(flow):
    flow.add("audit", after="extract")
    flow.add("publish", after=["transform", "audit", "load"])
    return flow


def test_a_step_that_is_run_again_for_a_day_joins_the_other_steps_results(diamond):
    work(diamond, fails="transform")
    request_run(diamond.space, "transform", downstream=True, at="2027-01-05")
    assert list(work(diamond)) == ["transform", "load", "publish"]
    assert graph(diamond) == (TONIGHT, "succeeded", ["succeeded"] * 5)


def test_a_step_that_is_run_again_does_not_get_past_another_steps_failure(diamond):
    work(diamond, fails="audit")
    request_run(diamond.space, "transform", downstream=True, at="2027-01-05")
    assert list(work(diamond)) == ["transform", "load"]
    assert diamond.runs("publish")[-1].reason == "upstream audit failed"
    assert graph(diamond)[1] == "failed"


def test_a_join_that_a_backfill_leaves_out_makes_the_day_unfinished(diamond):
    work(diamond, fails="transform")
    backfill(diamond, "2027-01-05", "2027-01-05", job="transform")
    assert list(work(diamond)) == ["transform", "load"]
    instance = Instances(diamond.space, diamond.space.job("extract")).current()
    assert instance.status == "unfinished"
    resume_instance(diamond.space, instance)
    assert list(work(diamond)) == ["publish"]
    assert graph(diamond)[1] == "succeeded"


def test_the_way_to_resume_names_every_failure(diamond):
    diamond.step()
    for job, exit_code in (("extract", 0), ("audit", 1), ("transform", 1)):
        diamond.finish(job, exit_code=exit_code)
    resume = Instances(diamond.space, diamond.space.job("extract")).current().resume
    first, second = (diamond.runs(job)[0].id for job in ("audit", "transform"))
    assert (
        f"retry {first} --downstream` resumes it, with the same for run {second}" in resume.advice
    )


def test_a_report_names_the_day_that_later_successes_did_not_repair(flow):
    work(flow, fails="transform")
    flow.jump("1d")
    work(flow)
    (line,) = dict(sections(make_digest(flow.space, 0), "Europe/Berlin"))["Failed"]
    assert line.endswith("It has succeeded since, but not for the slot Tue 5 Jan 00:00.")
