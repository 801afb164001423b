"""The manual's recipes, typed into a shell as they are written."""

import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from support.waiting import need

MANUAL = (Path(__file__).parents[2] / "docs/how-to/run-common-workloads.md").read_text()
RECIPES = dict(re.findall(r"(?s)## (\w+).*?```sh\n(.*?)```", MANUAL))
RANGE = ("--from", "2025-03-01", "--to", "2025-03-02", "--wait")


def type_in(cronwise, *names):
    script = "".join(RECIPES[name] for name in names)
    subprocess.run(["sh", "-ec", script], env=cronwise.env, cwd=cronwise.folder, check=True)


def test_shell_and_python(cronwise):
    need("bash")
    type_in(cronwise, "Shell", "Python")
    cronwise("run", "errors", status=2)  # There is no log yet, which the pipeline must not hide.
    (cronwise.folder / "app.log").write_text("ERROR b\nfine\nERROR a\nERROR b\n")
    cronwise("backfill", "errors", "--downstream", *RANGE)
    assert cronwise.lines("errors-2025-03-02.txt") == ["ERROR a", "ERROR b"]
    assert cronwise("logs", "summary").stdout == "2 kinds of error\n"
    assert cronwise.runs("summary")[-1]["outputs"] == {"LEVEL": "low"}


def test_sqlite(cronwise):
    need("sqlite3")
    type_in(cronwise, "SQLite")
    cronwise("run", "rollup", status=1)
    with closing(sqlite3.connect(cronwise.folder / "shop.db")) as shop:
        shop.executescript(
            "CREATE TABLE orders (at, amount); INSERT INTO orders VALUES"
            " ('2025-03-01 09:00', 5), ('2025-03-01 10:00', 2), ('2025-03-02 09:00', 1)"
        )
        for _ in range(2):
            cronwise("backfill", "rollup", *RANGE)
        daily = shop.execute("SELECT * FROM daily ORDER BY day").fetchall()
    assert daily == [("2025-03-01", 7), ("2025-03-02", 1)]


def test_the_others_are_accepted(cronwise):
    type_in(cronwise, "PostgreSQL", "Spark", "HTTP", "ssh")
    assert len(cronwise.json("list")) == 6
