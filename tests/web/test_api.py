import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from cronwise.operations.insight.reports import report_job
from cronwise.web.api import schemas

JOB = {"name": "job", "command": "true", "cron": "0 * * * *"}


@pytest.fixture
def api(rig):
    return rig.client(rig.token("admin"), "http://localhost/api/v1")


@pytest.mark.one_machine_only("warnings about local files")
def test_a_job_s_json_is_the_command_line_s_and_can_be_sent_back(rig, api):
    more = {"timeout": "1h", "env": {"A": "\udcff"}, "tag": ["a"], "no_retry_on": [2], "retries": 1}
    more |= {"notify": ["json://me:hidden@localhost/"], "start": "2020-01-01", "command": "no-such"}
    answer = api.post(
        "/jobs", content=json.dumps(JOB | more), headers={"Content-Type": "application/json"}
    )
    made = answer.json()
    assert answer.status_code == 201 and "hidden" not in answer.text
    assert "'no-such' was not found" in made.pop("warnings")[0]
    job = rig.space.job("job")
    assert made == api.get("/jobs/job").json() == report_job(rig.space, job).to_json()
    assert made.keys() == schemas.Job.model_fields.keys()

    sent = {"content": json.dumps(made), "headers": {"Content-Type": "application/json"}}
    assert api.patch("/jobs/job", **sent).status_code == 200
    assert api.post("/jobs?replace=true", **sent).status_code == 201
    assert rig.space.job("job").revision == job.revision


