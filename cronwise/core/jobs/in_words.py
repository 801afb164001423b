"""Replacing an `every` that is in words with the options that it means."""

import re
from collections.abc import Mapping

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput
from cronwise.core.options.kinds import parse_length, read_text
from cronwise.core.options.option import BadOption
from cronwise.core.text import quoted
from cronwise.core.time.durations import format_duration, parse_duration
from cronwise.core.time.zones import LOCAL, zone_cache, zone_name

LONGEST_WORDS = 500
# The zone as people add it, and as `add` and `show` print it.
_AREAS = "africa|america|antarctica|arctic|asia|atlantic|australia|etc|europe|indian|pacific|us"
_ZONE = rf"(?i) (?:in )?\(?(?:(?P<name>utc|(?:{_AREAS})/[\w/+-]+)|local time(?:, now \S+)?)\)?$"


def with_words_translated(given: Mapping[str, object]) -> Mapping[str, object]:
    """`at` beside `every` is its time of day. A duration on its own stays an interval."""
    if "every" not in given:
        return given
    try:
        if "at" not in given and _is_duration(given["every"]):
            return given
        words = " ".join(read_text(given["every"], LONGEST_WORDS).split())
        at = " ".join(read_text(given["at"], LONGEST_WORDS).split()) if "at" in given else None
        meant = _options_for(words, at)
        if "tz" in meant and "tz" in given and meant["tz"] != zone_name(read_text(given["tz"])):
            raise BadInput(f"it names another time zone than {flag('tz')} does.", "Give just one.")
    except BadInput as error:
        raise BadOption("every", error.message, error.fix) from error
    return {key: value for key, value in given.items() if key not in ("every", "at")} | meant


def is_schedule(words: str) -> bool:
    """Whether `every` takes these words."""
    try:
        with_words_translated({"every": words})
    except BadInput:
        return False
    return True


def pointing_to_every(error: BadOption, key: str, value: object) -> BadOption:
    """The error for a bad value, which is a better one if `cron` or `rrule` was given words."""
    from cronwise.core.schedule.cron.advice import OtherSpelling

    text = str(value).strip()
    if isinstance(error.__cause__, OtherSpelling) or (key == "cron" and "*" in text):
        return error
    if key not in ("cron", "rrule") or not re.search("[A-Za-z]", text) or re.search("^@|=", text):
        return error
    if text.lower() in ("hourly", "daily", "weekly", "monthly", "yearly", "reboot"):
        fix = f"Write {flag('cron')} @{text.lower()}, "
        fix += f"or say when with {flag('every')}, as in 'day at 9'."
    elif is_schedule(text) or re.fullmatch(r"[A-Za-z]+ .*", text):
        fix = f"For a schedule in words, give {flag('every')} {quoted(text)}."
    else:
        return error
    noun = "a cron expression" if key == "cron" else "a recurrence rule"
    return BadOption(key, f"{quoted(text)} is not {noun}.", fix)


def _is_duration(value: object) -> bool:
    try:
        parse_length(read_text(value))
    except BadInput:
        return False
    return True


@zone_cache(1024)
def _options_for(words: str, at: str | None) -> dict[str, object]:
    # Most commands never read words, and need not compile their grammar.
    from cronwise.core.schedule.words.grammar import read_recurrence
    from cronwise.core.schedule.words.translation import translate

    if re.fullmatch(r"@[a-z]+|[\d*][\d*,/-]*( [\d*][\d*,/-]*){2}( \S+){2,4}", words):
        raise BadInput(f"{quoted(words)} is a cron expression.", f"Give it as {flag('cron')}.")
    if "freq=" in words.lower():
        raise BadInput(f"{quoted(words)} is a recurrence rule.", f"Give it as {flag('rrule')}.")
    if _is_duration(length := re.sub("(?i)^(every|each) ", "", words)):
        if at is None:
            return {"every": length}
        words = format_duration(parse_duration(length))
    whole, meant = words if at is None else f"{words} at {at}", dict[str, object]()
    if zone := re.search(_ZONE, whole):
        whole, meant["tz"] = whole[: zone.start()], zone_name(zone["name"] or LOCAL)
    if at is not None:
        base, said = read_recurrence(words), read_recurrence(whole)
        adds_weekdays = said.weekdays != base.weekdays and base.unit != "week"
        if adds_weekdays or (said.months, said.years) != (base.months, base.years):
            raise BadInput(
                f"with it, {flag('at')} is a time of day, which {quoted(at)} is not.",
                f"Give the first run as {flag('start')}.",
            )
    key, value = translate(whole)
    return meant | {key: value}
