"""The runs that could start, lane by lane. Dispatch reads no more of a lane than it starts."""

from cronwise.core.jobs.spec import PRIORITIES
from cronwise.core.model.lanes import Lane, decode_lane, encode_lane
from cronwise.core.model.origin import BACKFILL_PREFIX
from cronwise.core.model.run_state import RunState
from cronwise.core.policy.lanes import Candidate
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.states import is_in

_HIGHEST_BY_WAITING = PRIORITIES.index("high")
_READY = is_in([RunState.READY])
_FROM_READY = f"FROM runs INDEXED BY runs_ready WHERE {_READY}"
_SINCE = "max(created_at, coalesce(due_at, 0))"  # A retry's delay does not count.
_NUMBERS = ", ".join(f"CAST(coalesce({x}, 0) AS BIGINT)" for x in ("aged_priority", "turn", _SINCE))
_CANDIDATE = f"SELECT runs.id, runs.lane, {_NUMBERS}"  # A damaged row must still be in order.
_IN_ORDER = "ORDER BY aged_priority DESC, turn, id"
_FIRST = f"SELECT id {_FROM_READY} {{}} ORDER BY lane, aged_priority DESC, turn, id LIMIT 1"
_WANTED = "(?1 OR NOT runs.takes_worker)"  # Lanes that take no worker sort first.
_HEADS = (
    f"WITH RECURSIVE heads (id, name, priority, place, since) AS ({_CANDIDATE} FROM runs"
    f" WHERE id = ({_FIRST.format('AND lane IS NOT NULL')}) AND {_WANTED}"
    f" UNION ALL {_CANDIDATE} FROM heads CROSS JOIN runs"
    f" WHERE runs.id = ({_FIRST.format('AND lane > name')}) AND {_WANTED}) SELECT * FROM heads"
)


class Lanes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def running(self) -> list[tuple[Lane, int]]:
        rows = self._db.rows("SELECT lane, count(*) FROM runs WHERE status = 'running' GROUP BY 1")
        return [(decode_lane(lane), count) for lane, count in rows]

    def lengths(self) -> list[tuple[Lane, int]]:
        """Only for reports, since it reads every ready run."""
        rows = self._db.rows(f"SELECT lane, count(*) {_FROM_READY} GROUP BY lane")
        return [(decode_lane(lane), count) for lane, count in rows]

    def heads(self, for_workers_too: bool = True) -> list[Candidate]:
        """The first run of each lane."""
        return self._select(_HEADS, for_workers_too)

    def front(self, lane: Lane, limit: int) -> list[Candidate]:
        query = f"{_CANDIDATE} {_FROM_READY} AND lane = ? {_IN_ORDER} LIMIT ?"
        return self._select(query, encode_lane(lane), limit)

    def among(self, run_ids: list[int]) -> list[Candidate]:
        query = f"{_CANDIDATE} FROM runs NOT INDEXED WHERE id IN {each()} AND {_READY} {_IN_ORDER}"
        return self._select(query, as_list(run_ids))

    def _select(self, query: str, *parameters: object) -> list[Candidate]:
        rows = self._db.rows(query, parameters)
        return [Candidate(run_id, decode_lane(lane), *rest) for run_id, lane, *rest in rows]

    def count_plain(self, limit: int) -> int:
        """Count the ready runs that need no resource, up to `limit`."""
        plain = [head.lane for head in self.heads() if not head.lane.resources]
        return min(limit, sum(len(self.front(lane, limit)) for lane in plain))

    def age(self, now: int, ageing: int) -> None:
        """Raise the priority of runs that have waited long.

        Backfill runs are left out, since there could be enough to delay every scheduled run.
        """
        aged = f"min({_HIGHEST_BY_WAITING}, priority + (:now - {_SINCE}) / :ageing)"
        self._db.execute(
            f"UPDATE runs INDEXED BY runs_ready SET aged_priority = {aged}"
            f" WHERE {_READY} AND aged_priority < {_HIGHEST_BY_WAITING} AND aged_priority < {aged}"
            f" AND instr(origin, '{BACKFILL_PREFIX}') != 1",
            {"now": now, "ageing": ageing},
        )
