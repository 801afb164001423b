"""The runs that could start, lane by lane. Dispatch reads no more of a lane than it starts."""

from cronwise.core.jobs.spec import PRIORITIES
from cronwise.core.model.lanes import Lane, decode_lane, encode_lane, resource_prefix
from cronwise.core.model.origin import BACKFILL_PREFIX
from cronwise.core.model.run_state import RunState
from cronwise.core.policy.lanes import Candidate
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.states import is_in

_HIGHEST_BY_WAITING = PRIORITIES.index("high")
_READY = is_in([RunState.READY])
_FROM_READY = f"FROM runs INDEXED BY runs_ready WHERE {_READY}"
_SINCE = "max(created_at, coalesce(due_at, 0))"  # A retry's delay does not count.
_NUMBERS = ", ".join(
    f"CAST(coalesce({column}, 0) AS BIGINT)"  # A damaged row must still sort.
    for column in ("aged_priority", "turn", "runs.job_id", "at_once", _SINCE)
)
_CANDIDATE = f"SELECT runs.id, runs.lane, {_NUMBERS}"
_IN_ORDER = "ORDER BY aged_priority DESC, turn, id"
_LAST_CHARACTER = "\U0010ffff"


def _prefix(lane: str) -> str:
    """SQL for what the lanes of one group that need resources begin with. Empty for other lanes."""
    return f"substr({lane}, 1, instr({lane}, ','))"


def _heads(next_after: str) -> str:
    """The first run of each lane from ?1 to ?2, found by jumping through the index."""
    first = f"SELECT id {_FROM_READY} AND {{}} AND lane < ?2"
    first += " ORDER BY lane, aged_priority DESC, turn, id LIMIT 1"
    wanted = "(?3 OR NOT runs.takes_worker)"  # Lanes that take no worker sort first.
    return (
        f"WITH RECURSIVE heads (id, name, priority, place, job, most, since) AS ({_CANDIDATE}"
        f" FROM runs WHERE id = ({first.format('lane >= ?1')}) AND {wanted}"
        f" UNION ALL {_CANDIDATE} FROM heads CROSS JOIN runs"
        f" WHERE runs.id = ({first.format(f'lane > {next_after}')}) AND {wanted})"
        " SELECT * FROM heads LIMIT ?4"
    )


_HEADS = _heads("name")
_HEADS_BY_PREFIX = _heads(
    f"CASE WHEN instr(name, ',') > 0 THEN {_prefix('name')} || '{_LAST_CHARACTER}' ELSE name END"
)


class Lanes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def running(self) -> list[tuple[Lane, int]]:
        rows = self._db.rows("SELECT lane, count(*) FROM runs WHERE status = 'running' GROUP BY 1")
        return [(decode_lane(lane), count) for lane, count in rows]

    def running_by_runner(self) -> dict[str, int]:
        """How many runs that take a worker each runner has, with those claimed ahead."""
        query = "SELECT runner, count(*) FROM runs WHERE status = 'running' AND takes_worker"
        return dict(self._db.rows(f"{query} GROUP BY 1"))

    def lengths(self) -> list[tuple[Lane, int]]:
        """Only for reports, since it reads every ready run."""
        rows = self._db.rows(f"SELECT lane, count(*) {_FROM_READY} GROUP BY lane")
        return [(decode_lane(lane), count) for lane, count in rows]

    def heads(self, for_workers_too: bool = True, limit: int = -1) -> list[Candidate]:
        """The first run of each lane."""
        return self._select(_HEADS, "", _LAST_CHARACTER, for_workers_too, limit)

    def heads_by_group(self, for_workers_too: bool = True) -> list[Candidate]:
        """The same, but one lane stands for all those of its group that need resources."""
        return self._select(_HEADS_BY_PREFIX, "", _LAST_CHARACTER, for_workers_too, -1)

    def heads_like(self, lane: Lane, limit: int) -> list[Candidate]:
        """Of the lanes that this one stands for, in no useful order."""
        prefix = resource_prefix(lane)
        return self._select(_HEADS, prefix, prefix + _LAST_CHARACTER, True, limit)

    def first_like(self, lane: Lane, limit: int) -> list[Candidate]:
        """The first runs, in order, of all the lanes that this one stands for."""
        query = (
            f"{_CANDIDATE} FROM runs INDEXED BY runs_ready_for_resources WHERE {_READY}"
            f" AND instr(lane, ',') > 0 AND {_prefix('lane')} = ? {_IN_ORDER} LIMIT ?"
        )
        return self._select(query, resource_prefix(lane), limit)

    def running_job_ids(self) -> set[int]:
        rows = self._db.rows("SELECT job_id FROM runs WHERE status = 'running'")
        return {job_id for (job_id,) in rows}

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
        plain = [head.lane for head in self.heads_by_group() if not head.lane.resources]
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
