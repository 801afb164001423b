"""What to write in place of an expression that is refused, such as one from another scheduler.

An expression is offered only after it has been parsed.
"""

import re
from contextlib import suppress

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput, NeverFires
from cronwise.core.schedule.cron.parser import (
    DAY_FIELD,
    FIELDS,
    REBOOT,
    Field,
    parse_cron,
    wrapped_around,
)
from cronwise.core.schedule.cron.quartz import with_named_weekdays
from cronwise.core.text import quoted
from cronwise.core.time.durations import parse_duration
from cronwise.core.time.zones import zone_name

_ZONE_FIRST = re.compile(r"""(?:CRON_)?TZ ?= ?["']?([^\s"';]+)["']?;? (.+)""", re.IGNORECASE)
_ZONE_LAST = re.compile(
    r"(.+) (?:(?:CRON_)?TZ=)?(UTC|(?:A[a-z]{3,}|Europe|Pacific|Indian|Etc|US)/[A-Z][\w/+-]+)"
)
_CALL = re.compile(r"(cron|rate|at) ?\( ?(.*?) ?\)", re.IGNORECASE)
_HASH = re.compile(r"H(?:\(([0-9]+)-([0-9]+)\))?(/[0-9]+)?", re.IGNORECASE)
_COMMAND = re.compile(
    r"(@\w+|(?:\S+ ){4}\S+) (?!sun|mon|tue|wed|thu|fri|sat|to |and )(?:[a-z/.$]|~/[^0-9]).*"
)
_QUOTES = "'\"`\u2018\u2019\u201c\u201d"


class OtherSpelling(BadInput):
    """The schedule was understood, and the fix says how to write it here."""


def with_advice(expression: str, error: BadInput) -> BadInput:
    """The error that `parse_cron` raised, or a more helpful one."""
    if isinstance(error, NeverFires):  # A crontab may hold such a line, so the type must stay.
        whole = [f"'{cron}'{why}" for cron, why in _readings(expression.split(), False).items()]
        fix = f"{error.fix} The whole schedule is {', or '.join(whole)}." if whole else error.fix
        return NeverFires(error.message, fix)
    text, zone = _without_zone(expression)
    text = re.sub(" ?, ?", ",", re.sub("[\u2010-\u2015\u2212]", "-", text.strip(_QUOTES)))
    call = _CALL.fullmatch(text)
    kind, text = (call[1].lower(), call[2].strip(_QUOTES)) if call else ("", text)
    refusal = f"{quoted(expression)} is not written as cron writes it."
    if kind == "rate" or text.lower().startswith("@every "):
        return _interval(refusal, text.lower().removeprefix("@every ")) or error
    fields = text.split()
    is_aws = kind == "at" or (kind == "cron" and len(fields) > 5)
    zone_flag = f" {flag('tz')} {zone or 'UTC'}" if zone or is_aws else ""
    if kind == "at" and re.fullmatch(r"[0-9]{4}(-[0-9]{2}){2}T[0-9:]{5,8}", text):
        return OtherSpelling(refusal, f"Write {flag('at')} {text}{zone_flag}.")
    if _needs_both_days(fields):
        return OtherSpelling(
            "Jenkins needs both day fields to match, and cron only one of them.",
            f"Say it in words, as in {flag('every')} 'the 13th but only on friday'.",
        )
    if readings := _readings(fields, is_aws):
        before = f"{flag('cron')} " if zone_flag else ""
        ways = [f"{before}'{cron}'{zone_flag}{remark}" for cron, remark in readings.items()]
        if len(fields) == 6 and not is_aws:
            refusal = "six cron fields are ambiguous."
        return OtherSpelling(refusal, f"Write {', or '.join(ways)}.")
    if (line := _COMMAND.fullmatch(text)) and (schedule := _respelled(line[1].split())):
        return OtherSpelling(
            f"{quoted(expression)} has more than a schedule in it.",
            f"Write {flag('cron')} '{schedule}'{zone_flag}, and give the command separately.",
        )
    return _error_within(fields, is_aws) or error


