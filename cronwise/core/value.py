"""A base for small objects that never change.

A frozen dataclass would do, but each takes a millisecond to define, whenever a command starts.
"""


class Value:
    """Two values are equal if their classes and attributes are."""

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"
