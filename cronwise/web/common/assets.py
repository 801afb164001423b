"""The style sheet and script. They are inline, and the content security policy allows only them."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files


def _read(*names: str) -> str:
    return "".join(
        (files("cronwise.web") / "templates" / name).read_text("utf-8") for name in names
    )


STYLE, SCRIPT = _read("style.css", "week.css", "flows.css"), _read("live.js", "forms.js")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


CONTENT_POLICY = (
    f"default-src 'none'; script-src {_hash(SCRIPT)}; style-src {_hash(STYLE)}; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
