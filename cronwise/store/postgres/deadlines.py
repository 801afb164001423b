"""A connection that does not wait for ever.

A frozen server still acknowledges packets, and a slow query looks just the same from here. So after
some silence, a second connection asks the server what became of the query.
"""

import time
from collections.abc import Generator
from contextlib import closing
from typing import Any, Self

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.rows import TupleRow

# Seconds.
_ASK_AFTER = 4.0
_ANSWER_WITHIN = 3
_LONGEST_REPLICATION_WAIT = 8.0
LONGEST_QUERY = 60.0

_BACKEND = (
    "SELECT wait_event = 'SyncRep' FROM pg_stat_activity WHERE pid = %s"
    " AND (state NOT LIKE 'idle%%' OR state_change > now() - interval '2 seconds')"
)


class NoAnswer(psycopg.OperationalError):
    """The query was given up, and may or may not have had its effect."""


class NotReplicated(NoAnswer):
    pass


class WatchedConnection(psycopg.Connection[TupleRow]):
    longest_query = LONGEST_QUERY
    _watch: tuple[dict[str, Any], int] | None = None  # How to ask, and about which process.

    @classmethod
    def open(cls, options: dict[str, Any], **arguments: Any) -> Self:
        return cls.connect(make_conninfo("", **options), autocommit=True, **arguments)

    def watch(self, options: dict[str, Any], backend_pid: int) -> None:
        """Until this is called, any silence is too long."""
        host = {key: getattr(self.info, key) for key in ("host", "hostaddr", "port")}
        at_once = {"connect_timeout": _ANSWER_WITHIN, "target_session_attrs": "any"}
        self._watch = options | host | at_once, backend_pid

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return super().wait(self._within_deadline(gen), *arguments, **options)
        except NoAnswer:
            self.close()
            raise

    def _within_deadline(self, query: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes a query when its socket is ready, and else ten times a second."""
        heard_at = asked_at = time.monotonic()
        try:
            wanted = next(query)
            while True:
                if ready := (yield wanted):
                    heard_at = asked_at = time.monotonic()
                elif time.monotonic() - asked_at > _ASK_AFTER:
                    self._check(time.monotonic() - heard_at)
                    asked_at = time.monotonic()
                wanted = query.send(ready)
        except StopIteration as end:
            return end.value

    def _check(self, silent_for: float) -> None:
        if self._watch is None:
            raise NoAnswer("it does not answer")
        options, pid = self._watch
        failure = None
        if silent_for > self.longest_query:
            failure = NoAnswer(f"a query took more than {self.longest_query:g} seconds")
        try:
            with closing(WatchedConnection.open(options)) as probe:
                row = probe.execute(_BACKEND, [pid]).fetchone()
                if row is None:
                    failure = NoAnswer("its answer never arrived")
                elif row[0] and silent_for > _LONGEST_REPLICATION_WAIT:
                    failure = NotReplicated("commits wait for replication to a standby")
                if row and failure:  # It would keep its locks, and never notice that we have gone.
                    probe.execute("SELECT pg_terminate_backend(%s)", [pid])
        except (NoAnswer, psycopg.errors.ConnectionTimeout):
            failure = NoAnswer("it does not answer")
        except psycopg.Error:  # Such as too many connections, which says nothing of our query.
            pass
        if failure:
            raise failure
