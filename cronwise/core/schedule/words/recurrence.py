"""What a schedule in words says, before it is written as a cron line or a rule."""

from dataclasses import dataclass, field

WORKING_DAYS = frozenset(range(1, 6))


@dataclass
class Recurrence:
    """Weekdays count from Sunday, which is 0. A negative ordinal counts from the month's end."""

    unit: str | None = None  # day, week, month, quarter or year
    interval: int = 1

    weekdays: set[int] = field(default_factory=set)
    nth_weekdays: set[tuple[int, int]] = field(default_factory=set)  # (2, 5) is the second Friday.
    dates: set[int] = field(default_factory=set)
    nth_working_days: set[int] = field(default_factory=set)
    nearest_working_days: set[int] = field(default_factory=set)
    either: bool | None = None  # Whether a day needs only a date or a weekday, and not both.
    months: set[int] = field(default_factory=set)
    years: set[int] = field(default_factory=set)

    # These are in seconds. The clocks of `times` and `window` count from midnight.
    step: int | None = None
    times: list[int] = field(default_factory=list)
    window: tuple[int, int] | None = None

    hours: set[int] = field(default_factory=set)
    minutes: set[int] = field(default_factory=set)
    seconds: set[int] = field(default_factory=set)

    @property
    def by_weekday(self) -> bool:
        return bool(self.weekdays or self.nth_weekdays)

    @property
    def by_date(self) -> bool:
        return bool(self.dates or self.nth_working_days or self.nearest_working_days)
