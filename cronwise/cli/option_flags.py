"""The flags that are made from declared options, such as those of a job."""

import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

import typer

from cronwise.core.options.option import Option

Function = TypeVar("Function", bound=Callable[..., Any])


def takes(options: Iterable[Option], defaults: bool = True) -> Callable[[Function], Function]:
    """Give a command a flag for each of these options, in place of its `**options`.

    Building all of a job's flags takes longer than adding it. So `app.load` calls the command's
    `declare_flags` with those that the user typed, or with None for all.
    """

    def decorate(function: Function) -> Function:
        own = list(inspect.signature(function).parameters.values())[:-1]
        first = [each for each in own if each.kind != each.KEYWORD_ONLY]

        def declare_flags(typed: Collection[str] | None) -> None:
            wanted = (option for option in options if typed is None or option.flag in typed)
            parameters = [*first, *(_flag(each, defaults) for each in wanted), *own[len(first) :]]
            function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
            function.__annotations__ = {each.name: each.annotation for each in parameters}

        function.declare_flags = declare_flags  # type: ignore[attr-defined]
        return function

    return decorate


def _flag(option: Option, with_default: bool) -> inspect.Parameter:
    is_switch = option.kind.stored_as is bool
    text = option.help + (" Repeatable." if option.repeatable else "")
    if with_default and option.default and option.name != "tz":
        text += f" Default: {option.kind.to_text(option.default)}."
    declared = typer.Option(
        False if is_switch else None,
        option.flag,
        metavar=option.kind.metavar or None,
        help=text,
        rich_help_panel=option.section,
    )
    kind = bool if is_switch else list[str] | None if option.repeatable else str | None
    return inspect.Parameter(
        f"job_{option.name}",  # `in` is a keyword.
        inspect.Parameter.KEYWORD_ONLY,
        default=declared,
        annotation=kind,
    )


def given_options(options: dict[str, Any]) -> dict[str, object]:
    """The flags that `takes` added and that the user gave."""
    return {
        name.removeprefix("job_"): value
        for name, value in options.items()
        if value is not None and value is not False
    }
