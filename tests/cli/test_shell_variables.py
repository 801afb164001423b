"""A job that works in the terminal, and fails when a daemon runs it."""

SHELL = {"RESTIC_PASSWORD": "hunter2", "BOTH": "1", "LS_COLORS": "x", "AAA": "1"}


def test_why_names_what_the_trial_had_and_env_copies_it(cronwise):
    cronwise("add", "job", "--manual", 'test -n "$RESTIC_PASSWORD"')
    said = cronwise("run", "job", env=SHELL).stderr
    assert "RESTIC_PASSWORD, AAA and BOTH" in said and "--env NAME" in said
    cronwise("run", "job", status=1)
    cronwise.daemon(env={"BOTH": "2"})
    assert "variables" not in cronwise.json("why", "job")["causes"]  # No daemon started that one.

    cronwise("run", "job", "--wait", env=SHELL, status=1)
    why = cronwise.json("why", "job")
    assert "variables" in why["causes"] and "had RESTIC_PASSWORD and AAA," in why["story"]
    assert "cronwise edit job --env RESTIC_PASSWORD" in why["story"]
    assert not any(b"hunter2" in path.read_bytes() for path in cronwise.home.glob("cronwise.db*"))

    edited = cronwise("edit", "job", "--env", "RESTIC_PASSWORD", env=SHELL)
    assert "--secret RESTIC_PASSWORD=" in edited.stderr and "hunter2" not in edited.stdout
    cronwise("run", "job", "--wait")
    assert "--secret" not in cronwise("edit", "job", "--env", "RESTIC_PASSWORD_FILE=x").stderr
