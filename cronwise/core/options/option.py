"""An option is declared once, as an attribute of a class.

Flags, files, JSON and manuals follow from it.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

from cronwise.core.audience import flag, with_flags
from cronwise.core.errors import BadInput, Problem
from cronwise.core.options.kinds import Context, Kind
from cronwise.core.text import quoted, suggestion
from cronwise.core.value import Value


class Option(NamedTuple):
    name: str
    kind: Kind
    default: Any
    help_template: str
    section: str = ""

    @property
    def help(self) -> str:
        return with_flags(self.help_template)

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def repeatable(self) -> bool:
        return self.kind.stored_as in (list, dict)

    def is_none(self, value: object) -> bool:
        """Whether the value unsets a time, duration or number.

        For other kinds, `none` could be a value.
        """
        return self.kind.stored_as in (int, float) and str(value).lower() == "none"

    def read(self, value: object, context: Context) -> Any:
        try:
            return self.kind.read(value, context)
        except BadInput as error:
            raise BadOption(self.name, error.message, error.fix) from error


class BadOption(BadInput):
    """An invalid value. The message names the option as a flag, and `in_file` names it as a key."""

    def __init__(self, name: str, message: str, fix: str | None = None) -> None:
        label = name if name == "command" else flag(name)
        super().__init__(f"{label}: {message}", fix)
        self.in_file = Problem(f"{name}: {message}", fix)


def as_in_file(error: Problem) -> Problem:
    """The error as a file or the API reports it, which names an option by its key."""
    return error.in_file if isinstance(error, BadOption) else error


def option(kind: Kind, default: Any, help: str, section: str = "") -> Any:
    """Declare an attribute of an `OptionValues` class."""
    return Option("", kind, default, help, section)


class OptionValues(Value):
    """An instance holds the values that were set, and its class has the defaults.

    So the cost of making, copying and comparing one does not grow with the options that exist.
    """

    OPTIONS: ClassVar[dict[str, Option]]
    __hash__ = None  # type: ignore[assignment]  # Values can be lists, and are in no fixed order.

    def __init_subclass__(cls) -> None:
        declared = [(name, each) for name, each in vars(cls).items() if isinstance(each, Option)]
        cls.OPTIONS = {name: Option(name, *each[1:]) for name, each in declared}
        for name, each in declared:
            setattr(cls, name, each.default)

    def __init__(self, **values: Any) -> None:
        self._update(values)

    def but(self, **changes: Any) -> Self:
        """A changed copy."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        copy._update(changes)
        return copy

    def _update(self, changes: dict[str, Any]) -> None:
        if unknown := changes.keys() - self.OPTIONS.keys():
            raise KeyError(min(unknown))
        vars(self).update(changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{name} cannot be changed, except in a copy")


def find_option(key: str, options: Mapping[str, Option]) -> Option:
    """Find an option by its key, ignoring letter case and accepting `-` for `_`."""
    found = options.get(key) or options.get(key.lower().lstrip("-").replace("-", "_"))
    if found is None:
        raise BadInput(f"unknown key {quoted(key)}.", suggestion(key, options))
    return found


def read_flag(name: str, kind: Kind, text: object, context: Context | None = None) -> Any:
    """Read the value of a flag that is not a job option. An error names the flag."""
    return Option(name, kind, None, "").read(text, context or Context())
