import os
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from chaos.evidence import instant
from support import systemd
from support.postgres import PASSWORD
from support.product import gate
from support.servers import http_server
from support.waiting import need, wait_for
from support.web import Server


def test_a_run_waits_for_a_worker_of_its_queue_and_all_say_so(cluster):
    added = cluster("add", "job", "--manual", "--queue", "gpu", "echo on $HOST")
    assert "no worker serves the queue gpu" in added.stderr
    assert cluster.json("run", "job")["status"] == "queued"
    cluster.node("daemon")
    cluster.node("worker", host="plain")
    cluster("add", "other", "--manual", "echo on $HOST")
    assert cluster("run", "other", "--wait").stdout == "on plain\n"
    assert "queue" in cluster.json("why", "job")["causes"]
    assert "cronwise worker --queue gpu" in cluster("doctor", status=1).stdout

    cluster.node("worker", "--queue", "gpu,fast", "--workers", "2", host="big")
    cluster.wait_for_run("job", "succeeded")
    assert cluster("logs", "job").stdout == "on big\n"
    assert "was on worker" in cluster("why", "job").stdout
    nodes = [(n["role"], n["state"], n["queues"], n["workers"]) for n in cluster.json("nodes")]
    assert sorted(nodes) == [
        ("daemon", "up", [], 0),
        ("worker", "up", ["default"], 16),
        ("worker", "up", ["fast", "gpu"], 2),
    ]
    assert cluster.json("status")["daemon"]["workers"] == 18
    cluster("doctor")


def test_a_remote_run_is_followed_and_killed_from_the_command_line_and_the_api(cluster):
    cluster.node("daemon")
    cluster.node("worker")
    cluster("add", "job", "--manual", f"printf 'one\\377\\n'; {gate('a')}; echo two; {gate('b')}")
    server = Server(cluster)
    follower = cluster.start("logs", "job", "-f", stdout=subprocess.PIPE)
    with server.client(server.token()) as api:
        api.post("/jobs/job/run")
        assert follower.stdout.readline() == b"one\xff\n"
        cluster.open_gate("a")
        assert follower.stdout.readline() == b"two\n"
        assert "1/16" in cluster("nodes").stdout
        assert "two</pre>" in api.get(f"{server.url}/jobs/job").text
        cluster("kill", "job")
        assert cluster.wait_for_run("job", "cancelled")["signal"] == 15
        assert api.get("/runs/1/logs").content == b"one\xff\ntwo\n"
    cluster("remove", "job", "--yes")
    assert cluster.sql("SELECT count(*) FROM logs") == [(0,)]


def test_timeouts_secrets_the_log_s_cap_conditions_and_alerts_are_as_on_one_machine(cluster):
    cluster.node("daemon", host="scheduler")
    cluster.node("worker", host="remote", env={"PGPASSWORD": PASSWORD})
    (cluster.folder / "key").write_text("sesame-9")
    cluster("add", "secret", "--manual", "--secret", "KEY=file:key", "env")
    printed = cluster("run", "secret", "--wait").stdout
    assert "KEY=***" in printed and "CRONWISE_DATABASE=postgresql://cronwise@127" in printed
    assert PASSWORD not in printed and "sesame" not in printed

    cluster("add", "flood", "--manual", f"seq 1500000; {gate('flood')}; seq 3000000")
    cluster("run", "flood")
    wait_for(lambda: cluster("logs", "flood", "-n1").stdout == "1500000\n", "the first flood")
    between = int(time.time()) + 1
    wait_for(lambda: time.time() > between + 0.1)
    cluster.open_gate("flood")
    cluster.wait_for_run("flood", "succeeded")
    log = cluster("logs", "flood").stdout
    assert log.startswith("1\n2\n") and log.endswith("\n3000000\n") and log.count("dropped") == 1
    assert len(log) < 10_001_000
    search = ("logs", "flood", "--grep", "^(12345|2999999)$")
    early, late = cluster.json(*search)
    assert early["time"] < late["time"] and (early["line"], late["line"]) == ("12345", "2999999")
    assert cluster.json(*search, "--since", f"@{between}") == [late]

    with http_server() as target:
        hooks = (
            "--when",
            "echo $HOST >when",
            "--on-failure",
            "echo $HOST $CRONWISE_LOG_TAIL >hook",
        )
        more = ("--timeout", "1s", "--notify", f"json://{target.place}/")
        cluster("add", "slow", "--manual", *hooks, *more, "echo begun; sleep 600")
        cluster("run", "slow", "--wait", status=124)
        assert (cluster.lines("when"), cluster.wait_for_lines("hook")) == (
            ["remote"],
            ["remote begun"],
        )
        wait_for(lambda: target.accepted, "the alert")


def test_priority_resources_quotas_retries_and_flows_hold_across_hosts(cluster):
    alone = "mkdir {0} && echo $CRONWISE_JOB >>{0}.order && sleep 0.1 && rmdir {0}"
    names, passing = (
        ("low", "high", "medium"),
        "echo N=7 >$CRONWISE_OUTPUT; test $CRONWISE_ATTEMPT = 2",
    )
    for name in names:
        cluster("add", name, "--manual", "--priority", name, "--resource", "db", alone.format("db"))
    cluster("group", "set", "few", "--workers", "1")
    cluster("add", "many", "--manual", "--group", "few", "--overlap", "allow", alone.format("few"))
    cluster("add", "root", "--manual", "--retries", "1", "--retry-delay", "0", passing)
    cluster("add", "next", "--after", "root", "--queue", "far", "echo $HOST $CRONWISE_IN_N")
    for name in (*names, "many", "many", "many", "root"):
        cluster("run", name, "--downstream")
    nodes = [cluster.node("worker", "--workers", "2", ready=False) for _ in range(2)]
    nodes += [cluster.node("worker", "--queue", "far", host="far", ready=False)]
    for node in nodes + [cluster.node("daemon", ready=False) for _ in range(2)]:
        cluster.wait_to_join(node)
    wait_for(lambda: [r["status"] for r in cluster.runs()].count("succeeded") == 8, "all to end")
    assert cluster.lines("db.order") == ["high", "medium", "low"]
    assert [run["job"] for run in cluster.runs() if run["status"] != "succeeded"] == ["root"]
    assert cluster("logs", "next").stdout == "far 7\n"
    left = "SELECT status::text FROM procrastinate_jobs"
    wait_for(lambda: cluster.sql(left) == [("failed",)], "all but the failure to be deleted")


