"""The runs that could start, lane by lane. Dispatch reads no more of a lane than it starts."""

from cronwise.core.lanes import NO_WORKER, Candidate, Lane, decode_lane, encode_lane
from cronwise.core.spec import PRIORITIES
from cronwise.store.database import Database, as_list, each

_HIGHEST_BY_WAITING = PRIORITIES.index("high")
_READY = "status = 'queued' AND NOT held AND waits_for IS NULL"
_FROM_READY = f"FROM runs INDEXED BY runs_ready WHERE {_READY}"
_SINCE = "max(created_at, coalesce(due_at, 0))"  # A retry's delay does not count.
_CANDIDATE = f"SELECT id, aged_priority, turn, {_SINCE}"
_IN_ORDER = "ORDER BY aged_priority DESC, turn, id"
_LANES = (
    f"WITH RECURSIVE lanes (name) AS (SELECT min(lane) {_FROM_READY} UNION ALL"
    f" SELECT (SELECT min(lane) {_FROM_READY} AND lane > name) FROM lanes"
    f" WHERE name IS NOT NULL AND (?1 OR name GLOB '{NO_WORKER}*'))"
    f" SELECT name FROM lanes WHERE name IS NOT NULL AND (?1 OR name GLOB '{NO_WORKER}*')"
)


class Lanes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def running(self) -> list[tuple[Lane, int]]:
        rows = self._db.rows("SELECT lane, count(*) FROM runs WHERE status = 'running' GROUP BY 1")
        return [(decode_lane(lane), count) for lane, count in rows]

    def lengths(self) -> list[tuple[Lane, int]]:
        """For reports alone, as this one does read them all."""
        rows = self._db.rows(f"SELECT lane, count(*) {_FROM_READY} GROUP BY lane")
        return [(decode_lane(lane), count) for lane, count in rows]

    def waiting(self, for_workers_too: bool) -> list[Lane]:
        return [decode_lane(lane) for (lane,) in self._db.rows(_LANES, [for_workers_too])]

    def front(self, lane: Lane, limit: int) -> list[Candidate]:
        query = f"{_CANDIDATE} {_FROM_READY} AND lane = ? {_IN_ORDER} LIMIT ?"
        rows = self._db.rows(query, [encode_lane(lane), limit])
        return [Candidate(run_id, lane, *rest) for run_id, *rest in rows]

    def among(self, run_ids: list[int]) -> list[Candidate]:
        rows = self._db.rows(
            f"{_CANDIDATE}, lane FROM runs NOT INDEXED"
            f" WHERE id IN {each()} AND {_READY} {_IN_ORDER}",
            [as_list(run_ids)],
        )
        return [Candidate(run_id, decode_lane(lane), *rest) for run_id, *rest, lane in rows]

    def count_plain(self, limit: int) -> int:
        """Of runs that need no resource, up to `limit`."""
        plain = [lane for lane in self.waiting(True) if not lane.resources]
        return min(limit, sum(len(self.front(lane, limit)) for lane in plain))

    def age(self, now: int, ageing: int) -> None:
        aged = f"min({_HIGHEST_BY_WAITING}, priority + (:now - {_SINCE}) / :ageing)"
        self._db.execute(
            f"UPDATE runs INDEXED BY runs_ready SET aged_priority = {aged}"
            f" WHERE {_READY} AND aged_priority < {_HIGHEST_BY_WAITING} AND aged_priority < {aged}",
            {"now": now, "ageing": ageing},
        )
