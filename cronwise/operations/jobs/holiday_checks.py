"""Warnings that a job with `--workdays` would run on holidays."""

from collections.abc import Iterator
from datetime import UTC

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput, Problem
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.schedule.workdays import last_known_year, regional_holiday
from cronwise.core.text import listed
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import in_zone

_LIFE_OF_A_JOB = 20 * 365 * DAY
_SOON = 180 * DAY
_MOST_REGIONS_LISTED = 30


def holiday_warnings(spec: JobSpec, now: int) -> Iterator[Problem]:
    """For a job that is being defined."""
    if not (spec.workdays and spec.timed):
        return
    try:
        yield from _missing_region(spec.workdays, now)
        yield from _end_of_data(spec, now, _LIFE_OF_A_JOB)
    except BadInput:  # A calendar that cannot be looked up is reported as a broken job.
        return


def holidays_ending_soon(spec: JobSpec, now: int) -> Iterator[Problem]:
    return _end_of_data(spec, now, _SOON)


def _missing_region(calendar: str, now: int) -> Iterator[Problem]:
    if example := regional_holiday(calendar, _year(now)):
        fix = f"Name a region, as in {flag('workdays')} {example.calendar}."
        if 1 < len(example.regions) <= _MOST_REGIONS_LISTED:
            fix += f" The regions are {listed(example.regions)}."
        yield Problem(
            f"{calendar} has regions and none is given, so regional holidays count as working "
            f"days, such as {example.name} in {example.calendar}.",
            fix,
        )


def _end_of_data(spec: JobSpec, now: int, ahead: int) -> Iterator[Problem]:
    horizon = min(each for each in (now + ahead, spec.until, spec.at) if each is not None)
    if spec.workdays and (year := last_known_year(spec.workdays, _year(now), _year(horizon))):
        yield Problem(
            f"the holidays of {spec.workdays} are not all known after {year}, so from then on "
            "some count as working days.",
            "Upgrade the package `holidays`, as in: pipx runpip cronwise install -U holidays",
        )


def _year(instant: int) -> int:
    return in_zone(instant, UTC).year
