"""Bringing the schema up to date: Procrastinate's, and then ours."""

from collections.abc import Iterable
from math import inf
from pathlib import Path

from cronwise.store.db.database import Parameters
from cronwise.store.postgres.deadlines import LONGEST_QUERY, WatchedConnection
from cronwise.store.postgres.dialect import translate

LOCKS = 0x63726F6E  # "cron". With it, the numbers below name our advisory locks.
WRITING, MIGRATING, CHORES = 1, 2, 3

STEPS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
_CAUSES_STEP = "002.sql"


def engine_steps() -> list[Path]:
    """Procrastinate's migrations, which it ships as files for its users to apply in order."""
    from procrastinate.schema import SchemaManager  # It is slow to import.

    return sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))


def migrate(connection: WatchedConnection, node: str = "") -> None:
    """Apply each missing migration in its own transaction, one node at a time.

    `node` is the key of the node that is starting, if it is one.
    """
    ((lock_timeout,),) = connection.execute("SHOW lock_timeout")
    connection.execute("SET lock_timeout = 0")
    connection.longest_query = inf
    connection.execute(f"SELECT pg_advisory_lock({LOCKS}, {MIGRATING})")
    if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'cronwise'").fetchone():
        connection.execute("CREATE SCHEMA cronwise")
    connection.execute(
        "CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY);"
        "CREATE TABLE IF NOT EXISTS control AS SELECT 0 AS version, 0::bigint AS commits"
    )
    for path in _missing_steps(connection, node):
        with connection.transaction():
            connection.execute(f"SELECT pg_advisory_xact_lock({LOCKS}, {WRITING})")
            connection.execute(path.read_bytes())
            if path.name == _CAUSES_STEP:
                _convert_reasons(connection)
            connection.execute("INSERT INTO migrations VALUES ($1)", [path.name])
            if path in STEPS:
                connection.execute("UPDATE control SET version = $1", [STEPS.index(path) + 1])
    connection.execute(f"SELECT pg_advisory_unlock({LOCKS}, {MIGRATING})")
    connection.execute("SELECT set_config('lock_timeout', $1, false)", [lock_timeout])
    connection.longest_query = LONGEST_QUERY


def _missing_steps(connection: WatchedConnection, node: str) -> list[Path]:
    """Procrastinate's `post` migrations remove what its older releases use, so they come last.

    They wait for the start of the last node that is upgraded, unless our own schema changes too.
    """
    done = {name for (name,) in connection.execute("SELECT name FROM migrations")}
    theirs, ours = ([e for e in steps if e.name not in done] for steps in (engine_steps(), STEPS))
    if theirs and not ours:
        query = "SELECT min(engine_step) FROM nodes WHERE key != $1"
        ((oldest,),) = connection.execute(query, [node])
        while theirs and "_post_" in theirs[-1].name and oldest and oldest < theirs[-1].name:
            theirs.pop()
    return theirs + ours


def _convert_reasons(connection: WatchedConnection) -> None:
    from cronwise.store.db.reasons_to_causes import convert_reasons

    def execute_many(sql: str, rows: Iterable[Parameters]) -> None:
        with connection.pipeline():
            for row in rows:
                connection.execute(*translate(sql, row))

    convert_reasons(lambda *query: connection.execute(*translate(*query)).fetchall(), execute_many)
