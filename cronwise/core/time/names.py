"""English names of months and weekdays. The `calendar` module's follow the locale."""

from datetime import date

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


def name_index(word: str, names: tuple[str, ...]) -> int | None:
    """Which name `word` is, in any letter case, given at least its first three letters."""
    for index, name in enumerate(names):
        if len(word) >= 3 and name.lower().startswith(word.lower()):
            return index
    return None


def short_day(day: date) -> str:
    return f"{WEEKDAYS[day.isoweekday() % 7][:3]} {day.day} {MONTHS[day.month - 1][:3]}"


def time_of_day(hour: int, minute: int, second: int) -> str:
    return f"{hour:02}:{minute:02}" + (f":{second:02}" if second else "")
