"""Reading times as people type them. Ambiguous input is refused."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND, parse_duration
from cronwise.core.time.instants import END_OF_TIME, LAST_YEAR, MILLISECOND, in_zone, to_wall
from cronwise.core.time.names import MONTHS, WEEKDAYS, name_index
from cronwise.core.time.zones import instant_to_wall, load_zone, wall_to_instant, zone_name

_HOURS_EAST = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "est": -5,
    "edt": -4,
    "mst": -7,
    "mdt": -6,
    "pdt": -7,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
}
_NEARBY_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NAMED_CLOCKS = {"noon": "12:00", "midday": "12:00", "midnight": "00:00", "teatime": "16:00"}
_FROM_NOW = r"(?:in |\+ ?)(?P<ahead>.+)|(?P<later>.+) from now|(?P<ago>.+) ago"
# The unit tells `9:00 + 3 days` from the zone in `9:00 +03`.
_SUM = r"(?P<base>now|.+?(?= ?\+)) ?(?P<sign>[+-]) ?(?P<length>[\d.]+ ?[a-z][^+]*)"
_OFFSET = r"(?:\s*(?:utc|gmt)|\s|(?<=:\d\d))([+-])(\d\d?)(?::?(\d\d))?$"
_CLOCK = (
    r"(?<![\d./])(?P<hour>\d\d?)"
    r"(?:(?:[:.](?P<minute>\d\d))?(?::(?P<second>\d\d))?\s*(?P<half>[ap])\.?m\b\.?"
    r"|:(?P<minute24>\d\d)(?::(?P<second24>\d\d))?(?![\d:]))"
)


def parse_time(text: str, zone: str, now: int, past: bool = False) -> int:
    """The instant that `text` means in `zone`.

    Without a full date it is the next such time, or the latest one if `past` is set.
    """
    try:
        if len(text) > 100:
            raise ValueError(text)
        instant = _read(" ".join(text.split()), zone, now, past)
    except (ValueError, OverflowError):
        raise BadInput(
            f"{quoted(text)} is not a time.",
            "Write it like '2027-01-04 09:00', '4 Jan 2027 9am', 'fri 18:00' or '15:00'.",
        ) from None
    if not 0 <= instant < END_OF_TIME:
        raise BadInput(f"{quoted(text)} is outside the years 1970 to {LAST_YEAR}.")
    return instant


def names_a_whole_day(text: str, zone: str) -> bool:
    """Whether valid `parse_time` input is a date without a time: `4 Jan`, but not `4 Jan 00:00`."""
    words = " ".join(text.lower().split())
    if words == "now" or words.startswith("@") or re.fullmatch(f"{_FROM_NOW}|{_SUM}", words):
        return False
    if _read_iso(text.strip()):
        return not re.search(r"\d[t ]\d", words)
    return _take_clock(_take_zone(words, zone)[0])[1] is None


def _read(text: str, zone: str, now: int, past: bool) -> int:
    words = text.lower()
    if words == "now":
        return now
    if re.fullmatch(r"@\d+(\.\d+)?", words):
        return round(float(words[1:]) * SECOND)
    if match := re.fullmatch(_FROM_NOW, words):
        length = _length(match["ahead"] or match["later"] or match["ago"])
        return now - length if match["ago"] else now + length
    if match := re.fullmatch(_SUM, words):
        return _sum(match["base"], _length(match["length"]), match["sign"], zone, now)
    if exact := _read_iso(text):
        wall, offset = to_wall(exact.replace(tzinfo=None)), exact.utcoffset()
        return wall_to_instant(wall, zone) if offset is None else wall - offset // MILLISECOND

    words, zone, east = _take_zone(words, zone)
    words, clock = _take_clock(words)
    words = " ".join(re.sub(r",|\b(at|on|of|the)\b", " ", words).split())
    if words == "tonight" and clock is not None and not 5 <= clock.hour <= 12:
        words = ""
    if not words and clock is None:
        raise ValueError(text)
    today = in_zone(now + (east or 0), load_zone(zone if east is None else "UTC")).date()
    days = _candidate_days(words, today)
    past = past and len(days) > 1 and not words.startswith("next ")
    for earlier in (1, 7, 366) if past else ():
        with suppress(BadInput):
            days += _candidate_days(words, today - timedelta(earlier))
    for day in sorted(days, reverse=past):
        wall = to_wall(datetime.combine(day, clock or time()))
        instant = wall_to_instant(wall, zone) if east is None else wall - east
        if (instant <= now) == past:
            break
    return instant


def _length(words: str) -> int:
    return parse_duration(re.sub(r"^an? ", "1 ", re.sub(r"^half an? ", "0.5 ", words)))


def _sum(base: str, length: int, sign: str, zone: str, now: int) -> int:
    """As in at(1), `4pm + 3 days` counts from today, and keeps its time over a clock change."""
    if base == "now":
        return now + length if sign == "+" else now - length
    rest, clock = _take_clock(base)
    only_clock = clock is not None and not rest.strip()
    start = _read(f"today {base}" if only_clock else base, zone, now, past=False)
    if length % DAY == 0:
        return wall_to_instant(instant_to_wall(start, zone) + length, zone)
    return start + length + (DAY if only_clock and start + length <= now else 0)


def _read_iso(text: str) -> datetime | None:
    if re.match(r"\d{4}-?(\d\d-?\d\d|W\d\d-?\d)($|[Tt ]\d\d)", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
    return None


def _take_zone(words: str, zone: str) -> tuple[str, str, int | None]:
    """Remove a trailing zone. Returns the rest, the zone to read it in, and any fixed offset."""
    if match := re.search(_OFFSET, words):
        hours, minutes = int(match[2]), int(match[3] or 0)
        if hours > 14 or minutes > 59:
            raise ValueError(words)
        east = hours * HOUR + minutes * MINUTE
        return words[: match.start()], zone, east if match[1] == "+" else -east
    match = re.search(r"(?:\s|(?<=\d))([a-z]+(?:/[\w+-]+)*)$", words)
    if match and match[1] in _HOURS_EAST:
        return words[: match.start()], zone, _HOURS_EAST[match[1]] * HOUR
    if match and re.fullmatch(r".*/.*|[a-z]{1,2}[sd]t", match[1]):
        return words[: match.start()], zone_name(match[1].upper()), None
    return words, zone, None


def _take_clock(words: str) -> tuple[str, time | None]:
    words = re.sub(r"(?:\b12 ?)?\b([a-z]+)\b", lambda m: _NAMED_CLOCKS.get(m[1], m[0]), words)
    words = re.sub(r"(?<=\d)t(?=\d)", " ", words)
    match = re.search(_CLOCK, words)
    if not match:
        return words, None
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(words)
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    minute = int(match["minute"] or match["minute24"] or 0)
    second = int(match["second"] or match["second24"] or 0)
    return f"{words[: match.start()]} {words[match.end() :]}", time(hour, minute, second)


def _candidate_days(words: str, today: date) -> list[date]:
    """The days that `words` can mean, earliest first."""
    if not words:
        return [today, today + timedelta(1)]
    if words in _NEARBY_DAYS:
        return [today + timedelta(_NEARBY_DAYS[words])]
    if words.startswith("last ") and (weekday := name_index(words[5:], WEEKDAYS)) is not None:
        return [today - timedelta((today.isoweekday() - weekday) % 7 or 7)]
    first, _, rest = words.removeprefix("next ").partition(" ")
    weekday = name_index(first, WEEKDAYS)
    if weekday is None:
        return _dates(words, today)
    if not rest:
        ahead = (weekday - today.isoweekday()) % 7 or (7 if words.startswith("next ") else 0)
        return [today + timedelta(ahead), today + timedelta(ahead + 7)]
    days = [day for day in _dates(rest, today)[:2] if day.isoweekday() % 7 == weekday]
    if not days:
        raise BadInput(f"{quoted(rest)} is not a {WEEKDAYS[weekday]}.")
    return days


def _dates(words: str, today: date) -> list[date]:
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", words):
        return [date(*map(int, match.groups()))]
    if match := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", words):
        one, other, year = map(int, match.groups())
        if one != other and max(one, other) <= 12:
            readings = (date(year, other, one), date(year, one, other))
            both = " or ".join(f"{day} ({day.day} {MONTHS[day.month - 1]})" for day in readings)
            raise BadInput(f"{quoted(words)} is ambiguous.", f"Write {both}.")
        return [date(year, min(one, other), max(one, other))]
    return _named_month_dates(words, today)


def _named_month_dates(words: str, today: date) -> list[date]:
    from dateutil.parser import parse

    # dateutil guesses about unclear input, so give it only a day, a month's name and a year.
    day, month = r"\d\d?(st|nd|rd|th|\.)?", r"[a-z]{3,9}\.?"
    shape = re.fullmatch(rf"({day}[ -]{month}|{month}[ -]{day})(?P<year>[ -]\d{{4}})?", words)
    if not shape or not any(name[:3].lower() in words for name in MONTHS):
        raise ValueError(words)
    if shape["year"]:
        return [parse(words).date()]
    days = []
    for year in range(today.year, today.year + 9):  # Far enough to meet a 29 February.
        with suppress(ValueError):
            days.append(parse(f"{words} {year}").date())
    if not days:
        raise ValueError(words)
    return days
