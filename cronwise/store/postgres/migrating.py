"""Bringing the schema up to date: Procrastinate's, and then ours."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psycopg

from cronwise.store.db.database import Parameters
from cronwise.store.postgres.dialect import translate

LOCKS = 0x63726F6E  # "cron". With it, the numbers below name our advisory locks.
WRITING, MIGRATING, CHORES = 1, 2, 3

# `engine.py` calls the functions of this release. A newer library's migrations could drop them.
_ENGINE = "03.04.00"

STEPS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
_CAUSES_STEP = "002.sql"


def _engine_steps() -> list[Path]:
    """Procrastinate's migration files, found without importing it because that is slow."""
    spec = find_spec("procrastinate")
    folder = Path(spec.origin or "" if spec else "").with_name("sql") / "migrations"
    return sorted(path for path in folder.glob("*.sql") if path.name[:8] <= _ENGINE)


def migrate(connection: psycopg.Connection[Any]) -> None:
    """Apply each missing migration in its own transaction, one node at a time."""
    connection.execute("SET lock_timeout = 0")
    connection.execute(f"SELECT pg_advisory_lock({LOCKS}, {MIGRATING})")
    if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'cronwise'").fetchone():
        connection.execute("CREATE SCHEMA cronwise")
    connection.execute(
        "CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY);"
        "CREATE TABLE IF NOT EXISTS control AS SELECT 0 AS version, 0::bigint AS commits"
    )
    done = {name for (name,) in connection.execute("SELECT name FROM migrations")}
    for path in _engine_steps() + STEPS:
        if path.name not in done:
            with connection.transaction():
                connection.execute(f"SELECT pg_advisory_xact_lock({LOCKS}, {WRITING})")
                connection.execute(path.read_bytes())
                if path.name == _CAUSES_STEP:
                    _convert_reasons(connection)
                connection.execute("INSERT INTO migrations VALUES ($1)", [path.name])
                if path in STEPS:
                    connection.execute("UPDATE control SET version = $1", [STEPS.index(path) + 1])
    connection.execute(f"SELECT pg_advisory_unlock({LOCKS}, {MIGRATING})")


def _convert_reasons(connection: psycopg.Connection[Any]) -> None:
    from cronwise.store.db.reasons_to_causes import convert_reasons

    def execute_many(sql: str, rows: Iterable[Parameters]) -> None:
        with connection.pipeline():
            for row in rows:
                connection.execute(*translate(sql, row))

    convert_reasons(lambda *query: connection.execute(*translate(*query)).fetchall(), execute_many)
