"""Showing the URL of an alert's target without the credentials in it."""

import re

MASK = "****"

# In any other scheme, even what looks like a host or a path is a token: `slack://A/B/C`.
_NAMES_A_HOST = r"(?i)(http|json|form|xml|mailto)s?"
_PLAIN_KEYS = ("to", "cc", "bcc", "from", "name", "smtp", "format", "method", "mode", "verify")
# People leave `/`, `?` and `@` unescaped in passwords. A login is therefore `NAME:` followed by
# anything but a port, up to the last `@` that is not in the query.
_LOGIN = r"((?:[^/?@:\[]*:(?!\d+(?:[/?]|$))[^@]*)?(?:(?!\?[\w+:-]+=).)*)@"
_TOKEN = r".{16,}|(?=.*[\dA-Z]).{8,}"  # Looks like a token, not like a word in a path.


def masked_url(url: str) -> str:
    scheme, _, rest = url.partition("://")
    if not re.fullmatch(_NAMES_A_HOST, scheme):
        return f"{scheme}://{MASK if rest.strip('/') else rest}"
    login = re.match(_LOGIN, rest)
    user, colon, _ = (login[1] if login else "").partition(":")
    named = colon or scheme.lower().startswith("mailto")
    shown = (f"{user}{colon and ':' + MASK}@" if named else f"{MASK}@") if login else ""
    place, mark, query = rest[login.end() if login else 0 :].partition("?")
    host, *path = place.split("/")
    path = [MASK if re.fullmatch(_TOKEN, part) else part for part in path]
    fields = "&".join(map(_masked_field, query.split("&")))
    return f"{scheme}://{shown}{'/'.join([host, *path])}{mark}{fields}"


def _masked_field(field: str) -> str:
    key, equals, _ = field.partition("=")
    return field if not field or key in _PLAIN_KEYS else f"{key}={MASK}" if equals else MASK


def without_credentials(text: str, url: str) -> str:
    """Mask the URL's credentials in a library's message, which may quote any part of the URL."""
    shown = masked_url(url)
    hidden = set(re.split(r"[:/@?&=]+", url)) - set(re.split(r"[:/@?&=]+", shown))
    for part in sorted(hidden, key=len, reverse=True):
        text = text.replace(part, MASK) if len(part) > 2 else text
    return text


def without_password(url: str) -> str:
    """A database URL without its password. It still works if the server needs no password."""
    scheme, _, rest = url.partition("://")
    login = re.match(_LOGIN, rest)
    user = f"{login[1].partition(':')[0]}@" if login else ""
    place, _, query = rest[login.end() if login else 0 :].partition("?")
    kept = [each for each in query.split("&") if each and "password" not in each.lower()]
    return f"{scheme}://{user}{place}{'?' * bool(kept)}{'&'.join(kept)}"
