"""Reading a schedule in words, one clause at a time. Clauses can come in any order."""

import re
from collections.abc import Callable
from itertools import product

from cronwise.core.audience import flag, with_flags
from cronwise.core.errors import BadInput
from cronwise.core.schedule.words.clocks import DAY, HOUR, format_clock, read_clocks
from cronwise.core.schedule.words.recurrence import WORKING_DAYS, Recurrence
from cronwise.core.schedule.words.vocabulary import (
    EXAMPLES,
    LIMITS_ARE_OPTIONS,
    Ambiguous,
    in_plain_words,
)
from cronwise.core.text import quoted
from cronwise.core.time.durations import SECOND, parse_duration
from cronwise.core.time.names import MONTHS, WEEKDAYS

_DAY_NAMES = [name[:3].lower() for name in WEEKDAYS]
_MONTH_NAMES = [name[:3].lower() for name in MONTHS]
_LONGEST_INTERVAL = 36_500
_DAY_SETS = {"weekday": WORKING_DAYS, "weekend": frozenset((6, 0))}


def _list(item: str, joint: str = "(?:, )?") -> str:
    return f"(?:{item})(?:{joint}(?:{item}))*"


def _range(item: str) -> str:
    return f"from (?:the )?{item}to (?:the )?{item}|{item}(?:to (?:the )?{item})?"


_WEEKDAY = f"(?:{'|'.join(_DAY_NAMES)}) "
_MONTH = f"(?:{'|'.join(_MONTH_NAMES)}) "
_FIXED_UNIT = "(?:second|minute|hour|day|week) "
_UNIT = f"(?:{_FIXED_UNIT}|(?:month|quarter|year) )"
_NUMBER = f"[0-9]+ (?![ap]m |past |{_UNIT}|{_MONTH})"
_NUMBERS = _list(_range(_NUMBER), ", ")
_NTH = "(?:[0-9]+th last |[0-9]+th (?!last )|last )"
_NTHS = _list(_NTH, "(?:, )?(?:the )?")
_WEEKDAYS = _list(f"{_range(_WEEKDAY)}|weekday (?!nearest)|weekend ")
_DATE = f"[0-9]+(?:th)? (?:of )?{_MONTH}|{_MONTH}(?:the )?[0-9]+(?:th)? (?![ap]m |{_WEEKDAY}|day )"
_PLAIN_CLOCK = "[0-9][0-9:.]* [ap]m |[0-9]+[:.][0-9:]+ "
_CLOCK = f"(?:{_PLAIN_CLOCK}|{_NUMBER})"
_MORE_CLOCKS = f"(?:, (?:at )?{_CLOCK}|{_PLAIN_CLOCK})*"
_PART_OF_DAY = "(morning|afternoon|evening|night) "
_SMALL_WORD = "(?:every|on|the|of|in|an?|once)"
_FILLER = f"{_SMALL_WORD} |, |(?:at )?{_PART_OF_DAY}"


def read_recurrence(text: str) -> Recurrence:
    return _Reader(text).read()


