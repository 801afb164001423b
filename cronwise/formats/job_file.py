"""Jobs as TOML: `[defaults]`, `[jobs.NAME]`, `[resources.NAME]` and `[groups.NAME]`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from cronwise.core.errors import BadInput
from cronwise.core.jobs.applying import apply_options
from cronwise.core.jobs.diff import HOLD_CREDENTIALS
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import (
    IMPLIED_BY_AFTER,
    INPUTS,
    OPTIONS,
    PLAIN,
    SCHEDULE_KEYS,
    JobSpec,
)
from cronwise.core.jobs.timetables import rule_walls
from cronwise.core.model.limits import Group, Resource
from cronwise.core.names import check_name
from cronwise.core.options import kinds
from cronwise.core.options.flow_kinds import GROUP_OPTIONS, RESOURCE_OPTIONS, read_limit
from cronwise.core.options.option import Option, find_option
from cronwise.core.shell import shell_line
from cronwise.core.text import from_bytes, listed, quoted, suggestion, to_bytes
from cronwise.core.time.instants import parse_instant
from cronwise.core.time.zones import wall_to_instant
from cronwise.formats.cron_lines import HOLDS_ODD_SPACE, ODD_SPACE
from cronwise.formats.parsed import Entry, Parsed, Progress

PAUSED = Option("paused", kinds.FLAG, None, "true pauses the job, and false resumes it.")
_KEYS = INPUTS | {PAUSED.name: PAUSED}
_NUMBER_KEYS = frozenset(key for key, option in _KEYS.items() if option.is_none("none"))
_SECTIONS = ("defaults", "jobs", "resources", "groups")
_VARIABLES = ("env", "secret")
_TIME_KEYS = frozenset(["at", "in", "start", "until", "skip", "move", "also"])
# TOML holds only Unicode, so other bytes are written as `{ percent_encoded = "caf%E9" }`.
_ENCODED = "percent_encoded"
_JOB_HEADING = re.compile(r"""\s*\[\s*jobs\s*\.\s*(["']?)([^\]"'\s]+)\1\s*\]""", re.IGNORECASE)
_NOT_UNICODE = re.compile("[\udc80-\udcff]")


class _Defaults:
    """The [defaults] table, which is read once for all the jobs in one zone."""

    def __init__(self, options: dict[str, Any], context: kinds.Context) -> None:
        self.options, self.context = options, context
        self._specs: dict[tuple[int, str], JobSpec] = {}

    def spec(self, now: int, tz: object = None) -> JobSpec:
        """`tz` is a job's own zone, which also holds for the times in the defaults."""
        key = (now, repr(tz))
        if key not in self._specs:
            given = _without(self.options, {"paused"})
            if self.options and tz is not None:
                given["tz"] = tz
            base, context = PLAIN.but(cwd=self.context.folder), self.context._replace(now=now)
            self._specs[key] = apply_options(base, given, context, complete=False)
        return self._specs[key]


def lines_of_jobs(text: str) -> dict[str, int]:
    """The line of each [jobs.NAME], which tomli does not tell."""
    found = ((_JOB_HEADING.match(line), n) for n, line in enumerate(text.split("\n"), start=1))
    return {match[2]: number for match, number in found if match}


def read_job_file(
    document: dict[str, Any],
    context: kinds.Context,
    progress: Progress,
    line_of: Callable[[str], int | None] = lambda job: None,
) -> Parsed:
    """`context.folder` is the file's folder. The jobs get nothing from the caller's environment."""
    parsed = Parsed()
    sections = {key.lower(): value for key, value in document.items()}
    try:
        for key in document:
            if key.lower() not in _SECTIONS:
                hint = suggestion(key, _SECTIONS) or "Put each job in [jobs.NAME]."
                raise BadInput(f"unknown key {quoted(key)} at the top of the file.", hint)
        if len(sections) < len(document):
            raise BadInput("a section, such as [jobs], is spelled in two letter cases.", "Use one.")
        tables = sections.get("jobs", {})
        if not isinstance(tables, dict):
            raise BadInput("each job needs a table of its own, headed [jobs.NAME].")
    except BadInput as error:
        parsed.refuse(None, error)
        return parsed
    try:
        defaults = _Defaults(_options_in(sections.get("defaults", {})), context)
        defaults.spec(context.now)
    except BadInput as error:
        parsed.refuse(None, error, "[defaults]: ")
        return parsed

    _read_limits(sections, parsed)
    names = set()
    for key, table in progress(list(tables.items()), "Reading"):
        try:
            entry = _entry(check_name(key), defaults, _options_in(table))
            if entry.name in names:
                raise BadInput("its name is given twice.")
            names.add(entry.name)
            parsed.add(entry)
            if ODD_SPACE.search(entry.spec.command):
                parsed.warn(None, f"job {quoted(key)}: {HOLDS_ODD_SPACE}")
        except BadInput as error:
            parsed.refuse(line_of(key), error, f"job {quoted(key)}: ")
    return parsed


def _read_limits(sections: dict[str, Any], parsed: Parsed) -> None:
    for what in ("resource", "group"):
        tables = sections.get(f"{what}s", {})
        for key, table in tables.items() if isinstance(tables, dict) else [("", None)]:
            try:
                if not isinstance(table, dict):
                    raise BadInput(f"it needs a table of its own, headed [{what}s.NAME].")
                name = check_name(key, what)
                if what == "group":
                    parsed.limits.append(read_limit(Group(name), table))
                else:
                    parsed.limits.append(read_limit(Resource(name), table))
            except BadInput as error:
                parsed.refuse(None, error, f"{what} {quoted(key)}: ")


def _entry(name: str, defaults: _Defaults, own: dict[str, Any]) -> Entry:
    context = defaults.context
    if unset := {key for key in _NUMBER_KEYS.intersection(own) if _KEYS[key].is_none(own[key])}:
        defaults, own = _Defaults(_without(defaults.options, unset), context), _without(own, unset)
    merged = defaults.options | own
    if "command" not in merged and "flow" not in merged:
        raise BadInput("it has no command.")
    if merged.keys().isdisjoint(SCHEDULE_KEYS):
        raise BadInput(f"a schedule is needed: give {listed(SCHEDULE_KEYS, 'or')}.")
    if "after" in merged:  # An explicit value in [defaults] overrides what `after` implies.
        own = {key: merged[key] for key in IMPLIED_BY_AFTER if key in merged} | own
    paused = None
    if "paused" in merged:
        paused, own = PAUSED.read(merged["paused"], context), _without(own, {"paused"})
    as_of = None if _TIME_KEYS.isdisjoint(merged) else partial(_spec, defaults, own)
    return Entry(None, _spec(defaults, own, context.now), name, paused, as_of)


def _spec(defaults: _Defaults, own: dict[str, Any], now: int) -> JobSpec:
    context = defaults.context
    context = context if now == context.now else context._replace(now=now)
    return apply_options(defaults.spec(now, own.get("tz")), own, context)


def _without(options: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in keys}


def _options_in(table: object) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise BadInput(f"expected a table, not {quoted(table)}.")
    options: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict) and "command" in value and key.lower() not in _VARIABLES:
            raise BadInput('a name with a dot needs quotes, as in [jobs."db.backup"].')
        name = key if key in _KEYS else _respelled(key)
        if name in options:
            raise BadInput(f"{name} is given twice.")
        options[name] = value if isinstance(value, str) else _decoded(value)
    if isinstance(words := options.get("command"), list):
        options["command"] = shell_line([kinds.read_text(word) for word in words])
    return options


def _respelled(key: str) -> str:
    if key.lower() == "schedule":
        raise BadInput(f"unknown key {quoted(key)}.", "Did you mean 'cron' or 'every'?")
    return find_option(key, _KEYS).name


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) if isinstance(item, dict) else item for item in value]
    if isinstance(value, dict) and value.keys() == {_ENCODED}:
        return from_bytes(unquote_to_bytes(to_bytes(str(value[_ENCODED]))))
    return value


