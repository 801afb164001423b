"""The output of runs, stored in chunks in the database so that every host can read it."""

from collections.abc import Iterator

from cronwise.store.postgres.connection import Postgres

_CHUNKS_PER_QUERY = 8


class Logs:
    """Writing a log does not take the write lock, so heavy output delays no other node."""

    def __init__(self, db: Postgres) -> None:
        self._db = db

    def add(self, run_id: int, runner: str | None, start: int, data: bytes, times: bytes) -> None:
        """If `runner` is given, the chunk is stored only while that runner has the run."""
        self._db.send(
            "INSERT INTO logs SELECT id, $2, $3, $5 FROM runs WHERE id = $1 AND ($4 = ''"
            " OR EXISTS (SELECT FROM orders WHERE number = $1 AND runner = $4))"
            " ON CONFLICT DO NOTHING",
            [run_id, start, data, runner or "", times],
        )

    def drop_between(self, run_id: int, start: int, end: int) -> None:
        self._db.send(
            "DELETE FROM logs WHERE run_id = $1 AND start >= $2 AND start < $3",
            [run_id, start, end],
        )

    def extent(self, run_id: int) -> tuple[int, int]:
        """The size of the run's whole output, and the size of the part that is stored."""
        ((end, size),) = self._db.rows(
            "SELECT max(start + length(data)), sum(length(data)) FROM logs WHERE run_id = ?",
            [run_id],
        )
        return end or 0, size or 0

    def chunks_from(self, run_id: int, position: int) -> Iterator[tuple[int, bytes, bytes]]:
        """The start, data and packed times of each. `position` must be 0 or the end of a chunk."""
        query = (
            "SELECT start, data, times FROM logs WHERE run_id = ? AND start >= ?"
            " ORDER BY start LIMIT ?"
        )
        while True:
            yield from (rows := self._db.rows(query, [run_id, position, _CHUNKS_PER_QUERY]))
            if len(rows) < _CHUNKS_PER_QUERY:
                return
            position = rows[-1][0] + 1

    def ending(self, run_id: int, size: int) -> bytes:
        rows = self._db.rows(
            "SELECT data FROM logs WHERE run_id = ? AND start + length(data) > ? ORDER BY start",
            [run_id, self.extent(run_id)[0] - size],
        )
        return b"".join(data for (data,) in rows)[-size:]
