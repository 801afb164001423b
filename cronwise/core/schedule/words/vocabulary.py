"""Reducing the many spellings of a schedule to one, so that its grammar can be small.

The result has a space after each word. Names have three letters, units are singular, every ordinal
ends in `th`, a list is joined by `,` and a range by `to`.
"""

import re

from cronwise.core.audience import flag, with_flags
from cronwise.core.errors import BadInput
from cronwise.core.text import quoted, suggestion
from cronwise.core.time.names import MONTHS, WEEKDAYS, name_index

EXAMPLES = "Write it like 15m, 'weekday at 9', 'mon,thu at 7:30' or 'month on the 1st at 6am'."
LIMITS_ARE_OPTIONS = "Give a first or last date as {--start} or {--until}."

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SPELLINGS = {
    "second": "s sec secs seconds",
    "minute": "m min mins minutes minutely",
    "hour": "h hr hrs hours hourly",
    "day": "d days daily everyday",
    "week": "w wk wks weeks weekly",
    "2 week": "fortnight fortnightly",
    "month": "months monthly",
    "quarter": "quarters quarterly",
    "year": "y yr yrs years yearly annually",
    "weekday": "weekdays workday workdays",
    "weekend": "weekends",
    "morning": "mornings",
    "afternoon": "afternoons",
    "evening": "evenings",
    "night": "nights nightly",
    "weekday night": "weeknight weeknights",
    "12:00 pm": "noon midday",
    "00:00": "midnight",
    ",": "and & + ; /",
    "to": "- \N{EN DASH} through thru till until",
    "at": "@",
    "other": "alternate alternating",
    "last": "final",
    "every": "each per",
    "15": "fifteen",
    "20": "twenty",
    "30": "thirty",
}
_GRAMMAR = "a also am an between but except from in nearest of on once only past pm the"
_WORDS = (
    {word: word for word in (*_GRAMMAR.split(), *_SPELLINGS) if " " not in word}
    | {word: f"{number}th" for number, word in enumerate(_ORDINALS.split(), 1) if number != 2}
    | {word: str(number) for number, word in enumerate(_NUMBERS.split(), 1)}
    | {name[:2].lower(): name[:3].lower() for name in WEEKDAYS}
    | {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split()}
)
_PHRASES = (
    (r"(?<![a-z])([ap])\.m\b\.?|(?<=\d)([ap])\b", r"\1\2m"),
    (r"\bo['\N{RIGHT SINGLE QUOTATION MARK}]? ?clock\b|(?<=[a-z])\.(?!\.)|\.$", " "),
    (r"\.\.", " to "),
    (r"\b12 ?(?=noon|midnight)", ""),
    (r"(?<=\bat )(\d\d?)h(\d\d)\b", r"\1:\2"),
    (r"(?<=\bat )(\d\d?)h\b", r"\1:00"),
    (r"(?<=\d) ?mos?\b", " month"),
    (r"\b(?:week|work|working|business)[ -]day(?=s?\b)", "weekday"),
    (r"\bweekend days?\b", "weekend"),
    (r"\bhalf[ -](?:an )?hour(?:ly)?\b", "30 minutes"),
    (r"\bquarter[ -](?:of an )?hour(?:ly)?\b", "15 minutes"),
    (r"\bhalf past (\d\d?)\b", r"\1:30"),
    (r"\bquarter past (\d\d?)\b", r"\1:15"),
    (r"\bhalf past\b|\bon the 30 minutes", "30 past"),
    (r"\bquarter past\b", "15 past"),
    (r"\bon the hour\b", "0 past"),
    (r"\bend of\b", "last day of"),
    (r"\b(?:start|beginning) of\b", "1st day of"),
    (r"\b(?:but not|not on|excluding|except for|apart from)\b", "except"),
)
_TOKEN = r"\d+(?:st|nd|rd|th)\b|\d*(?::\d+)+|\d+(?:\.\d+)?|[^\W\d]+|\S"
# `second` is a unit, unless something that can be counted follows it.
_SECOND_AS_ORDINAL = (
    r"(?<!\d )\bsecond (?=(?:, |to )?(?:the )?(?:\d+th|last) |of (?!minute)"
    r"|(?:sun|mon|tue|wed|thu|fri|sat|weekday|minute|hour|day|week|month|year) )|(?<=the )second "
)


class Ambiguous(BadInput):
    def __init__(self, text: str, one: str, other: str) -> None:
        super().__init__(f"{quoted(text)} is ambiguous.", f"Write {one}, or {other}.")


def in_plain_words(text: str) -> str:
    words = text.lower()
    for pattern, replacement in _PHRASES:
        words = re.sub(pattern, replacement, words)
    plain = "".join(f"{_plain(token, text)} " for token in re.findall(_TOKEN, words))
    plain = re.sub(_SECOND_AS_ORDINAL, "2th ", plain)
    return re.sub(r"(?:, )+", ", ", re.sub(r"\b([2-5]th) to last ", r"\1 last ", plain))


def _plain(token: str, text: str) -> str:
    if re.match(r":?[0-9]", token):
        return re.sub(r"(st|nd|rd)$", "th", token)
    if token in _WORDS:
        return _WORDS[token]
    for names in (WEEKDAYS, MONTHS):
        if (index := name_index(token.removesuffix("s"), names)) is not None:
            return names[index][:3].lower()
    if token in ("biweekly", "bimonthly"):
        unit = token[2:-2]
        days = "mon,thu" if unit == "week" else "1st and 15th"
        raise Ambiguous(token, f"'2 {unit}s' for every other {unit}", f"days such as '{days}'")
    raise BadInput(f"{quoted(token)} is not understood in {quoted(text)}.", _fix_for(token))


def _fix_for(word: str) -> str:
    if word in ("boot", "reboot", "startup"):
        return f"To run at each boot, give {flag('cron')} @reboot."
    if word in ("twice", "thrice", "times"):
        return "Name the times or days, as in 'day at 9 and 17' or 'mon,thu at 9'."
    if word in ("starting", "start", "beginning", "since", "today", "tomorrow", "next", "now"):
        return with_flags(LIMITS_ARE_OPTIONS)
    if word in ("holiday", "holidays"):
        return f"To leave out public holidays, give {flag('workdays')}."
    if re.fullmatch(r"gmt|[a-z]{1,2}[sde]t", word):
        return f"Give a time zone by its name, as in {flag('tz')} Europe/Berlin."
    known = [*WEEKDAYS, *MONTHS, *(each for each in _WORDS if len(each) > 2)]
    return (len(word) > 3 and suggestion(word, known)) or EXAMPLES
