"""Tokens, their browser logins, and the responses stored for idempotency keys."""

from cronwise.core.model.tokens import Token
from cronwise.store.db.database import Database, as_list, each

_SELECT = "SELECT id, name, role, group_name, tokens.created_at FROM tokens"
_LOGINS_PER_TOKEN = 100


class Tokens:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Token]:
        return list(map(Token._make, self._db.rows(f"{_SELECT} ORDER BY name")))

    def with_digest(self, digest: str) -> Token | None:
        return next(map(Token._make, self._db.rows(f"{_SELECT} WHERE digest = ?", [digest])), None)

    def digests(self) -> list[str]:
        return [digest for (digest,) in self._db.rows("SELECT digest FROM tokens")]

    def add(self, token: Token, digest: str) -> Token:
        columns = "name, role, group_name, created_at, digest"
        insert = f"INSERT INTO tokens ({columns}) VALUES (?, ?, ?, ?, ?)"
        return token._replace(id=self._db.insert(insert, [*token[1:], digest]))

    def delete(self, token_id: int) -> None:
        self._db.execute("DELETE FROM tokens WHERE id = ?", [token_id])
        for table in ("logins", "answers"):
            self._db.execute(f"DELETE FROM {table} WHERE token_id = ?", [token_id])

    def keep_only(self, digests: list[str]) -> None:
        """Delete every other token, and all logins and stored responses."""
        self._db.execute(
            f"DELETE FROM tokens WHERE digest NOT IN {each(kind='TEXT')}", [as_list(digests)]
        )
        self._db.execute("DELETE FROM logins")
        self._db.execute("DELETE FROM answers")

    def of_login(self, digest: str, since: int) -> Token | None:
        rows = self._db.rows(
            f"{_SELECT} JOIN logins ON token_id = id"
            " WHERE logins.digest = ? AND logins.created_at > ?",
            [digest, since],
        )
        return next(map(Token._make, rows), None)

    def add_login(self, digest: str, token_id: int, now: int) -> None:
        self._db.execute("INSERT INTO logins VALUES (?, ?, ?)", [digest, token_id, now])
        self._db.execute(
            "DELETE FROM logins WHERE digest IN (SELECT digest FROM logins WHERE token_id = ?"
            " ORDER BY created_at DESC LIMIT -1 OFFSET ?)",
            [token_id, _LOGINS_PER_TOKEN],
        )

    def delete_login(self, digest: str) -> None:
        self._db.execute("DELETE FROM logins WHERE digest = ?", [digest])

    def answer(self, token_id: int, key: str, since: int = 0) -> tuple[str, str] | None:
        """The request digest and the response that are stored for an idempotency key."""
        query = "SELECT request, answer FROM answers WHERE token_id = ? AND key = ?"
        rows = self._db.rows(f"{query} AND created_at >= ?", [token_id, key, since])
        return next(iter(rows), None)

    def replace_answer(self, token_id: int, key: str, answer: str) -> None:
        query = "UPDATE answers SET answer = ? WHERE token_id = ? AND key = ?"
        self._db.execute(query, [answer, token_id, key])

    def add_answer(self, token_id: int, key: str, now: int, request: str, answer: str) -> None:
        values = [token_id, key, now, request, answer]
        self._db.execute("INSERT INTO answers VALUES (?, ?, ?, ?, ?)", values)

    def delete_answer(self, token_id: int, key: str) -> None:
        self._db.execute("DELETE FROM answers WHERE token_id = ? AND key = ?", [token_id, key])

    def delete_answers_before(self, instant: int) -> None:
        self._db.execute("DELETE FROM answers WHERE created_at < ?", [instant])
