"""Part of a migration: the English reasons that earlier releases stored become typed causes.

The patterns are those releases' sentences and the kinds are plain strings, so that later changes
to the code cannot change what this step does.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cronwise.core.errors import BadInput
from cronwise.core.time.durations import parse_duration
from cronwise.store.db.database import Parameters

Rows = Callable[[str, Parameters], list[Any]]
ExecuteMany = Callable[[str, Iterable[Parameters]], None]

_JOB, _NUMBER, _DURATION = r"(?P<job>\S+)", r"(?P<number>\d+)", r"(?P<duration>[^:]+)"
_RUN, _TEXT = rf"run (?P<run_id>\d+) of {_JOB}", "(?P<text>.*)"
_ENDED = r"(?:was )?(?P<status>succeeded|failed|timed out|cancelled|skipped|missed|lost)"
_SENTENCES = {
    "catch_up_skips": "late, and the catch-up policy is skip",
    "catch_up_latest_only": "late, and only the latest slot is caught up",
    "catch_up_limit": f"late, and past the catch-up limit of {_NUMBER}",
    "catch_up_window": f"late by more than the catch-up window of {_DURATION}",
    "zone_changed": "the system's zone changed",
    "paused_first": "the job was paused before it could run",
    "resumed_first": "the job was resumed before it could run",
    "cancelled_first": "the job was cancelled before it could run",
    "rescheduled_first": "the schedule was changed before it could run",
    "paused": "the job was paused",
    "cancelled": "the job was cancelled",
    "avoided": f"its --avoid calendar has (?:an event|.{_TEXT}.)",
    "breaker_open": "its circuit breaker was open",
    "queue_full": r"the queue was full \(max_queue_length\)",
    "superseded": "it was superseded by a newer run",
    "previous_running": "the previous run was still running",
    "previous_queued": "the previous run was still queued",
    "max_running": rf"the job was at its limit of {_NUMBER} at once \(max-running\)",
    "max_queued": rf"the job's queue was full at {_NUMBER} \(max-queued\)",
    "catch_up_backlog": "too many runs were already waiting to catch up",
    "condition_not_met": f"--when did not succeed within {_DURATION}: {_TEXT}",
    "unreadable": "the job's definition cannot be read",
    "restored": "the database was restored from a backup, which cannot tell whether it ran",
    "upstream_ended": f"upstream {_JOB} {_ENDED}",
    "upstream_did_not_run": f"upstream {_JOB} did not run",
    "upstream_has_no_run": f"upstream {_JOB} has no run for this slot",
    "no_longer_follows": "the job no longer follows another, or cannot be read",
    "outside_bounds": "the slot is not between the job's --start and --until",
    "inputs_too_large": f"the values passed to it are over the limit of {_NUMBER} KiB",
    "fail_fast": f"its flow fails fast, and {_JOB} {_ENDED}",
    "inner_run_ended": f"in its flow, {_RUN} {_ENDED}",
    "outer_run_stopped": f"{_RUN}, which it is part of, was stopped",
    "root_gone": "the root of its flow is gone, or cannot be read",
    "backfill_cancelled": f"backfill {_NUMBER} was cancelled by {_TEXT}",
    "timeout": "it ran past its timeout",
    "killed": f"killed by {_TEXT}",
    "replaced": "replaced by a newer run",
    "stopped_twice": "the (?P<text>daemon|worker) was told to stop twice",
    "container_stopping": "the container was stopping",
    "runner_died": "its runner died while it ran",
    "journal_gone": "its runner's journal is gone or unreadable",
    "machine_stopped": "the machine or container stopped while it ran",
    "lease_expired": "its worker lost touch with the database, so it was stopped",
    "node_silent": f"{_TEXT} was not heard from for {_DURATION}",
}
_NOT_MAILED = "its output was not mailed: "
_GIVEN_UP = "its retry was skipped: "
_ENDINGS = ("failed", "timed_out", "cancelled", "skipped", "missed", "lost", "given_up")
_BATCH = 5000


def convert_reasons(rows: Rows, execute_many: ExecuteMany) -> None:
    """Call once the columns `reason` and `stop_reason` have their new names."""
    names = _JobNames(rows)
    runs = "SELECT id, coalesce(finished_at, created_at), cause, stop_cause FROM runs"
    for batch in _batches(rows, f"{runs} WHERE coalesce(cause, stop_cause) IS NOT NULL"):
        execute_many(
            "UPDATE runs SET cause = ?, mail_error = ?, stop_cause = ? WHERE id = ?",
            [_convert_run(names, *row) for row in batch],
        )
    kinds = ", ".join(f"'run.{ending}'" for ending in _ENDINGS)
    for batch in _batches(rows, f"SELECT id, at, detail FROM events WHERE kind IN ({kinds})"):
        updates = (_convert_event(names, *row) for row in batch)
        execute_many("UPDATE events SET detail = ? WHERE id = ?", list(filter(None, updates)))


def _batches(rows: Rows, query: str) -> Iterator[list[Any]]:
    last_id = 0
    while batch := rows(f"{query} AND id > ? ORDER BY id LIMIT {_BATCH}", [last_id]):
        yield batch
        last_id = batch[-1][0]


class _JobNames:
    """Which job had a name at a given time."""

    def __init__(self, rows: Rows) -> None:
        jobs = rows("SELECT name, id, created_at FROM jobs", [])
        self._current = {name: job_id for name, job_id, _ in jobs}
        self._created = {job_id: at for _, job_id, at in jobs if isinstance(at, int)}
        self._given_up: dict[str, list[tuple[int, int]]] = defaultdict(list)
        query = "SELECT at, job_id, detail FROM events WHERE kind = 'job.renamed' ORDER BY id"
        for at, job_id, detail in rows(query, []):
            former = str(_detail(detail).get("reason")).removeprefix("it was ")
            self._given_up[former].append((at, job_id))

    def id_at(self, name: str, instant: object) -> int | None:
        since = instant if isinstance(instant, int) else 0
        renamed_since = (job_id for at, job_id in self._given_up[name] if at >= since)
        job_id = next(renamed_since, self._current.get(name))
        # One that was added later has only taken over the name of a job that was removed.
        return job_id if self._created.get(job_id, 0) <= since else None


def _convert_run(
    names: _JobNames, run_id: int, at: int, reason: object, stop_reason: object
) -> list[object]:
    sentence, _, mail_error = str(reason or "").partition(_NOT_MAILED)
    cause, stop_cause = (
        _encode(_cause(names, each, at)) if each else None
        for each in (sentence.removesuffix("; "), str(stop_reason or ""))
    )
    return [cause, mail_error or None, stop_cause, run_id]


def _convert_event(names: _JobNames, event_id: int, at: int, text: str) -> list[object] | None:
    detail = _detail(text)
    if not (reason := detail.pop("reason", None)):
        return None
    cause = _cause(names, str(reason).removeprefix(_GIVEN_UP), at)
    return [_encode(detail | {"cause": cause}), event_id]


def _cause(names: _JobNames, sentence: str, at: int) -> dict[str, Any]:
    cause = _parse(sentence)
    job_id = names.id_at(cause["job"], at) if "job" in cause else None
    return cause | {"job_id": job_id} if job_id else cause


@lru_cache(maxsize=1024)
def _parse(sentence: str) -> dict[str, Any]:
    """Any other sentence came from a runner, and is kept as it is."""
    for kind, pattern in _SENTENCES.items():
        if found := re.fullmatch(pattern, sentence, re.DOTALL):
            with suppress(BadInput):
                return {"kind": kind} | dict(_facts(found))
    return {"kind": "error", "text": sentence}


def _facts(found: re.Match[str]) -> Iterator[tuple[str, object]]:
    for name, value in found.groupdict().items():
        if name == "duration":
            yield "number", parse_duration(value)
        elif name in ("number", "run_id"):
            yield name, int(value)
        elif value is not None:
            yield name, value.replace(" ", "_") if name == "status" else value


def _detail(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        return {}


def _encode(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
