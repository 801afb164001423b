"""Writes that are sent in batches, because each round trip under the lock delays every node."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from cronwise.core.errors import CronwiseError
from cronwise.store.db.database import Row, not_as_expected
from cronwise.store.postgres.dialect import storable


class Shape(NamedTuple):
    """What the writes of one statement share."""

    table: str
    columns: tuple[str, ...]
    expected: tuple[str, ...] = ()  # Only an update has these.
    refusal: type[CronwiseError] | None = None


class Statement(NamedTuple):
    sql: str
    values: list[object]
    rows: int
    refusal: CronwiseError | None  # To raise if it changes another number of rows.


class DeferredWrites:
    def __init__(self) -> None:
        self.rows: dict[Shape, list[Any]] = {}

    def insert(self, table: str, row: Row) -> None:
        self.rows.setdefault(Shape(table, tuple(row)), []).append(row)

    def update(self, table: str, expected: Row, values: Row, refusal: type[CronwiseError]) -> None:
        shape = Shape(table, tuple(values), tuple(expected), refusal)
        new = {name: storable(value) for name, value in values.items()}
        self.rows.setdefault(shape, []).append((expected, new))

    def take(self, named_in: str | None) -> Iterator[Statement]:
        """Those for the tables that this SQL names, or all."""
        shapes = [shape for shape in self.rows if shape.table in (named_in or shape.table)]
        return iter([_statement(shape, self.rows.pop(shape)) for shape in shapes])


def _statement(shape: Shape, rows: list[Any]) -> Statement:
    table, columns = shape.table, ", ".join(shape.columns)
    if shape.refusal is None:
        source = f"json_populate_recordset(NULL::{table}, $1::json)"
        sql = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {source}"
        return Statement(sql, [json.dumps(rows)], len(rows), None)
    changes = ", ".join(f"{name} = given.{name}" for name in shape.columns)
    stored, known = (
        ", ".join(f"{of}.{name}" for name in shape.expected) for of in (table, "known")
    )
    sql = (
        f"UPDATE {table} SET {changes} FROM jsonb_array_elements($1::jsonb) pair,"
        f" jsonb_populate_record(NULL::{table}, pair->0) known,"
        f" jsonb_populate_record(NULL::{table}, pair->1) given"
        f" WHERE {table}.id = known.id AND {table}.id = ANY(ARRAY("
        "SELECT (e->0->'id')::bigint FROM jsonb_array_elements($1::jsonb) e))"
        f" AND ({stored}) IS NOT DISTINCT FROM ({known})"
    )
    ids = [expected["id"] for expected, _ in rows]
    refusal = shape.refusal(not_as_expected(table, ids))
    return Statement(sql, [json.dumps(rows)], len(rows), refusal)
