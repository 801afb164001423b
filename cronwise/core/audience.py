"""Whom messages are worded for: a terminal or a script, or else the viewer of a page.

Messages are made in every layer, so the audience is set for a whole request, as a locale would be.
Text that is stored must not depend on it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_page_zone: ContextVar[str | None] = ContextVar("page_zone", default=None)


@contextmanager
def for_a_page(zone: str) -> Iterator[None]:
    """Within this, messages name no flags, and give their times in this zone."""
    token = _page_zone.set(zone)
    try:
        yield
    finally:
        _page_zone.reset(token)


def page_zone() -> str | None:
    """None unless messages are for a page."""
    return _page_zone.get()


def worded(terminal: str, page: str = "") -> str:
    """For advice that differs, such as a command in one place and a button in the other."""
    return page if page_zone() else terminal


def flag(option: str) -> str:
    """An option's flag or, on a page, the label of its field."""
    label = option.replace("_", "-")
    return worded(f"--{label}", f"“{label}”")


class _Facts(dict[str, object]):
    def __missing__(self, key: str) -> str:
        if not key.startswith("--"):
            raise KeyError(key)
        return flag(key[2:])


def with_flags(template: str, **facts: object) -> str:
    """Format a constant, in which `{--when}` stands for `flag("when")`."""
    return template.format_map(_Facts(facts))
