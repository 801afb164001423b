"""Whether commits can get past synchronous replication."""

from typing import NamedTuple

from cronwise.store.postgres.connection import Postgres


class Standbys(NamedTuple):
    are_required: bool  # Whether a commit waits for one.
    connected: int
    waiting_commits: int  # Those that have waited for over a second.

    @property
    def block_commits(self) -> bool:
        return self.are_required and bool(self.waiting_commits or not self.connected)


class Replication:
    def __init__(self, db: Postgres) -> None:
        self._db = db

    def standbys(self) -> Standbys:
        """An account without privileges sees how many there are, but not their names or states."""
        (row,) = self._db.send(
            "SELECT current_setting('synchronous_standby_names') != ''"
            " AND current_setting('synchronous_commit') NOT IN ('off', 'local'),"
            " (SELECT count(*) FROM pg_stat_replication),"
            " (SELECT count(*) FROM pg_stat_activity"
            " WHERE wait_event = 'SyncRep' AND state_change < now() - interval '1 second')"
        ).fetchall()
        return Standbys(*row)
