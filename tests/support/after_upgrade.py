"""What the current code must be able to do in an `old_home`, on either database."""

import json

from support.batch import batch
from support.waiting import wait_for


def _wait_for_successes(product, *jobs):
    """Returns the last run of each."""

    def last_runs():
        last = {run["job"]: run for run in product.runs()}
        return all(last[job]["status"] == "succeeded" for job in jobs) and last

    return wait_for(last_runs, f"{', '.join(jobs)} to succeed")


def waiting_work_goes_on(product):
    last = _wait_for_successes(product, "retry-due")
    assert last["retry-due"]["attempt"] == 2
    assert [last[job]["waits_for"] for job in ("retry-later", "needy", "held")] == [
        "retry",
        "needs",
        "resource",
    ]
    (backfill,) = product.json("backfills", "half-filled", "--wait")
    assert (backfill["state"], backfill["succeeded"]) == ("done", 3)

    batch(product, f"retry {last['retry-later']['id']}", "run spent", "resource unbook 2")
    ended = _wait_for_successes(product, "retry-later", "needy", "held")
    for job in ("retry-later", "needy", "held"):
        assert ended[job]["id"] == last[job]["id"], job


def failed_flows_resume(product):
    """Which steps get another attempt depends on why the release did not run them."""
    dead = {run["job"]: run for run in product.json("dead")}
    roots = ["a", "new-name", "nest", "fast-fails"]
    batch(product, *(f"retry {dead[job]['id']} --downstream" for job in roots))
    steps = ["b", "c", "after-renamed", "inner-last", "after-nest", "fast-unreached"]
    last = _wait_for_successes(product, *roots, *steps)

    assert last["c"]["scheduled_at"] == dead["a"]["scheduled_at"]
    assert [last[job]["attempt"] for job in ("page", "inner", "fast")] == [1, 1, 1]
    output, still_dead = batch(product, "logs c", "dead --json")
    assert output == "7 rows\n"
    assert not {run["job"] for run in json.loads(still_dead)} & {*roots, "inner-step"}


def tokens_open_what_they_did(server, tokens):
    def get(path, token):
        with server.client(tokens[token]) as client:
            return client.get(path).raise_for_status().text

    assert {job["name"] for job in json.loads(get("jobs", "ours"))} == {"b", "c", "outsider"}
    # The release stored a sentence that names the job of another group.
    for path in ("runs?job=outsider", "events?job=outsider", "jobs/outsider/why"):
        assert "inner-step" in get(path, "admin")
        assert "inner-step" not in get(path, "ours")