def not_a_schedule(text: str, fix: str = EXAMPLES) -> BadInput:
    return BadInput(f"{quoted(text)} is neither a duration nor a schedule in words.", fix)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.words, self.said = text, in_plain_words(text), Recurrence()
        self.clauses: list[str] = []
        self.excepted: set[int] = set()
        part_of_day = re.search(_PART_OF_DAY, self.words)
        self.part_of_day = part_of_day[1] if part_of_day else None
        # In `second friday`, only such words tell a place in the month from an interval.
        self.counts_in_month = bool(
            re.search(rf"\b(?:the {_NTH}|month |quarter |{_MONTH})", self.words)
        )

    def read(self) -> Recurrence:
        clauses: list[tuple[str, Callable[..., None] | None]] = [
            (f"(?:at )?({_list(_range(':[0-9]+ '))})", self.minutes),
            (f"(?:at )?({_list('[0-9]+ ')})(?:minute )?past (?:the hour )?", self.minutes),
            (f"(?:at|of) minute ({_NUMBERS})", self.minutes),
            (f"at second ({_NUMBERS})", self.seconds),
            (f"(?:at|in) hour ({_NUMBERS})", self.hours),
            (f"in ({_list(_range('(?:19|2[01])[0-9][0-9] '))})", self.years),
            (f"(?:on )?({_list(_DATE, ', (?:the )?')})(?!(?:, |to )?{_MONTH})", self.full_dates),
            (f"(on (?:day )?|day )({_NUMBERS})(?!to )", self.numbered_dates),
            (f"(?:from |at )?({_CLOCK})to ({_CLOCK})", self.window),
            (f"between ({_CLOCK})(?:,|to) ({_CLOCK})", self.window),
            (f"at ({_CLOCK}{_MORE_CLOCKS})", self.times),
            (f"((?:{_PLAIN_CLOCK}){_MORE_CLOCKS})(?!{_UNIT})", self.times),
            (f"(?<=(?:{'|'.join(_DAY_NAMES)}|day|end) )({_NUMBER}{_MORE_CLOCKS})", self.times),
            ("of (?:the |every )?month ", self.of_the_month),
            (f"({_list(f'[0-9.]+ {_FIXED_UNIT}')})", self.length),
            (f"(?:(other|[0-9]+|[0-9]+th(?! day)) )?({_UNIT})", self.period),
            (f"other (?={_WEEKDAY}|weekend )", lambda: self.period("other", "week")),
            ("weekday nearest (?:to )?(?:the |day )?([0-9]+)(?:th)? ", self.nearest),
            (f"({_NTHS})weekday ", self.nth_working_days),
            (f"({_NTHS})({_list(_WEEKDAY)})", self.nth_weekdays),
            (f"({_list(f'(?:{_range(_NTH)})(?:day )?', ', (?:the )?')})", self.dates),
            (f"(?:except|but) (?:on )?(?:the )?({_WEEKDAYS})", self.without),
            (f"(?:at )?({_WEEKDAYS})", self.weekdays),
            (f"({_list(_range(_MONTH))})", self.months),
            ("(?:but )?(also|only) ", self.combine),
            (_FILLER, None),
        ]
        position = 0
        while position < len(self.words):
            for pattern, take in clauses:
                if match := re.compile(pattern).match(self.words, position):
                    if take:
                        take(*(group and group.strip() for group in match.groups()))
                        self.clauses.append(take.__name__)
                    position = match.end()
                    break
            else:
                is_limit = re.match("(?:from|to) ", self.words[position:]) and position
                fix = with_flags(LIMITS_ARE_OPTIONS) if is_limit else EXAMPLES
                raise not_a_schedule(self.text, fix)
        self.finish()
        return self.said

    def finish(self) -> None:
        said = self.said
        if self.part_of_day and not (said.times or said.window):
            example = f"{self.text} at {3 if self.part_of_day == 'afternoon' else 7}"
            raise BadInput(
                f"{quoted(self.text)} does not say at what time.",
                f"Add one, as in {quoted(example)}.",
            )
        if not self.clauses or re.search(rf"\b{_SMALL_WORD} $", self.words):
            raise not_a_schedule(self.text)
        if "of_the_month" in self.clauses:
            said.unit = said.unit or "month"
        if self.excepted:
            said.weekdays = (said.weekdays or set(range(7))) - self.excepted
            said.either = False
            if not said.weekdays or said.nth_weekdays:
                raise not_a_schedule(self.text)
        if said.by_date and said.by_weekday and said.either is None:
            if not re.search(f"{_WEEKDAY}(?:on )?the {_NTH}", self.words):
                raise Ambiguous(
                    self.text,
                    "it like 'the 1st and also monday' for both sets of days",
                    "like 'the 1st but only on monday'",
                )
            said.either = False
        if self.part_of_day == "night" and said.by_weekday and min(said.times or [DAY]) < 6 * HOUR:
            time = format_clock(min(said.times))
            raise Ambiguous(self.text, f"that day at {time}", f"the day after it at {time}")

    def once(self, is_repeated: object) -> None:
        """Otherwise `mon at 9 and fri at 17` would run at both times on both days."""
        if is_repeated:
            raise BadInput(
                f"{quoted(self.text)} is more than one schedule.",
                "A job runs at the same times on each of its days. Add a job for each schedule.",
            )

    def length(self, words: str) -> None:
        length, rest = divmod(parse_duration(words), SECOND)
        if rest or not length:
            raise BadInput("with days or times, an interval is a whole number of seconds, from 1.")
        if length % DAY:
            self.once(self.said.step)
            self.said.step = length
        elif length % (7 * DAY):
            self.period(str(length // DAY), "day")
        else:
            self.period(str(length // (7 * DAY)), "week")

    def period(self, count: str | None, unit: str) -> None:
        interval = 2 if count == "other" else int((count or "1").removesuffix("th"))
        if unit in ("second", "minute", "hour"):
            self.length(f"{interval} {unit}")
        elif not 1 <= interval <= _LONGEST_INTERVAL:
            raise BadInput(
                f"{quoted(interval)} is not a number of {unit}s from 1 to {_LONGEST_INTERVAL:,}."
            )
        elif (unit, interval) != ("day", 1) or not self.said.unit:
            self.once(self.said.unit and (self.said.unit, self.said.interval) != ("day", 1))
            self.said.unit, self.said.interval = unit, interval

    def of_the_month(self) -> None:
        """It adds nothing to `3 months on the last day`, so `finish` applies it."""

    def times(self, words: str) -> None:
        typed = re.findall(r"[0-9][0-9:.]*(?: [ap]m)?", words)
        if self.said.step and self.said.step % HOUR == 0 and all(map(str.isdecimal, typed)):
            if int(typed[0]) > 0 and max(map(int, typed)) < 24:
                minute, start = f"at :{typed[0]:0>2}", f"{flag('start')} {typed[0]}:00"
                raise Ambiguous(self.text, f"'{minute}' for that minute", f"{start} to begin then")
            self.minutes(words)
            return
        if self.words == f"{words} " and re.fullmatch("[0-9]+:[0-9]+", self.text):
            hours, minutes = self.text.split(":")
            raise Ambiguous(self.text, f"'day at {self.text}'", f"{hours}h{minutes}m")
        self.once(self.said.times)
        self.said.times = read_clocks(typed, self.part_of_day)

    def window(self, first: str, last: str) -> None:
        self.once(self.said.window)
        start, end = read_clocks([first, re.sub("^24(:00)?$", "00:00", last)], self.part_of_day)
        self.said.window = start, end

    def hours(self, words: str) -> None:
        self.said.hours |= _numbers(words, 0, 23, "an hour")

    def minutes(self, words: str) -> None:
        self.said.minutes |= _numbers(words, 0, 59, "a minute")

    def seconds(self, words: str) -> None:
        self.said.seconds |= _numbers(words, 0, 59, "a second")

    def years(self, words: str) -> None:
        self.said.years |= _numbers(words, 1970, 2199, "a year")

    def months(self, words: str) -> None:
        self.once(self.said.months)
        self.said.months = {index + 1 for index in _names(words, _MONTH_NAMES)}

    def weekdays(self, words: str) -> None:
        self.once(self.said.weekdays and "times" in self.clauses)
        self.said.weekdays |= _names(words, _DAY_NAMES)

    def without(self, words: str) -> None:
        self.excepted |= _names(words, _DAY_NAMES)

    def combine(self, word: str) -> None:
        self.said.either = word == "also"

    def dates(self, words: str) -> None:
        if match := re.fullmatch("([0-9]+)th day", words):
            self.refuse_if_interval(int(match[1]), "day", "days")
        self.said.dates |= _ordinals(words, 31, "a day of the month")

    def numbered_dates(self, lead: str, words: str) -> None:
        if lead == "day" and not self.counts_in_month:
            raise Ambiguous(self.text, f"'day at {words}'", f"'day {words} of the month'")
        self.dates(words)

    def full_dates(self, words: str) -> None:
        pairs = set()
        for each in words.split(","):
            (day,) = _numbers(each, 1, 31, "a day of the month")
            pairs |= {(day, month + 1) for month in _names(each, _MONTH_NAMES)}
        days, months = {day for day, _ in pairs}, {month for _, month in pairs}
        self.once(self.said.months or self.said.dates or pairs != set(product(days, months)))
        self.said.dates, self.said.months = days, months

    def nearest(self, day: str) -> None:
        self.said.nearest_working_days |= _numbers(day, 1, 31, "a day of the month")

    def nth_working_days(self, ordinals: str) -> None:
        if not self.counts_in_month and ordinals not in ("1th", "last", "1th , last"):
            raise not_a_schedule(self.text, "Write it like 'the 2nd weekday of the month'.")
        self.said.nth_working_days |= _ordinals(ordinals, 23, "a weekday of the month")

    def nth_weekdays(self, ordinals: str, names: str) -> None:
        days = _names(names, _DAY_NAMES)
        if match := re.fullmatch("([0-9]+)th", ordinals):
            name = WEEKDAYS[min(days)].lower()
            self.refuse_if_interval(int(match[1]), name, f"weeks on {name}")
        places = _ordinals(ordinals, 5, "a week of the month")
        self.said.nth_weekdays |= set(product(places, days))

    def refuse_if_interval(self, count: int, noun: str, units: str) -> None:
        if count > 1 and not self.counts_in_month and not self.said.nth_weekdays:
            nth = f"{count}{ {2: 'nd', 3: 'rd'}.get(count, 'th') }"
            raise Ambiguous(self.text, f"'{count} {units}'", f"'{nth} {noun} of the month'")


def _numbers(words: str, least: int, most: int, noun: str) -> set[int]:
    found: set[int] = set()
    for first, last in re.findall("([0-9]+)(?:th)?(?: to (?:the )?:?([0-9]+))?", words):
        for number in (first, last or first):
            if not least <= int(number) <= most:
                raise BadInput(f"{quoted(number)} is not {noun}: use {least} to {most}.")
        if int(first) > int(last or first):
            raise BadInput(f"the range from {first} to {last} runs backwards.")
        found.update(range(int(first), int(last or first) + 1))
    return found


def _ordinals(words: str, most: int, noun: str) -> set[int]:
    if re.search("last to|to (?:the )?(?:[0-9]+th )?last", words):
        raise BadInput("a range cannot be counted from the month's end.", "List its days.")
    from_end = "(?:([0-9]+)th )?last"
    places = _numbers(" ".join(n or "1" for n in re.findall(from_end, words)), 1, most, noun)
    return {-place for place in places} | _numbers(re.sub(from_end, "", words), 1, most, noun)


def _names(words: str, names: list[str]) -> set[int]:
    """The indexes of the names in a list. A range can wrap around, as `fri to mon` does."""
    found: set[int] = set()
    for first, last in re.findall("([a-z]+)(?: to (?:the )?([a-z]+))?", words):
        if first in names:
            start, size = names.index(first), len(names)
            length = (names.index(last or first) - start) % size + 1
            found.update((start + each) % size for each in range(length))
        found.update(_DAY_SETS.get(first, ()))
    return found
