"""The names of jobs, resources and groups."""

import unicodedata

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted

LONGEST_NAME = 100
_PLAIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"


def normal_name(name: str) -> str:
    """Normalise accents, which keyboards can compose in different ways."""
    return unicodedata.normalize("NFC", name)


def folded(text: str) -> str:
    """The form in which a search compares names: without letter case, in any script."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text).casefold()
    # Turkish pairs the dotted and dotless i differently, so all four count as one letter.
    return normal_name(text.replace("i\u0307", "i").replace("\u0131", "i"))


def check_name(text: str, what: str = "job") -> str:
    name = normal_name(text)
    if not 1 <= len(name) <= LONGEST_NAME:
        raise BadInput(f"a {what}'s name has 1 to {LONGEST_NAME} characters.")
    for character in name.strip(_PLAIN):  # Of most names, nothing is left to look at.
        if character not in _PLAIN and not unicodedata.category(character).startswith(
            ("L", "M", "Nd")
        ):
            raise BadInput(
                f"the name {quoted(name)} holds {quoted(character)}.",
                "Use only letters, digits and . _ -",
            )
    if name.isdecimal():
        raise BadInput(f"the name {quoted(name)} would be taken for an id.", "Put a letter in it.")
    if name.startswith("-") or not name.strip("."):
        raise BadInput(f"the name {quoted(name)} would be taken for an option or a folder.")
    return name
