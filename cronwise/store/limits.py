"""The resources and groups that have been set. Any other name has the defaults."""

from collections.abc import Iterable

from cronwise.core.model.limits import Group, Rate, Resource
from cronwise.store.db.database import Database, as_list, each


def _if_valid(column: str) -> str:
    """SQL that reads a damaged setting as unset, so that it cannot stop other jobs."""
    return f"CASE WHEN typeof({column}) IN ('integer', 'real') AND {column} > 0 THEN {column} END"


class Limits:
    def __init__(self, db: Database) -> None:
        self._db = db

    def resources(self, names: Iterable[str] | None = None) -> dict[str, Resource]:
        query = (
            f"SELECT name, coalesce({_if_valid('capacity')}, 1), {_if_valid('starts')},"
            f" {_if_valid('period')}, coalesce({_if_valid('full_at')}, 0) FROM resources"
        )
        if names is None:
            rows = self._db.rows(query)
        else:
            rows = self._db.rows(f"{query} WHERE name IN {each(kind='TEXT')}", [as_list(names)])
        return {
            name: Resource(name, capacity, starts and period and Rate(starts, period), full_at)
            for name, capacity, starts, period, full_at in rows
        }

    def save_resource(self, resource: Resource) -> None:
        name, capacity, rate, full_at = resource
        columns = "name, capacity, starts, period, full_at"
        self._db.put("resources", columns, name, capacity, *(rate or (None, None)), full_at)

    def set_resources(self, resources: Iterable[Resource]) -> None:
        """Store their settings. A resource whose rate stays the same keeps the tokens it has."""
        self._db.execute_many(
            "INSERT INTO resources VALUES (?, ?, ?, ?, 0) ON CONFLICT (name) DO UPDATE SET"
            " capacity = excluded.capacity, starts = excluded.starts, period = excluded.period,"
            " full_at = CASE WHEN resources.starts = excluded.starts"
            " AND resources.period = excluded.period THEN resources.full_at ELSE 0 END",
            ((name, capacity, *(rate or (None, None))) for name, capacity, rate, _ in resources),
        )

    def delete_resource(self, name: str) -> None:
        self._db.execute("DELETE FROM resources WHERE name = ?", [name])

    def groups(self) -> dict[str, Group]:
        rows = self._db.rows(
            f"SELECT name, {_if_valid('workers')}, coalesce({_if_valid('weight')}, 1) FROM groups"
        )
        return {row[0]: Group(*row) for row in rows}

    def set_groups(self, groups: Iterable[Group]) -> None:
        self._db.execute_many(
            "INSERT INTO groups VALUES (?, ?, ?) ON CONFLICT (name)"
            " DO UPDATE SET workers = excluded.workers, weight = excluded.weight",
            groups,
        )

    def delete_group(self, name: str) -> None:
        self._db.execute("DELETE FROM groups WHERE name = ?", [name])
