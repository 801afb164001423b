import tomllib


def test_only_the_named_jobs_are_exported(cronwise):
    jobs = """
        resources = { disk.capacity = 2, tape.capacity = 1 }
        [jobs]
        backup = { every = "day at 2am", command = "echo backing", resource = "disk" }
        check = { after = "backup", command = "echo checking" }
        other = { every = "day at 3am", command = "echo other", resource = "tape" }
    """
    cronwise("apply", "-", input=jobs)
    both = cronwise("export", "check", "1")
    document = tomllib.loads(both.stdout)
    assert (list(document["jobs"]), list(document["resources"])) == (["check", "backup"], ["disk"])
    assert not both.stderr and "refers to backup" in cronwise("export", "check").stderr
    for format in ("crontab", "ics"):
        text = cronwise("export", "backup", "--format", format).stdout
        assert "backup" in text and "other" not in text
    assert "--format ics" in cronwise("export", "ics", status=2).stderr
    assert "> jobs.toml" in cronwise("export", "out.toml", status=2).stderr


def test_a_shared_path_is_written_once_and_applying_that_changes_nothing(cronwise):
    def apply_export():
        text = cronwise("export").stdout
        assert {job["action"] for job in cronwise.json("apply", "-", input=text)["jobs"]} == {
            "unchanged"
        }
        return tomllib.loads(text)

    cronwise("add", "a", "--every", "other friday", "--env", "K=v", "true")
    cronwise("add", "b", "--manual", "--env", "PATH=/bin", "true")
    cronwise("add", "c", "--manual", "true")
    document = apply_export()
    assert document["defaults"] == {"env": {"PATH": cronwise.env["PATH"]}}
    variables = [job.get("env") for job in document["jobs"].values()]
    assert variables == [{"K": "v"}, {"PATH": "/bin"}, None]

    cronwise("apply", "-", input="jobs.pathless = { every = 'other friday', command = 'true' }")
    assert "defaults" not in apply_export()
