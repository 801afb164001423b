import sqlite3
import subprocess
import sys

import pytest

from cronwise.store.db.database import StoreRefused
from cronwise.store.db.sqlite import Sqlite


@pytest.mark.parametrize(
    ("argument", "status", "text"),
    [("daemon", 1, "only on Linux"), ("--help", 0, "only on Linux"), ("--version", 0, "cronwise ")],
)
def test_another_system_is_refused_before_anything_is_imported(argument, status, text):
    code = (
        "import sys; sys.platform = 'win32'; sys.modules.update(fcntl=None, pwd=None);"
        "from cronwise.__main__ import main; sys.exit(main())"
    )
    done = subprocess.run([sys.executable, "-c", code, argument], capture_output=True, text=True)
    assert done.returncode == status and text in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_an_old_sqlite_is_refused_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 29, 0))
    with pytest.raises(StoreRefused, match=r"too old.* 3\.30 or later"):
        Sqlite(str(tmp_path / "cronwise.db"), 1)
    assert not list(tmp_path.iterdir())
