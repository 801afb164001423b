"""Who may do what over HTTP."""

from enum import IntEnum
from typing import NamedTuple

from cronwise.core.errors import Forbidden
from cronwise.core.text import quoted

ROLES = ("viewer", "operator", "admin")


class Right(IntEnum):
    """Each includes those before it."""

    READ = 0
    OPERATE = 1
    CANCEL = 2
    DEFINE = 3  # It allows running any command, so it cannot be limited to a group.


_HOLDERS = ("a viewer", "an operator", "an admin", "an admin with no group")


class Token(NamedTuple):
    id: int
    name: str
    role: str
    group: str | None
    created_at: int

    def may(self, right: Right) -> bool:
        if self.role == "admin":
            return self.group is None or right < Right.DEFINE
        return right <= (Right.OPERATE if self.role == "operator" else Right.READ)

    def require(self, right: Right) -> None:
        if not self.may(right):
            raise Forbidden(f"that needs {_HOLDERS[right]}, which {quoted(self.name)} is not.")