def test_a_patch_replaces_what_it_names_and_null_unsets(api, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    api.post("/jobs", json=JOB | {"tag": ["a"], "timeout": 5, "fail_fast": True, "retries": 2})
    changes = {"name": "neu", "every": 60, "tag": ["b"], "timeout": None, "fail_fast": False}
    changed = api.patch("/jobs/job", json=changes | {"cron": None, "max_queued": 3}).json()
    assert changed.items() >= (changes | {"cron": None, "retries": 2}).items()
    assert api.patch("/jobs/neu", json={"retries": 0}).json()["retries"] == 0
    for idle in ({"every": None}, {"command": ""}, {"state": "paused"}):
        assert api.patch("/jobs/neu", json=idle).status_code == 422
    api.post("/jobs", json=JOB | {"tz": "Asia/Tokyo", "skip": ["2090-01-01 09:00"]})
    assert api.patch("/jobs/job", json={"tz": None}).json()["skip"] != ["2090-01-01T00:00:00Z"]
    followed = api.patch("/jobs/neu", json={"after": ["job"], "overlap": "skip"}).json()
    assert (followed["overlap"], followed["priority"]) == ("skip", "inherit")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (json.dumps(JOB | {"cron": "61 * * * *"}), 422, "cron: "),
        (json.dumps(JOB | {"timout": 1}), 422, "Did you mean 'timeout'"),
        (json.dumps(JOB | {"command": "\ud800"}), 422, "UTF-16"),
        (json.dumps(JOB | {"command": ["a"]}), 422, "expected text"),
        (json.dumps(JOB | {"name": 1}), 422, "name"),
        (json.dumps(JOB | {"name": "taken"}), 409, "already exists"),
        ("[]", 422, "JSON object"),
        ("{", 422, "not JSON"),
        (" " * 2**20 + "{}", 413, "1 MiB"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_is_named_and_stores_nothing(rig, api, body, status, cause):
    rig.add("taken", manual=True)
    answer = api.post("/jobs", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status and cause in answer.json()["error"]
    assert len(api.get("/jobs").json()) == 1


def test_a_key_makes_one_job_and_one_run_however_many_ask_at_once(rig, api):
    def eight_times(path, key, body):
        with ThreadPoolExecutor(8) as pool:
            ask = lambda _: api.post(path, json=body, headers={"Idempotency-Key": key})  # noqa: E731
            answers = list(pool.map(ask, range(8)))
        assert len({(each.status_code, each.text) for each in answers}) == 1
        assert sum("Idempotent-Replayed" in each.headers for each in answers) == 7

    key = {"Idempotency-Key": "a"}
    assert api.post("/jobs", json={"name": "job"}, headers=key).status_code == 422
    eight_times("/jobs", "a", JOB | {"overlap": "allow"})
    eight_times("/jobs/job/run", "b", {})
    assert "different request" in api.post("/jobs/job/run", headers=key).json()["error"]
    assert len(rig.runs("job")) == 1
    other = rig.client(rig.token("operator"))
    assert other.post("/api/v1/jobs/job/run", headers={"Idempotency-Key": "b"}).json()["id"] == 2


@pytest.mark.parametrize("path", ["/runs?job=j0&status=failed", "/dead?", "/events?", "/jobs?"])
def test_pages_add_up_to_the_whole(rig, api, path):
    for number in range(5):
        rig.add(f"j{number}", every="1h")
    for _ in range(5):
        rig.live("1h", finishing=False)
        rig.finish(exit_code=1)
    pages = [api.get(f"{path}&limit=4")]
    while "next" in pages[-1].links:
        pages.append(api.get(f"http://localhost{pages[-1].links['next']['url']}"))
    assert len(pages) > 1
    assert [each for page in pages for each in page.json()] == api.get(f"{path}&limit=999").json()


def test_every_change_is_in_the_audit_trail_under_the_token_s_name(rig, api):
    rig.add("failing", every="1h")
    for _ in range(2):
        rig.live("1h", finishing=False)
        rig.finish(exit_code=1)
    for method, path, body in [
        ("POST", "/jobs", JOB),
        ("PATCH", "/jobs/job", {"timeout": 5}),
        ("POST", "/jobs/job/run", None),
        ("POST", "/runs/3/kill", None),
        ("POST", "/jobs/job/pause", {"for": "1h"}),
        ("POST", "/jobs/job/resume", None),
        ("POST", "/runs/1/retry", None),
        ("POST", "/runs/2/dismiss", None),
        ("POST", "/backfills", {"job": "job", "from": "3h ago", "to": "now"}),
        ("POST", "/backfills/1/cancel", None),
        ("PATCH", "/resources/db", {"capacity": 2, "rate": "1/m"}),
        ("POST", "/jobs/job/cancel", {"kill": True}),
        ("DELETE", "/jobs/job", None),
    ]:
        seen = api.get("/events").json()[0]["id"]
        assert api.request(method, path, json=body).is_success, path
        news = [each for each in api.get("/events").json() if each["id"] > seen]
        assert {each.get("by") for each in news} - {None} == {"admin-all"}, path


def test_the_reports(rig, api):
    rig.add("job", cron="0 0 * * *", resource="db")
    run = api.post("/jobs/job/run").json()
    assert run.keys() == schemas.Run.model_fields.keys() and run["status"] == "queued"
    assert "daemon_down" in api.get("/jobs/job/why").json()["causes"]
    starts = [item["start"] for item in api.get("/agenda?days=3").json()]
    assert starts == api.get("/jobs/job/next?limit=3").json()
    assert api.get("/resources").json()[0]["queued"] == api.get("/status").json()["queued"] == 1
    families = text_string_to_metric_families(api.get("http://localhost/metrics").text)
    assert {each.name: each.samples for each in families}["cronwise_queue_depth"][0].value == 1


@pytest.mark.sqlite_only
def test_a_request_with_a_key_checks_its_calendar_and_account_before_the_lock(rig, api):
    with rig.space.store.transaction():
        for bad in ({"avoid": "/no/such.ics"}, {"user": "no-such-account"}):
            answer = api.post("/jobs", json=JOB | bad, headers={"Idempotency-Key": "a"})
            assert answer.status_code == 422


def test_every_takes_words_and_the_server_s_variables_stay_its_own(api):
    made = api.post("/jobs", json={"name": "job", "command": "true", "every": "weekday at 9"})
    assert (made.json()["cron"], made.json()["every"]) == ("0 9 * * 1-5", None)
    changed = api.patch("/jobs/job", json=made.json() | {"cron": None, "every": "1d", "at": "7am"})
    assert changed.json()["cron"] == "0 7 * * *"
    for bad, said in (({"every": "second friday"}, "ambiguous"), ({"env": ["PATH"]}, "NAME=VALUE")):
        assert said in api.patch("/jobs/job", json=bad).json()["error"]
