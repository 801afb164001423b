import pytest

from cronwise.cli.job_input import take_schedule_words, with_caller_variables
from cronwise.core.errors import BadInput


def test_a_job_is_added_edited_and_tried_out_in_words(cronwise):
    added = cronwise("add", "job", "--every", "Weekdays at 9", "true").stdout
    assert "at 09:00 on Monday to Friday" in added
    weekend = cronwise.json("simulate", "--from", "2090-01-06", "--to", "2090-01-10")
    assert [each["scheduled_at"][:13] for each in weekend] == ["2090-01-06T09", "2090-01-09T09"]
    edited = cronwise.json("edit", "job", "--every", "1d", "--at", "9:00")
    assert (edited["cron"], edited["every"], edited["at"]) == ("0 9 * * *", None, None)
    assert "--every 'day at 9'" in cronwise("edit", "job", "--cron", "day at 9", status=2).stderr

    from_saturday = ("--from", "2090-01-07", "-n", "2")
    fridays = ["2090-01-13T16:00:00Z", "2090-01-27T16:00:00Z"]
    assert cronwise.json("next", "--every", "other", "friday", "4pm", *from_saturday) == fridays
    assert cronwise.json("next", "2 weeks on friday at 16:00", *from_saturday) == fridays


def test_add_and_edit_take_words_without_quotes_and_copy_a_named_variable(cronwise):
    words = ("--every", "day", "at", "9", "--env", "HOME", "--", "ls", "-l")
    added = cronwise.json("add", "job", *words)
    assert (added["cron"], added["command"]) == ("0 9 * * *", "ls -l")
    assert added["env"]["HOME"] == cronwise.env["HOME"]
    edited = cronwise.json("edit", "job", "--every", "monday", "at", "noon")
    assert (edited["cron"], edited["command"]) == ("0 12 * * 1", "ls -l")


def test_words_without_quotes_are_the_schedule_only_where_that_is_certain():
    def split(every, *arguments, after_dashes=0):
        given = {"every": every}
        rest = take_schedule_words(given, list(arguments), after_dashes)
        return given["every"], rest

    assert split("day", "at", "9", "ls", "-l", after_dashes=2) == ("day at 9", ["ls", "-l"])
    assert split("5", "minutes") == ("5 minutes", [])
    assert split("day", "daily", after_dashes=1) == ("day", ["daily"])
    assert split("day", "at 9") == ("day", ["at 9"])
    assert split("1h", "a") == ("1h", ["a"])
    assert split("1h", "echo", "9") == ("1h", ["echo", "9"])
    with pytest.raises(BadInput, match="--every 'day at 9'"):
        split("day", "at", "9", "echo hi")


def test_a_variable_s_name_alone_copies_its_value(monkeypatch):
    monkeypatch.setenv("REPOSITORY", "a=b \udcff")
    monkeypatch.setenv("BLANK", "")
    given = with_caller_variables({"env": ["REPOSITORY", "BLANK", "K=v"]})
    assert given == {"env": ["REPOSITORY=a=b \udcff", "BLANK=", "K=v"]}
    with pytest.raises(BadInput, match="'NO_SUCH_VARIABLE' is not set"):
        with_caller_variables({"env": ["NO_SUCH_VARIABLE"]})
