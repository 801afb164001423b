"""Translating the store's SQL from SQLite's dialect to PostgreSQL's."""

import re
from collections.abc import Mapping
from functools import lru_cache

from cronwise.store.db.database import Parameters

_REWRITES = (
    # Hints for SQLite's planner.
    (r" INDEXED BY \w+| NOT INDEXED", ""),
    (r"CROSS (?=JOIN \w+ ON)", ""),
    (r"(?<=[ (])\+(?=[a-z])", ""),
    # As a join, a list of ids may be planned as a scan of the whole table.
    (r"(?<!NOT) IN (\(SELECT CAST\(value AS \w+\) FROM json_each\(\$\d+\)\))", r" = ANY(ARRAY\1)"),
    # Other spellings.
    (r"IS NOT (?=')", "IS DISTINCT FROM "),
    (r"IS (?=\$)", "= "),
    (r"LIMIT -1", "LIMIT ALL"),
    (r"LIMIT (\$\d+)", r"LIMIT nullif(\1, -1)"),
    (r"json_each\((\$\d+|NULL)\)", r"json_array_elements_text(\1::json)"),
)
_PARAMETER = re.compile(r"'[^']*'|::|\?(\d*)|:([a-z_]+)")

Key = int | str


def translate(sql: str, parameters: Parameters) -> tuple[str, list[object]]:
    """Translate a statement. None is inlined as NULL, since PostgreSQL cannot infer its type."""
    items = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters)
    values: dict[Key, object] = {key: value for key, value in items if value is not None}
    text, keys = _translate(sql, tuple(values))
    return text, [storable(values[key]) for key in keys]


def storable(value: object) -> object:
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


@lru_cache(maxsize=2048)
def _translate(sql: str, given: tuple[Key, ...]) -> tuple[str, list[Key]]:
    keys: list[Key] = []
    highest = 0

    def numbered(found: re.Match[str]) -> str:
        nonlocal highest
        if found[1] is None and found[2] is None:
            return found[0]
        number = int(found[1] or highest + 1)  # As SQLite counts a bare question mark.
        key: Key = found[2] or number - 1
        highest = max(highest, number)
        if key not in given:
            return "NULL"
        keys.extend([key] * (key not in keys))
        return f"${keys.index(key) + 1}"

    sql = _PARAMETER.sub(numbered, sql)
    for pattern, replacement in _REWRITES:
        sql = re.sub(pattern, replacement, sql)
    return sql, keys
