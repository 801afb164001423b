"""A document as a Markdown page."""

import re
from textwrap import fill

from cronwise.cli.manual.document import Block, Example, Heading, Terms


def markdown_page(title: str, blocks: list[Block]) -> str:
    head = ["<!-- Made by `make generated`. Do not edit. -->", f"# {title}"]
    return "\n\n".join([*head, *map(_block, blocks)]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(title, level):
            return f"{'#' * (level + 1)} {title}"
        case Terms(rows, title):
            cells = [(f"`{term}`", _text(text)) for term, text in rows]
            table = [(title or "Name", "Meaning"), ("---", "---"), *cells]
            return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in table)
        case Example(lines, language):
            return "\n".join([f"```{language}", *lines, "```"])
        case str():
            text = fill(_text(block), 100, break_long_words=False, break_on_hyphens=False)
            return re.sub(r"(?m)^(?=[-+#] )", r"\\", text)  # Otherwise it would start a list.


def _text(text: str) -> str:
    parts = re.split(r"(`[^`]+`)", " ".join(text.split()))
    parts[::2] = [_prose(part) for part in parts[::2]]
    return "".join(parts)


def _prose(text: str) -> str:
    escaped = re.sub(r"[\\*_<>\[\]~]", r"\\\g<0>", text)
    return re.sub(r"(?<![\w-])--[a-z]+(-[a-z]+)*", r"`\g<0>`", escaped)


def _cell(text: str) -> str:
    return text.replace("|", r"\|")
