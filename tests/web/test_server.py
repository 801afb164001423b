"""`serve` and `token` as processes."""

import os
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from support import systemd
from support.product import gate
from support.web import Server


def test_the_first_start_says_how_to_log_in_and_term_ends_it(cronwise):
    server = Server(cronwise)
    assert server.url.startswith("http://127.0.0.1:")
    port = server.url.rpartition(":")[2]
    assert "already in use" in cronwise("serve", "--port", port, status=1).stderr
    with server.client(server.token()) as api:
        assert "1 MiB" in api.post("/jobs", content=iter([b" " * 2**19] * 3)).json()["error"]
        cronwise.configure("wrokers = 1")
        assert api.get("/jobs").json() == []
        cronwise.sql("PRAGMA user_version = 999")
        answer = httpx2.get(f"{server.url}/healthz", trust_env=False)
        assert answer.status_code == 503 and str(cronwise.home) not in answer.text
    assert server.process.stop() == 0
    for words in ("cronwise token create me --role admin", "wrokers", "newer cronwise"):
        assert words in server.process.log
    assert "unencrypted" not in server.process.log and "Traceback" not in server.process.log


def test_a_log_arrives_as_it_is_written_until_its_run_token_or_server_ends(cronwise):
    cronwise("add", "job", "--manual", f"printf 'one\\377\\n'; {gate('job')}; echo two")
    cronwise.daemon()
    server = Server(cronwise)
    with server.client(server.token()) as api, server.client(server.token("eye", "viewer")) as eye:
        assert api.post("/jobs/job/run").status_code == 201
        with (
            api.stream("GET", "/runs/1/logs?follow=true") as of_run,
            api.stream("GET", "/jobs/job/logs?follow=true") as of_job,
            eye.stream("GET", "/jobs/job/logs?follow=true") as revoked,
        ):
            streams = [each.iter_bytes() for each in (of_run, of_job, revoked)]
            assert [next(each) for each in streams] == [b"one\xff\n"] * 3
            cronwise("token", "revoke", "eye")
            with pytest.raises(httpx2.RemoteProtocolError):
                next(streams[2])
            cronwise.open_gate("job")
            assert list(streams[0]) == [b"two\n"] == [next(streams[1])]
            assert api.get("/jobs/job/logs?tail=1").text == "two\n"
            assert server.process.stop() == 0
            with pytest.raises(httpx2.RemoteProtocolError):
                next(streams[1])
    assert "Traceback" not in server.process.log


def test_tokens_and_a_restore_that_revives_none(cronwise):
    for name in ("kept", "revoked"):
        done = cronwise("token", "create", name, "--role", "Viewer", "--group", "typo")
        assert len(done.stdout.split()) == 1 and "no job is in the group" in done.stderr
    assert (
        "already exists" in cronwise("token", "create", "kept", "--role", "admin", status=2).stderr
    )
    assert done.stdout.strip() not in cronwise("token", "list").stdout + cronwise("events").stdout
    cronwise("backup", "copy.db")
    cronwise("token", "revoke", "revoked")
    cronwise("restore", "copy.db")
    (token,) = cronwise.json("token", "list")
    assert (token["name"], token["role"], token["group"]) == ("kept", "viewer", "typo")


def test_only_serve_needs_the_extra(cronwise):
    (cronwise.folder / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(dict.fromkeys(['fastapi', 'uvicorn', 'jinja2']))"
    )
    cronwise.env["PYTHONPATH"] = str(cronwise.folder)
    assert "extra `web`" in cronwise("serve", status=2).stderr
    assert "extra `web`" in cronwise("service", "install", "--web", "--print", status=2).stderr
    cronwise("token", "create", "me", "--role", "admin")
    cronwise("service", "install", "--print")


def test_the_web_server_has_a_unit_of_its_own(cronwise):
    manager, folder = systemd.Manager(cronwise), Path(cronwise.env["HOME"], ".config/systemd/user")
    flags = ("--host", "0.0.0.0", "--allow-host", "https://Cron.example:444/")
    done = cronwise("service", "install", "--web", *flags)
    assert "unencrypted" in done.stderr and "token create" in done.stdout
    assert os.listdir(folder) == ["cronwise-web.service"]
    assert manager.calls()[-1] == "restart cronwise-web.service"
    unit = (folder / "cronwise-web.service").read_text()
    assert systemd.complaints(unit, cronwise.scratch) == []
    wanted = "serve --host 0.0.0.0 --port 8642 --allow-host cron.example"
    assert " ".join(systemd.command(unit, "ExecStart")).endswith(wanted)
    assert cronwise.json("service", "status", "--web")["installed"]
    cronwise("service", "uninstall", "--web")
    assert os.listdir(folder) == []


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(cronwise):
    """No daemon runs, so none of the commands and URLs that it makes up is ever used."""
    cronwise("add", "job", "--cron", "0 * * * *", "--resource", "db", "false")
    cronwise("run", "job", status=1)
    server = Server(cronwise)
    (cronwise.folder / "schemathesis.toml").write_text('[parameters]\n"query.follow" = "false"')
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            *(f"{server.url}/api/v1/openapi.json", f"--checks={checks}", "--seed=1"),
            *(f"--header=Authorization: Bearer {server.token()}", "--phases=fuzzing"),
            f"--max-examples={os.environ.get('FUZZ_EXAMPLES', 10)}",
            "--suppress-health-check=all",
        ],
        cwd=cronwise.folder,
        env=cronwise.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Traceback" not in server.process.log, done.stdout
