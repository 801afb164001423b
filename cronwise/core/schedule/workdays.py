"""Which days are working days: Monday to Friday, or a country's, by the `holidays` library."""

import re
import warnings
from datetime import date
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput, MissingExtra
from cronwise.core.text import listed, quoted, suggestion
from cronwise.core.time.instants import EPOCH_DAY

WEEKDAYS_ONLY = "weekdays"


def calendar_name(text: str) -> str:
    """The proper spelling of `weekdays`, `de` or `de-be`."""
    if text.strip().lower() == WEEKDAYS_ONLY:
        return WEEKDAYS_ONLY
    country, region, *_ = [*re.split(r"[-_/ ]", text.strip(), maxsplit=1), ""]
    library = _library()
    known = {code.upper(): code for code in dir(library) if re.fullmatch("[A-Z]{2,3}", code)}
    if not _is_country(library, known.get(country.upper())):
        raise BadInput(
            f"{quoted(text)} is neither `weekdays` nor a country's code, such as DE or DE-BE."
        )
    holidays = library.country_holidays(country.upper())
    if not region:
        return str(holidays.country)
    codes = {code.upper(): code for code in holidays.subdivisions}
    codes |= {name.upper(): code for name, code in holidays.subdivisions_aliases.items()}
    if region.upper() not in codes:
        known_regions = f"Use {listed(holidays.subdivisions, 'or')}." if codes else "It has none."
        hint = suggestion(region, holidays.subdivisions_aliases) or known_regions
        raise BadInput(f"{holidays.country} has no region {quoted(region)}.", hint)
    return f"{holidays.country}-{codes[region.upper()]}"


def _is_country(library: Any, code: str | None) -> bool:
    try:
        return code is not None and bool(library.country_holidays(code).country)
    except (NotImplementedError, AttributeError, TypeError):
        return False


def why_day_off(calendar: str, day: int) -> str | None:
    """The name of the day off, or None for a working day. `day` counts from 1 January 1970."""
    when = date.fromordinal(day + EPOCH_DAY)
    if calendar == WEEKDAYS_ONLY:
        return "a weekend" if when.weekday() > 4 else None
    return _days_off(calendar, when.year).get(when)


@lru_cache(maxsize=128)
def _days_off(calendar: str, year: int) -> dict[date, str]:
    country, _, region = calendar.partition("-")
    first, last = date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal()
    try:
        with warnings.catch_warnings(action="ignore"):
            holidays = _library().country_holidays(country, region or None, year, language="en_US")
            days = map(date.fromordinal, range(first, last + 1))
            return {
                day: holidays.get(day, "a weekend")
                for day in days
                if not holidays.is_working_day(day)
            }
    except NotImplementedError as error:
        raise BadInput(f"the holidays library does not know {quoted(calendar)}.") from error


class RegionalHoliday(NamedTuple):
    name: str
    calendar: str  # A region that has it, as `--workdays` takes it.
    regions: tuple[str, ...]  # All those of its country.


@lru_cache(maxsize=128)
def regional_holiday(calendar: str, year: int) -> RegionalHoliday | None:
    """An example of a day off that a whole country's calendar leaves out, if there is any."""
    if calendar == WEEKDAYS_ONLY or "-" in calendar:
        return None
    regions = tuple(_library().country_holidays(calendar).subdivisions)
    # In any one year, a region's own holidays may all fall on weekends.
    for each_year, region in product((year, year + 1), regions):
        national = _days_off(calendar, each_year)
        for day, name in _days_off(f"{calendar}-{region}", each_year).items():
            if day not in national:
                return RegionalHoliday(name, f"{calendar}-{region}", regions)
    return None


@lru_cache(maxsize=128)
def last_known_year(calendar: str, first: int, last: int) -> int | None:
    """The year with which the library's data ends, if that is before `last`.

    The library has an end for each country, and warns of years for which it lacks some holidays.
    Only those from `first` are tried.
    """
    if calendar == WEEKDAYS_ONLY:
        return None
    country, _, region = calendar.partition("-")
    holidays = partial(_library().country_holidays, country, region or None)
    end: int = holidays().end_year
    for year in range(first, min(end, last) + 1):
        with warnings.catch_warnings(record=True, action="always") as caught:
            # At exit, Python goes by the filters of the last warning, even once they are restored.
            warnings.simplefilter("ignore", ResourceWarning)
            holidays(year)
        if any(each.category in (Warning, UserWarning) for each in caught):
            return year - 1
    return end if end < last else None


def _library() -> Any:
    try:
        import holidays
    except ImportError:
        raise MissingExtra("a country's list of holidays") from None
    return holidays
