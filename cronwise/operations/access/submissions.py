"""What the server remembers of a browser's forms. It is stored, and expires, as an API's answer is.

An action may take several transactions, so a form is claimed before it is acted on. If the server
dies in between, the claim stays, and the form is still not acted on twice.
"""

from cronwise.core.model.tokens import Token
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.tokens import ANSWERS_LAST

UNDER_WAY = ""


def claim(space: Workspace, token: Token, key: str) -> str | None:
    """None if the form is the caller's to act on. Otherwise the page it led to, or `UNDER_WAY`."""
    tokens = space.store.tokens
    if (earlier := tokens.answer(token.id, key)) is None:
        with space.store.repeatable_transaction():  # The action's own commit syncs it.
            tokens.delete_answers_before(space.clock() - ANSWERS_LAST)
            if (earlier := tokens.answer(token.id, key)) is None:
                tokens.add_answer(token.id, key, space.clock(), "", UNDER_WAY)
    return earlier and earlier[1]


def settle(space: Workspace, token: Token, key: str, led_to: str | None) -> None:
    """A form that led nowhere was not acted on, and may be sent again."""
    with space.store.repeatable_transaction():
        if led_to:
            space.store.tokens.replace_answer(token.id, key, led_to)
        else:
            space.store.tokens.delete_answer(token.id, key)
