"""The text that `crontab` installed for each account, byte for byte."""

from cronwise.store.db.database import Database


class Crontabs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, owner: str) -> bytes | None:
        text: bytes | None = self._db.value("SELECT text FROM crontabs WHERE owner = ?", [owner])
        return text

    def put(self, owner: str, text: bytes | None) -> None:
        if text is None:
            self._db.execute("DELETE FROM crontabs WHERE owner = ?", [owner])
        else:
            self._db.put("crontabs", "owner, text", owner, text)