def write_job_file(
    jobs: Iterable[Job], limits: Iterable[Resource | Group], with_credentials: bool
) -> str:
    import tomli_w

    tables = {}
    for job in jobs:
        whole = {key: getattr(job.spec, key) for key in HOLD_CREDENTIALS if with_credentials}
        table = table_of(job.spec.but(start=start_for_export(job)))
        tables[job.name] = table | {key: urls for key, urls in whole.items() if urls} | _state(job)
    document: dict[str, dict[str, Any]] = {}
    if (path := _take_shared_path(list(tables.values()))) is not None:
        document["defaults"] = _encoded({"env": {"PATH": path}})
    for limit in limits:
        is_group = isinstance(limit, Group)
        options = GROUP_OPTIONS if is_group else RESOURCE_OPTIONS
        values = {key: getattr(limit, key) for key in options}
        table = {key: options[key].kind.to_text(value) for key, value in values.items() if value}
        document.setdefault("groups" if is_group else "resources", {})[limit.name] = table
    document["jobs"] = {name: _encoded(table) for name, table in tables.items()}
    return tomli_w.dumps(document)


def _take_shared_path(tables: list[dict[str, Any]]) -> str | None:
    """Remove the most common PATH from the tables. A job that has none must not inherit one."""
    paths = Counter(table.get("env", {}).get("PATH") for table in tables)
    if None in paths or max(paths.values(), default=0) < 2:
        return None
    shared: str = paths.most_common(1)[0][0]
    for table in tables:
        if table["env"]["PATH"] == shared:
            table["env"] = {name: text for name, text in table["env"].items() if name != "PATH"}
            if not table["env"]:
                del table["env"]
    return shared


