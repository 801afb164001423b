import re

import holidays
import pytest

from cronwise.core.schedule.workdays import calendar_name
from cronwise.operations.jobs.holiday_checks import holiday_warnings, holidays_ending_soon
from support.rig import instant


def warnings(rig, workdays, check=holiday_warnings, year=2027, day="01-04", **options):
    rig.add("job", replacing=True, cron="0 9 * * *", workdays=workdays, **options)
    spec = rig.space.job("job").spec
    return [str(each) for each in check(spec, instant(f"{year}-{day}T00:00Z"))]


@pytest.mark.parametrize("country", ["GB", "CH", "AU", "DE", "US"])
def test_a_country_with_regions_gets_an_example_that_works(rig, country):
    (warning,) = warnings(rig, country.lower())
    example = re.search(r"--workdays (\S+)\.", warning)[1]
    assert calendar_name(example) == example and example.startswith(f"{country}-")
    assert warnings(rig, example) == []


@pytest.mark.parametrize("calendar", ["weekdays", "DK", "GB-SCT"])
def test_a_complete_calendar_gets_no_warning(rig, calendar):
    assert warnings(rig, calendar) == []


def test_the_end_of_the_data_is_told_early_to_add_and_late_to_doctor(rig):
    end = holidays.country_holidays("JP").end_year
    assert f"after {end}" in warnings(rig, "JP", year=end - 5)[0]
    assert warnings(rig, "JP", year=end - 5, until=f"{end}-06-01") == []
    assert warnings(rig, "JP", holidays_ending_soon, end, "03-01") == []
    for year in (end, end + 3):
        assert f"after {end}" in warnings(rig, "JP", holidays_ending_soon, year, "09-01")[0]


def test_data_that_the_library_calls_partial_has_ended(rig):
    (warning,) = warnings(rig, "IN-MH", year=2030)
    year = int(re.search(r"after (\d+)", warning)[1])
    with pytest.warns(Warning, match=f"to {year}"):
        holidays.country_holidays("IN", years=year + 1)


def test_add_and_apply_warn_and_the_times_stay_those_of_the_whole_country(cronwise):
    options = ["--cron", "0 9 * * *", "--tz", "UTC", "--start", "2031-04-11", "--workdays", "GB"]
    assert "Easter Monday in GB-ENG" in " ".join(
        cronwise("add", "a", *options, "true").stderr.split()
    )
    assert cronwise.json("next", "a", "-n", "1")[0].startswith("2031-04-14")  # Easter Monday.
    file = "[jobs.b]\ncommand = 'true'\ncron = '0 9 * * *'\nworkdays = 'CH'"
    assert "CH has regions" in cronwise("apply", "-", input=file).stderr


def test_the_librarys_own_warnings_are_not_printed(cronwise):
    said = cronwise("add", "job", "--cron", "0 9 * * *", "--workdays", "IN-MH", "true").stderr
    assert "not all known after" in said and "Warning:" not in said
