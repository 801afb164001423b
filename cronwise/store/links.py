"""Which jobs name which jobs, resources and groups."""

from collections.abc import Sequence

from cronwise.core.jobs.job import Job
from cronwise.core.model.graph import EDGES, Link
from cronwise.store.db.database import Database, as_list, each

IS_EDGE = f"tie IN ({', '.join(repr(str(edge)) for edge in EDGES)})"
_SELECT = "SELECT CAST(name AS TEXT), tie, target FROM links CROSS JOIN jobs ON id = job_id"


class Links:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, job: Job, is_new: bool) -> None:
        if not is_new:
            self._db.execute("DELETE FROM links WHERE job_id = ?", [job.id])
        if links := job.spec.links():
            rows = ([target, tie, job.id] for tie, target in links)
            self._db.execute_many("INSERT INTO links VALUES (?, ?, ?)", rows)

    def to(self, target: str, ties: Sequence[str]) -> list[Link]:
        """From the oldest job to the newest."""
        query = f"{_SELECT} WHERE target = ? AND tie IN {each(kind='TEXT')} ORDER BY job_id"
        return list(map(Link._make, self._db.rows(query, [target, as_list(ties)])))

    def all(self, ties: Sequence[str]) -> list[Link]:
        query = f"{_SELECT} WHERE tie IN {each(kind='TEXT')} ORDER BY job_id"
        return list(map(Link._make, self._db.rows(query, [as_list(ties)])))