def _without_zone(text: str) -> tuple[str, str | None]:
    if match := _ZONE_FIRST.fullmatch(text):
        return match[2], zone_name(match[1])
    if match := _ZONE_LAST.fullmatch(text):
        return match[1], zone_name(match[2])
    return text, None


def _interval(refusal: str, length: str) -> BadInput | None:
    short = re.sub(r" ?(s|m|h|d)(?:econd|inute|our|ay)s?", r"\1", length).replace(" ", "")
    with suppress(BadInput):
        if parse_duration(short) >= 100:
            return OtherSpelling(refusal, f"For an interval, write {flag('every')} {short}.")
    return None


def _needs_both_days(fields: list[str]) -> bool:
    has_hash = any(_HASH.fullmatch(term) for field in fields for term in field.split(","))
    if not has_hash or len(fields) != 5:
        return False
    return not any(fields[place].startswith(("*", "?")) for place in (2, 4))


def _readings(fields: list[str], is_aws: bool) -> dict[str, str]:
    """Each valid expression that the fields can mean, with the condition for it."""
    found: dict[str | None, str] = {}
    for whole, remark in _completed(fields, is_aws):
        named = with_named_weekdays(whole) if len(whole) in (5, 7) else whole
        has_mark = len(whole) in (5, 7) and "?" in whole
        as_cron, as_quartz = _respelled(whole), _respelled(named)
        # Only AWS has a year without seconds. Spring has Quartz's fields, but cron's weekdays.
        if is_aws or (has_mark and (whole[1:] == fields or not as_cron)):
            found.setdefault(as_quartz, remark)
        elif has_mark and as_cron and as_quartz and parse_cron(as_cron) != parse_cron(as_quartz):
            found[as_quartz] = " if Sunday is 1, as in Quartz"
            found[as_cron] = " if Sunday is 0, as in cron and Spring"
        else:
            found.setdefault(as_cron, remark)
    return {cron: remark for cron, remark in found.items() if cron}


def _completed(fields: list[str], is_aws: bool) -> list[tuple[list[str], str]]:
    """Six fields lack the seconds or the year. A `?` shows which, as it marks a day field."""
    if len(fields) != 6:
        return [(fields, "")]
    with_seconds = [*fields, "*"], " if the first is seconds"
    with_year = ["0", *fields], "" if is_aws else " if the last is a year"
    if "?" in (fields[2], fields[4]):
        return [with_year]
    if "?" in (fields[3], fields[5]):
        return [with_seconds]
    return [with_year] if is_aws else [with_seconds, with_year]


def _respelled(fields: list[str]) -> str | None:
    """The expression in our terms, or None if it is invalid even then."""
    fields = _in_our_terms(fields)
    if len(fields) == 7 and "?" in fields:
        fields = ["*" if field == "?" else field for field in fields]
        fields = fields[1:6] if (fields[0], fields[6]) == ("0", "*") else fields
    expression = " ".join(fields)
    with suppress(BadInput):
        return expression if expression == REBOOT or parse_cron(expression) else None
    return None


def _in_our_terms(fields: list[str]) -> list[str]:
    if len(fields) not in (5, 7):
        return fields
    return [
        ",".join(_term(term, field) for term in text.split(","))
        for text, field in zip(fields, FIELDS if len(fields) == 7 else FIELDS[1:6], strict=True)
    ]


def _term(term: str, field: Field) -> str:
    if not (match := _HASH.fullmatch(term)):
        return wrapped_around(term, field)
    # Jenkins draws only days that every month has.
    usual = "1~28" if field is DAY_FIELD else "~"
    return (f"{match[1]}~{match[2]}" if match[1] else usual) + (match[3] or "")


def _error_within(fields: list[str], is_aws: bool) -> BadInput | None:
    """What is still wrong once the other scheduler's spelling is out of the way."""
    try:
        parse_cron(" ".join(_in_our_terms(_completed(fields, is_aws)[0][0])))
    except BadInput as error:
        return BadInput(error.message, error.fix)
    return None
