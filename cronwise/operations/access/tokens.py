"""Tokens for the web server, and browser logins. Only digests of their secrets are stored."""

import json
import secrets
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput, NameTaken, NotFound
from cronwise.core.model.limits import DEFAULT_GROUP
from cronwise.core.model.tokens import Token
from cronwise.core.names import check_name, normal_name
from cronwise.core.text import quoted, suggestion
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import format_instant
from cronwise.engine.workspace import Workspace

LOGIN_LASTS = 30 * DAY
ANSWERS_LAST = DAY


def _new_secret() -> str:
    return f"cw_{secrets.token_hex(32)}"


def digest(secret: str) -> str:
    """A secret has 256 random bits, so it needs neither a salt nor a slow hash."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def create_token(space: Workspace, name: str, role: str, group: str | None) -> tuple[Token, str]:
    name, secret, store = check_name(name, "token"), _new_secret(), space.store
    with space.change() as now:
        if any(each.name == name for each in store.tokens.all()):
            raise NameTaken(f"a token named {quoted(name)} already exists.", "Revoke it first.")
        token = store.tokens.add(Token(0, name, role, group, now), digest(secret))
        reason = f"{role} of the group {group}" if group else role
        store.events.add(now, "token.created", name=name, by=space.actor, reason=reason)
    return token, secret


def revoke_token(space: Workspace, name: str) -> Token:
    with space.change() as now:
        known = {token.name: token for token in space.store.tokens.all()}
        if (token := known.get(normal_name(name))) is None:
            hint = suggestion(name, known) or "See `cronwise token list`."
            raise NotFound(f"no token {quoted(name)}.", hint)
        space.store.tokens.delete(token.id)
        space.store.events.add(now, "token.revoked", name=token.name, by=space.actor)
    return token


def list_tokens(space: Workspace) -> list[Token]:
    return space.store.tokens.all()


def token_warnings(space: Workspace, token: Token) -> Iterator[str]:
    group = token.group
    if group not in (None, DEFAULT_GROUP) and not space.store.listing.counts(group).jobs:
        yield f"no job is in the group {quoted(group)} yet."
    if group and token.role == "admin":
        yield "with --group, an admin can cancel jobs, but not add or edit them."


def installation_id(space: Workspace) -> str:
    """A short id that differs between databases, and is safe to show to anyone."""
    return digest(space.store.instance)[:8]


def token_to_json(token: Token) -> dict[str, Any]:
    facts = {"name": token.name, "role": token.role, "group": token.group}
    return facts | {"created_at": format_instant(token.created_at)}


def find_token(space: Workspace, secret: str) -> Token | None:
    return space.store.tokens.with_digest(digest(secret.strip()))


def log_in(space: Workspace, token: Token) -> str:
    """Returns a separate secret for the browser, so that the browser never stores the token."""
    secret = _new_secret()
    with space.store.transaction():
        space.store.tokens.add_login(digest(secret), token.id, space.clock())
    return secret


def find_login(space: Workspace, secret: str) -> Token | None:
    return space.store.tokens.of_login(digest(secret), space.clock() - LOGIN_LASTS)


def log_out(space: Workspace, secret: str) -> None:
    with space.store.transaction():
        space.store.tokens.delete_login(digest(secret))


class Act(NamedTuple):
    """What a request does. Only `perform` runs under the lock, so the others may read files."""

    perform: Callable[[], Any]
    check: Callable[[], object] = lambda: None
    complete: Callable[[Any], Any] = lambda answer: answer  # Leaves a complete one as it is.


def only_once(
    space: Workspace, token: Token, key: str, request: object, act: Act
) -> tuple[Any, bool]:
    """Do `act` at most once for an idempotency key. Returns its result, and whether it is a
    replay.

    The result is stored in the same transaction as the change, so a crash or a race cannot repeat
    the change.
    """
    tokens, asked = space.store.tokens, digest(json.dumps(request, sort_keys=True))
    if tokens.answer(token.id, key, space.clock() - ANSWERS_LAST) is None:
        act.check()
    with space.change() as now:
        tokens.delete_answers_before(now - ANSWERS_LAST)
        if (earlier := tokens.answer(token.id, key)) is None:
            answer = act.perform()
            tokens.add_answer(token.id, key, now, asked, json.dumps(answer))
    if earlier is not None:
        if earlier[0] != asked:
            raise BadInput(
                "this Idempotency-Key was used for a different request.", "Give a new one."
            )
        answer = json.loads(earlier[1])
    # A repeat may come before the first request has completed the answer, so it does that too.
    if (whole := act.complete(answer)) != answer:
        with space.store.transaction():
            tokens.replace_answer(token.id, key, json.dumps(whole))
    return whole, earlier is not None
