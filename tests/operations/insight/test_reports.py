import json
import subprocess
import sys

from prometheus_client.parser import text_string_to_metric_families

from support.product import gate


def metrics(cronwise):
    return {
        (sample.name.removeprefix("cronwise_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(cronwise("metrics").stdout)
        for sample in family.samples
        if sample.name != "cronwise_metrics_timestamp_seconds"
    }


def test_counters_outlast_pruning_and_removal(cronwise):
    cronwise.configure("keep_runs = 1")
    retries = ("--retries", "1", "--retry-delay", "0s")
    cronwise("add", "été", "--manual", *retries, "[ $CRONWISE_ATTEMPT = 2 ]")
    for _ in range(3):
        cronwise("run", "été")
    assert len(cronwise.runs()) == 1
    before = metrics(cronwise)
    assert before["runs_total", "failed"] == before["runs_total", "succeeded"] == 3
    assert before["retries_total",] == 3 and before["daemon_up",] == 0
    assert (
        before["run_duration_seconds_bucket", "+Inf"] == before["run_lateness_seconds_count",] == 6
    )
    assert before.pop(("job_last_success_timestamp_seconds", "été")) > 1.7e9
    cronwise("remove", "été", "--yes")
    assert metrics(cronwise) == before | {("jobs",): 0}


def test_gauges_and_top_show_what_is_going_on(cronwise):
    cronwise.daemon("--workers", "1")
    cronwise("add", "busy", "--in", "1ms", gate("busy"))
    cronwise.at_gate("busy")
    cronwise("add", "next", "--in", "1ms", "true")
    cronwise("add", "later", "--in", "1h", "true")
    cronwise.wait_for_run("next", "queued")
    now = metrics(cronwise)
    assert now["daemon_up",] == now["workers_busy",] == now["queue_depth",] == 1
    top = cronwise.json("top")
    assert [top["running"][0]["job"], top["queued"][0]["waits_for"]] == ["busy", "worker"]
    assert [job["name"] for job in top["coming"]] == ["later"]
    assert "waits for a worker" in cronwise("top").stdout


def test_stats_rank_jobs_and_measure_their_use(cronwise):
    hungry = "import time; x = b'x' * 80_000_000\nwhile time.process_time() < 0.2: pass"
    cronwise("add", "hungry", "--manual", "--", sys.executable, "-c", hungry)
    cronwise("add", "broken", "--manual", "false")
    for job in ("hungry", "broken", "broken", "broken"):
        cronwise("run", job, status=None)
    overall, own = cronwise.json("stats"), cronwise.json("stats", "hungry")
    assert overall["success_rate"] == 0.25 and own["success_rate"] == 1
    assert [each["job"] for each in overall["most_failing"]] == ["broken"]
    assert {each["job"] for each in overall["slowest"]} == {"hungry", "broken"}
    assert own["peak_memory"] > 80e6 and own["cpu_time"]["p50"] >= 0.2
    assert "█" in cronwise("stats").stdout


def test_events_say_who_changed_what_and_carry_the_trace(cronwise):
    cronwise("add", "job", "--every", "1h", "--env", "A=1", "echo $TRACEPARENT")
    follower = cronwise.start("events", "job", "-f", "--json", stdout=subprocess.PIPE)
    assert json.loads(follower.stdout.readline())["event"] == "job.added"
    cronwise("edit", "job", "--every", "2h", "--env", "B=\x1b[31m", "--ping", "http://u:pw@a.test")
    event = json.loads(follower.stdout.readline())
    assert event["by"] and event["changes"] == {
        "every": ["1h", "2h"],
        "env.B": [None, "\x1b[31m"],
        "ping": [None, "http://u:****@a.test"],
    }
    cronwise("edit", "job", "--unset", "ping")
    given = cronwise("run", "job").stdout.strip()
    assert {each.get("traceparent") for each in cronwise.json("events") if each["run"]} == {given}
    assert "env.B unset -> '\\x1b[31m'" in cronwise("events").stdout
