"""`serve`."""

import gc
import sys
from importlib.util import find_spec
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.parameters import workspace
from cronwise.core.errors import BadInput
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.host.listen_address import Address, host_name, listen
from cronwise.host.sd_notify import SdNotifier
from cronwise.operations.access.tokens import list_tokens
from cronwise.operations.workspaces import daemon_warning

Host = Annotated[
    str | None, typer.Option(metavar="HOST", help="The address to listen on. Default: 127.0.0.1.")
]
Port = Annotated[str | None, typer.Option(metavar="N", help="The port. Default: 8642.")]
Names = Annotated[
    list[str] | None,
    typer.Option("--allow-host", metavar="NAME", help="Also accept this host name. Repeatable."),
]

_LIBRARIES = ("fastapi", "uvicorn", "jinja2", "python_multipart")


def read_address(host: str | None, port: str | None, names: list[str] | None) -> Address:
    """Read the address, and raise an error if the server's libraries are not installed."""
    if not all(map(find_spec, _LIBRARIES)):
        libraries = " ".join(_LIBRARIES).replace("_", "-")
        raise BadInput(
            "the server needs the extra `web`.",
            f"Install it with: pipx inject cronwise {libraries}",
        )
    default = Address()
    return Address(
        default.host if host is None else host_name("--host", host),
        default.port if port is None else read_flag("port", kinds.number(0, 65_535), port),
        tuple(host_name("--allow-host", name) for name in names or []),
    )


def tell_how_to_log_in(has_tokens: bool) -> None:
    if not has_tokens:
        terminal.say("To log in, make a token, and paste it into that page:")
        terminal.say("  cronwise token create me --role admin")


def serve(host: Host = None, port: Port = None, names: Names = None) -> None:
    """The server needs the extra `web`. It does not run jobs, so a daemon must be running too.
    Every page and route except /healthz and the login page needs a token from `cronwise token
    create`.

    $ cronwise serve
    $ cronwise serve --port 9000 --allow-host cron.example.com
    """
    address = read_address(host, port, names)
    from cronwise.web import server
    from cronwise.web.common.site import Site

    with workspace() as space:
        site = Site(space.home, space.config, address.all_names())
        has_tokens, no_daemon = bool(list_tokens(space)), daemon_warning(space)
    with listen(address) as listener:
        terminal.say(f"Serving {address._replace(port=listener.getsockname()[1]).url}")
        tell_how_to_log_in(has_tokens)
        for warning in filter(None, (address.warning(), no_daemon)):
            terminal.warn(warning)
        sys.stdout.flush()
        gc.set_threshold(700)  # This command runs long enough to need garbage collection.
        server.serve(site, listener, lambda: SdNotifier().tell("READY=1"))
