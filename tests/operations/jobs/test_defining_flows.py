import pytest


@pytest.fixture
def chain(cronwise):
    cronwise("add", "a", "--cron", "0 2 * * *", "true")
    cronwise("add", "b", "--after", "1", "true")
    cronwise("add", "c", "--after", "b:always", "true")


def test_bad_links_are_refused_and_change_nothing(cronwise, chain):
    before = cronwise.json("list")
    for arguments, cause in [
        (["edit", "a", "--after", "c"], "a -> b -> c -> a"),
        (["edit", "a", "--needs", "a"], "a -> a"),
        (["edit", "c", "--flow", "a"], "cycle"),
        (["add", "x", "--after", "bb", "true"], "Did you mean 'b'"),
        (["add", "x", "--after", "a:done", "true"], "success, failure or always"),
        (["add", "x", "--after", "a", "--after", "1:failure", "true"], "two ways"),
        (["add", "x", "--after", "a", "--every", "1m", "true"], "different schedules"),
        (["add", "x", "--manual", "--flow", "a", "true"], "either a command or a --flow"),
        (["add", "x", "--manual", "--flow", "a", "--resource", "db"], "cannot hold"),
        (["add", "x", "--manual", "--resource", "my db", "true"], "letters, digits"),
        (["remove", "b", "--yes"], "c depends on 'b'"),
        (["resource", "set", "db", "--rate", "10"], "like 10/m"),
        (["resource", "set", "db", "--capacity", "0"], "from 1"),
        (["group", "remove", "none-such"], "no group"),
    ]:
        assert cause in cronwise(*arguments, status=2).stderr
    assert cronwise.json("list") == before
    cronwise("remove", "c", "b", "--yes")


def test_links_follow_a_rename_and_after_implies_only_what_is_not_said(cronwise, chain):
    cronwise("edit", "b", "--name", "bee", "--overlap", "replace")
    job = cronwise.json("show", "c")
    assert (job["after"], job["priority"], job["overlap"]) == (["bee:always"], "inherit", "queue")
    job = cronwise.json("edit", "bee", "--every", "1h")
    assert (job["after"], job["priority"], job["overlap"]) == ([], "medium", "replace")


def test_a_join_whose_roots_never_meet_gets_a_warning(cronwise, chain):
    for cron, warns in (("0 3 * * *", True), ("0 2 29 2 *", False)):
        cronwise("add", "other", "--replace", "--cron", cron, "true")
        said = cronwise("add", "join", "--replace", "--after", "c,other", "true").stderr
        assert ("never share a slot" in said) == warns


def test_a_file_takes_any_order_and_carries_resources_and_groups(cronwise):
    path = cronwise.folder / "jobs.toml"
    last = '[jobs.last]\nafter = ["first"]\ngroup = "etl"\n'
    rest = "[defaults]\ncommand = 'true'\n[resources.db]\nrate = '10 per minute'\n"
    rest += "[groups.etl]\nweight = 2\n"
    path.write_text(last + rest)
    assert "'first'" in cronwise("apply", "jobs.toml", status=2).stderr
    assert cronwise.json("list") == cronwise.json("resource", "list") == []
    path.write_text(f"{last}[jobs.first]\ncron = '@daily'\nresource = 'db'\n{rest}")
    cronwise("apply", "jobs.toml")

    elsewhere = {"CRONWISE_HOME": str(cronwise.scratch / "elsewhere")}
    cronwise("apply", "-", input=cronwise("export").stdout, env=elsewhere)
    (resource,) = cronwise.json("resource", "list", env=elsewhere)
    assert (resource["rate"], resource["jobs"]) == ("10/m", ["first"])
    assert cronwise.json("group", "list", env=elsewhere)[0]["weight"] == 2
    assert [job["name"] for job in cronwise.json("list", "--group", "etl")] == ["last"]

    path.write_text(last + rest)
    assert "last depends on" in cronwise("apply", "jobs.toml", "--prune", status=2).stderr


def test_graph_draws_each_job_once_with_its_latest_status(cronwise, chain):
    cronwise("add", "end", "--after", "a,c", "false")
    cronwise("add", "apart", "--manual", "true")
    cronwise("run", "a", "--downstream", status=1)
    lines = cronwise("graph", "b").stdout.splitlines()[1:-2]
    drawn = [" ".join(line.split()[:5]) for line in lines]
    assert drawn[2].startswith("│ └─ c (always) succeeded")
    assert drawn[3:] == ["│ └─ end see below", drawn[4]] and drawn[4].startswith("└─ end failed")
    assert '"b" -> "c" [label="always"' in cronwise("graph", "--format", "dot").stdout
    assert 'j4["end<br>failed"]' in cronwise("graph", "--format", "mermaid").stdout
    assert {"from": "c", "to": "end", "on": "success"} in cronwise.json("graph")["edges"]
    assert [job["name"] for job in cronwise.json("graph", "apart")["jobs"]] == ["apart"]
