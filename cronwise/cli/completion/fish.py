"""The tables of the fish script: its `complete` lines, and the lists that its parser needs."""

import re
from collections.abc import Iterator

from cronwise.cli.completion.grammar import Node, Place


def tables(nodes: list[Node]) -> Iterator[str]:
    groups = [_quote(node.name) for node in nodes if node.commands]
    yield f"set -g __cronwise_groups {' '.join(groups)}"
    yield "set -g __cronwise_take_values"
    for node in nodes:
        yield ""
        flags = [flag for option in node.options if option.metavar for flag in option.flags]
        if flags:
            prefix = _quote(f"{node.name}:")
            yield f"set -a __cronwise_take_values {prefix}(string split ' ' -- '{' '.join(flags)}')"
        for name, summary in node.commands.items():
            yield _complete(node, "", f"-a {name} -d {_quote(summary)}")
        for option in node.options:
            yield _complete(node, "", _option(option))
        for index, argument in enumerate(node.arguments):
            if argument.offer != "none":
                position = f" {'-ge' if argument.repeatable else '-eq'} {index}"
                yield _complete(node, position, _offer(argument, index))


def _complete(node: Node, position: str, rest: str) -> str:
    return f'complete -c cronwise -n "__cronwise_at {_quote(node.name)}{position}" {rest}'


def _option(option: Place) -> str:
    parts = [f"-l {flag[2:]}" if flag[1] == "-" else f"-s {flag[1:]}" for flag in option.flags]
    if option.metavar:
        parts.append("-x" if option.offer == "none" else f"-x {_offer(option)}")
    return " ".join([*parts, "-d", _quote(option.brief)])


def _offer(place: Place, index: int | None = None) -> str:
    live = place.source if index is None else f"{place.source} {index}"
    offers = place.words if place.source == "none" else [*place.words, f"(__cronwise_offer {live})"]
    return f"-a {_quote(' '.join(offers))}"


def _quote(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"