def test_the_database_s_clock_counts_and_a_node_s_zone_does_not(cluster):
    def off_by(shift, zone):
        env = {"TZ": zone, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        return {"prefix": [need("faketime"), "-f", shift], "env": env, "ready": False}

    cluster.node("daemon", **off_by("+2d", "Asia/Tokyo"))
    cluster.node("daemon", **off_by("-2d", "America/Lima"))
    cluster.node("worker", **off_by("+9d", "UTC"))
    cluster("add", "later", "--cron", "0 0 1 1 *", "--tz", "local", "true")
    due = cluster.json("show", "later")["next_run_at"]
    cluster("add", "job", "--in", "1s", "true")
    run = cluster.wait_for_run("job", "succeeded")
    assert 0 <= instant(run["finished_at"]) - instant(run["scheduled_at"]) < 3_600_000
    assert cluster.runs("later") == [] and cluster.json("show", "later")["next_run_at"] == due


def test_every_other_command_works_and_none_prints_the_password(cluster):
    cluster.node("daemon")
    cluster.node("worker")
    (cluster.folder / "tab").write_text("0 9 * * * echo hi\n")
    (cluster.folder / "jobs.toml").write_text("[jobs.filed]\ncommand = 'true'\nevery = '1h'")
    lines = """
        add job --cron @daily --resource db --tag t --remind 1h false; edit job --timeout 1m;
        import tab; crontab tab; crontab -l; apply jobs.toml; export; export --format ics;
        skip job; pause job --for 1h; resume job; retry 1; dead; dismiss --all; list; show job;
        next job; runs; why job; graph; stats; stats job; events; metrics; top --json; status;
        backfill job --from 2026-01-01 --to 2026-01-01 --dry-run; backfills; agenda; free --for 5m;
        resource set db --rate 1/s; resource book db --for 1h; resource list; resource unbook 1;
        group set g --weight 2; group list; simulate --from now --to tomorrow; doctor; nodes;
        token create me --role admin; token revoke me; cancel job; backup copy.db; __words jobs f
    """
    for words in map(str.split, lines.split(";")):
        if words[0] == "retry":
            cluster("run", "job", "--wait", status=1)
        done = cluster(*words)
        assert PASSWORD not in done.stdout + done.stderr
    assert done.stdout == "filed\n"
    assert "cluster" in cluster("add", "boot", "--cron", "@reboot", "true", status=2).stderr
    assert "transfer" in cluster("restore", "copy.db", status=2).stderr

    local = {"CRONWISE_DATABASE": ""}
    cluster("restore", "copy.db", env=local)
    assert cluster.json("list", "--all", env=local) == cluster.json("list", "--all")
    assert cluster.json("add", "new", "--manual", "true", env=local)["id"] == 5

    url = cluster.env["CRONWISE_DATABASE"]
    for bad in (
        url + "x",
        url + "?nonsense",
        url.replace("postgresql", "mysql"),
        url.replace("@", "%@"),
        url.replace("cronwise:", "127.0.0.1:").replace("@", "/x@"),
    ):
        done = cluster("list", env={"CRONWISE_DATABASE": bad}, status=None)
        assert done.returncode and PASSWORD not in done.stderr
    wrong = {"CRONWISE_DATABASE": url.replace("@", "x@")}
    assert "authentication failed" in cluster("worker", env=wrong, status=1).stderr


def test_the_unit_keeps_the_url_in_a_private_file(cluster):
    systemd.Manager(cluster)
    unit = Path(cluster.json("service", "install")["unit"]).read_text()
    (path,) = systemd.values(unit, "EnvironmentFile")
    assert PASSWORD not in unit and systemd.complaints(unit, cluster.scratch) == []
    assert PASSWORD in Path(path).read_text() and os.stat(path).st_mode & 0o777 == 0o600


def test_a_worker_has_a_unit_of_its_own(cluster):
    manager = systemd.Manager(cluster)
    path = Path(cluster.json("service", "install", "--worker", "--queue", "gpu")["unit"])
    assert manager.calls()[-1] == "restart cronwise-worker.service"
    (private,) = systemd.environment_files(path.read_text())
    with ExitStack() as stack:
        service = systemd.Service(cluster, stack, path.read_text())
        worker = service.start()
        service.wait_until_told("READY=1")
        assert [node["queues"] for node in cluster.json("nodes") if node["pid"] == worker.pid] == [
            ["gpu"]
        ]
    assert cluster.json("service", "status", "--worker")["installed"]
    manager.report("failed")
    mends = [each["mend"] or "" for each in cluster.json("doctor", status=1)]
    assert any("install --worker --queue gpu" in mend for mend in mends)
    cluster("service", "uninstall", "--worker")
    assert not path.exists() and not private.exists()