def start_for_export(job: Job) -> int | None:
    """Without a start, a series would restart on another machine and its exceptions would not
    match.
    """
    spec = job.spec
    if spec.start is None and spec.rrule:
        return wall_to_instant(rule_walls(spec, job.zone, job.anchor).start, job.zone)
    times = [*(each for each in spec.skip if "T" in each), *"=".join(spec.move).split("=")]
    if (
        spec.start is None
        and spec.every
        and any(t and parse_instant(t) > job.cursor for t in times)
    ):
        return job.anchor + spec.every
    return spec.start


def table_of(spec: JobSpec) -> dict[str, Any]:
    """The TOML table that reproduces this spec, except for the credentials in its URLs."""
    values = spec.stored()
    if spec.user:
        values["base_env"] = spec.base_env
    if spec.after:
        values |= {key: getattr(spec, key) for key in IMPLIED_BY_AFTER}
        values = {key: value for key, value in values.items() if value != IMPLIED_BY_AFTER.get(key)}
    return {key: OPTIONS[key].kind.to_text(value) for key, value in values.items()}


def _state(job: Job) -> dict[str, bool]:
    return {"paused": True} if job.state == State.PAUSED and job.paused_until is None else {}


def _encoded(value: Any, is_env: bool = False) -> Any:
    if is_env and (_ENCODED in value or _NOT_UNICODE.search("".join([*value, *value.values()]))):
        value = [f"{name}={text}" for name, text in value.items()]  # A key cannot be encoded.
    elif is_env:
        return value
    if isinstance(value, dict):
        return {key: _encoded(item, key in _VARIABLES) for key, item in value.items()}
    if isinstance(value, list):
        return [_encoded(item) for item in value]
    if isinstance(value, str) and _NOT_UNICODE.search(value):
        return {_ENCODED: quote_from_bytes(to_bytes(value), safe=" /=:,'")}
    return value
