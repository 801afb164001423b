import json

from system.steps import ended_run

API = "http://127.0.0.1:8642/api/v1"


def test_the_web_unit_serves_the_dashboard_and_the_api_until_it_is_uninstalled(ann):
    token = ann.json("cronwise token create me --role admin")["token"]
    assert ann.json("cronwise service install --web")["state"] == "active"
    curl = f"curl -fsS -H 'Authorization: Bearer {token}'"

    assert "<title>" in ann("curl -fsS http://127.0.0.1:8642/login")
    job = json.dumps({"name": "from-the-api", "cron": "@yearly", "command": "true"})
    ann(f"{curl} {API}/jobs --json '{job}'")
    ann(f"{curl} -X POST {API}/jobs/from-the-api/run")
    assert ended_run(ann, "from-the-api")["status"] == "succeeded"

    ann("cronwise service uninstall --web")
    assert ann.run(f"{curl} {API}/jobs").status == 7  # It could not connect.
    assert ann.json("cronwise service status")["state"] == "active"
