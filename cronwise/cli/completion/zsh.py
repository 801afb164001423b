"""The tables of the zsh script: a function for each command, built on `_arguments`."""

import re
from collections.abc import Iterator
from shlex import quote

from cronwise.cli.completion.grammar import COMMAND_LINE, Node, Place


def tables(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        function = "_" + node.name.replace(" ", "__")
        specs = [spec for option in node.options for spec in _option(option)]
        yield f"{function}_words() {{"
        if node.commands:
            yield "  local -a subcommands=("
            yield from (f"    {quote(f'{name}:{text}')}" for name, text in node.commands.items())
            yield "  )"
            yield f"  _cronwise_group {function} \\"
        else:
            specs += map(_argument, node.arguments)
            yield "  _arguments -s -S : \\"
        yield " \\\n".join(f"    {quote(spec)}" for spec in specs)
        yield "}\n"


def _option(option: Place) -> Iterator[str]:
    again = "*" if option.repeatable else f"({' '.join(option.flags)})"
    for flag in option.flags:
        joint = "" if not option.metavar else "=" if flag.startswith("--") else "+"
        value = f":{_value(option)}" if option.metavar else ""
        yield f"{again}{flag}{joint}[{_escaped(option.brief)}]{value}"


def _argument(argument: Place) -> str:
    if argument.source == COMMAND_LINE:
        return "*:COMMAND:_cronwise_command"
    return f"{'*' if argument.repeatable else ''}:{_value(argument)}"


def _value(place: Place) -> str:
    # With a blank for an action, zsh shows the metavar as a hint.
    action = " " if place.offer == "none" else f"{{_cronwise_offer {place.offer}}}"
    return f"{_escaped(place.metavar)}:{action}"


def _escaped(text: str) -> str:
    return re.sub(r"[\[\]:\\]", r"\\\g<0>", text)
