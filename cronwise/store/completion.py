"""Names and tags for shell completion, which has no time to load the rest of the store."""

import sqlite3
from contextlib import closing

_MAX_WORDS = 5000


def job_names(path: str, prefix: str) -> list[str]:
    return _column(
        path,
        f"SELECT name FROM jobs WHERE name >= ?1 AND name < ?1 || char(1114111) LIMIT {_MAX_WORDS}",
        prefix,
    )


def tags(path: str, prefix: str) -> list[str]:
    return _column(
        path,
        "SELECT DISTINCT tag.value FROM jobs JOIN revisions ON revisions.id = jobs.revision,"
        " json_each(CASE WHEN json_valid(definition) THEN definition ELSE '{}' END, '$.tag') AS tag"
        f" WHERE substr(tag.value, 1, length(?1)) = ?1 ORDER BY 1 LIMIT {_MAX_WORDS}",
        prefix,
    )


def limits(path: str, table: str, prefix: str) -> list[str]:
    """`table` is `resources` or `groups`."""
    return _column(
        path,
        f"SELECT name FROM (SELECT name FROM {table} UNION SELECT target FROM links"
        f" WHERE tie || 's' = '{table}') WHERE substr(name, 1, length(?1)) = ?1 LIMIT {_MAX_WORDS}",
        prefix,
    )


def _column(path: str, sql: str, prefix: str) -> list[str]:
    """Completion stays silent and creates nothing, whatever is wrong."""
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    try:
        with closing(sqlite3.connect(f"file:{escaped}?mode=rw", uri=True, timeout=0.2)) as db:
            return [word for (word,) in db.execute(sql, [prefix])]
    except (sqlite3.Error, UnicodeError):
        return []
