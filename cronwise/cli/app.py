"""The tree of commands, which are loaded on first use, and the one place that prints errors."""

import os
import sys
from functools import partial
from importlib import import_module
from typing import Any

import typer
from typer._click.exceptions import NoSuchOption, UsageError
from typer.core import TyperCommand, TyperGroup

import cronwise
from cronwise.cli.hints import ALIASES, command_hint, flags_meant
from cronwise.cli.other_homes import act_as_home_owner
from cronwise.cli.output import terminal
from cronwise.cli.reference import COMMANDS, GROUPS, children, describe
from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.text import from_bytes, printable, quoted

AFTER_DASHES = "words after --"
_TYPED_FLAGS = "words that may be flags"


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _leave_as_text(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[AFTER_DASHES] = len(args) - args.index("--") - 1 if "--" in args else 0
        try:
            return super().parse_args(ctx, list(args))
        except NoSuchOption as error:
            # Its suggestions must also come from the flags that were not declared.
            ctx.command = load(_path(ctx))
            known = [flag for parameter in ctx.command.params for flag in parameter.opts]
            if meant := flags_meant(error.option_name, known):
                raise NoSuchOption(error.option_name, possibilities=meant, ctx=ctx) from None
            return TyperCommand.parse_args(ctx.command, ctx, args)
        except UsageError as error:
            error.ctx = ctx  # Typer leaves it out if an option lacks its value.
            raise

    def get_help(self, ctx: Any) -> str:
        return _help(ctx, load(_path(ctx)))


def _leave_as_text(parameters: list[Any]) -> list[Any]:
    """Turn off typer's validation, which loads pydantic on every call.

    We validate values ourselves.
    """

    def process_value(parameter: Any, ctx: object, value: object) -> object:
        if parameter.required and not value and value != "":
            name = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.metavar
            raise BadInput(f"{name} is missing.", f"See `cronwise {_path(ctx)} --help`.")
        return parameter.callback(ctx, parameter, value) if parameter.callback else value

    for parameter in parameters:
        parameter.process_value = partial(process_value, parameter)
    return parameters


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _leave_as_text(super().get_params(ctx))

    def list_commands(self, ctx: Any) -> list[str]:
        return children(_path(ctx))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        ctx.meta[_TYPED_FLAGS] = {word.partition("=")[0] for word in args}
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        group = _path(ctx)
        name, known = _real_name(group, cmd_name), children(group)
        if name not in known:
            hint = command_hint(group, name, known) or f"See `{ctx.command_path} --help`."
            raise BadInput(f"no command {quoted(name)}.", hint)
        return load(f"{group} {name}".strip(), ctx.meta.get(_TYPED_FLAGS))

    def get_help(self, ctx: Any) -> str:
        return _help(ctx, self)


def _help(ctx: Any, command: Any) -> str:
    from cronwise.cli.help import render_help

    return render_help(describe(_path(ctx), command))


def _path(ctx: Any) -> str:
    if not ctx.parent:
        return ""
    group = _path(ctx.parent)
    return f"{group} {_real_name(group, ctx.info_name)}".strip()


def _real_name(group: str, name: str) -> str:
    """An alias holds in any group that has its command, as in `resource ls`."""
    return ALIASES[name] if ALIASES.get(name) in children(group) else name


def load(path: str, typed_flags: set[str] | None = None) -> Any:
    """The command or group with this path, such as `add` or `service install`."""
    if path in GROUPS:
        return Group(name=path.rpartition(" ")[2], no_args_is_help=True, rich_markup_mode=None)
    module, _, name = COMMANDS[path].function.partition(":")
    function = getattr(import_module(f"cronwise.cli.commands.{module}"), name)
    if hasattr(function, "declare_flags"):  # See `option_flags.py`.
        function.declare_flags(typed_flags)
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(path, cls=Command)(function)
    return typer.main.get_command(app)


def run(arguments: list[str]) -> int:
    terminal.prepare()
    # Whatever the locale, a command's bytes are stored as they were given.
    arguments = [from_bytes(os.fsencode(argument)) for argument in arguments]
    if arguments[:1] == ["help"] or " ".join(arguments) in GROUPS:
        arguments = [*(word for word in arguments if word != "help"), "--help"]
    bad_input = 1 if arguments[:1] == ["crontab"] else BadInput.exit_code  # To match crontab(1).
    try:
        status = _invoke(arguments)
        sys.stdout.flush()
    except CronwiseError as error:
        return _fail(str(error), min(error.exit_code, bad_input))
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        return _fail(_usage_message(error), bad_input)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if os.environ.get("CRONWISE_DEBUG"):
            raise
        if isinstance(error, ImportError) and error.name == "_sqlite3":
            return _fail("this Python has no SQLite. Install cronwise with one that has.", 1)
        if isinstance(error, OSError):
            return _fail(f"{error.strerror}{f': {error.filename}' if error.filename else ''}.", 1)
        return _fail(f"unexpected {error!r}. CRONWISE_DEBUG=1 shows where it came from.", 1)
    return status


def _invoke(arguments: list[str]) -> int:
    if arguments[:1] in (["--version"], ["-V"]):
        terminal.say(f"cronwise {cronwise.__version__}")
        return 0
    act_as_home_owner(arguments)
    status = load("").main(
        arguments, "cronwise", standalone_mode=False, help_option_names=["-h", "--help"]
    )
    return status if isinstance(status, int) else 0


def _usage_message(error: Any) -> str:
    message = str(error.format_message()).rstrip(".")
    path = _path(error.ctx) if getattr(error, "ctx", None) else ""
    if path in ("status", "list") and not hasattr(error, "option_name"):
        return f"{message}. For one job, use `cronwise show JOB`."
    if path in ("add", "at", "edit") and isinstance(error, NoSuchOption):
        return f"{message}. If it belongs to the job's command, put -- before the command."
    return f"{message}. See `{f'cronwise {path}'.strip()} --help`."


def _fail(message: str, status: int) -> int:
    terminal.complain(printable(message))
    return status
