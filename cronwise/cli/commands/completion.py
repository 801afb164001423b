"""`completion`."""

from importlib.resources import files
from typing import Annotated

import typer

from cronwise.cli.app import load
from cronwise.cli.completion import bash, fish, zsh
from cronwise.cli.completion.grammar import Node, grammar
from cronwise.cli.output import terminal
from cronwise.cli.reference import all_pages
from cronwise.core.options import kinds
from cronwise.core.options.kinds import Context

_TABLES = {"bash": bash.tables, "zsh": zsh.tables, "fish": fish.tables}
_SHELL = kinds.choice(*_TABLES)


def completion(
    shell: Annotated[str, typer.Argument(metavar=_SHELL.metavar, help="Your shell.")],
) -> None:
    """The script completes commands, options and their values, time zones, tags and the names of
    your jobs. Save it where your shell looks for completions, and save it again after an upgrade.
    For zsh, use a folder on `$fpath`.

    $ cronwise completion bash > ~/.local/share/bash-completion/completions/cronwise
    $ cronwise completion zsh > ~/.zfunc/_cronwise
    $ cronwise completion fish > ~/.config/fish/completions/cronwise.fish
    """
    terminal.say(script(_SHELL.read(shell, Context()), grammar(all_pages(load))).rstrip("\n"))


def script(shell: str, nodes: list[Node]) -> str:
    template = (
        files("cronwise.cli.completion").joinpath(f"template.{shell}").read_text(encoding="utf-8")
    )
    return template.replace("# TABLES", "\n".join(_TABLES[shell](nodes)))
