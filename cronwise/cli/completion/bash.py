"""The tables of the bash script: the arms of the `case` in `_cronwise_lookup`."""

from collections.abc import Iterator
from shlex import quote

from cronwise.cli.completion.grammar import Node


def tables(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        if node.commands:
            yield _arm(node, ["commands"], " ".join(["none", *node.commands]))
        flags = [flag for option in node.options for flag in option.flags]
        yield _arm(node, ["options"], " ".join(["none", *flags]))
        for option in node.options:
            if option.metavar:
                yield _arm(node, list(option.flags), option.offer)
        for index, argument in enumerate(node.arguments):
            if argument.repeatable:
                yield f"    {quote(f'{node.name}:')}[0-9]*) offer={quote(argument.offer)} ;;"
            else:
                yield _arm(node, [str(index)], argument.offer)


def _arm(node: Node, keys: list[str], offer: str) -> str:
    patterns = " | ".join(quote(f"{node.name}:{key}") for key in keys)
    return f"    {patterns}) offer={quote(offer)} ;;"
