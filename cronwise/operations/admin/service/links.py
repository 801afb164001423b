"""Linking the wheel's man pages and completions into the folders where man and the shells look.

Each link leads through one link to the installation's `share` folder. That tells ours from any
other, even from one that pipx has made to the same file.
"""

import os
import sysconfig
from contextlib import suppress

from cronwise.core.errors import Problem
from cronwise.core.text import printable

_BASH = "bash-completion/completions/cronwise"
_FISH = "fish/vendor_completions.d/cronwise.fish"
_ZSH = "zsh/site-functions/_cronwise"
_MAN = ("man/man1/cronwise.1", "man/man5/cronwise.5")


def add_links(system: bool) -> list[Problem]:
    """Whatever is already in a link's place is left alone. Returns any warnings."""
    source, share = os.path.join(sysconfig.get_path("data"), "share"), _link_to_share(system)
    places = {
        name: place
        for name, place in _places(system).items()
        if os.path.exists(os.path.join(source, name))
    }
    if not places:
        return []
    umask = os.umask(0o022)  # Other programs and accounts use these folders too.
    try:
        if os.path.islink(share):
            os.unlink(share)
        _link(share, source)
        for name, place in places.items():
            with suppress(FileExistsError):
                _link(place, os.path.join(share, name))
    except OSError as error:
        path = printable(error.filename2 or error.filename)
        return [Problem(f"cannot link the man pages and completions: {error.strerror}: {path}.")]
    finally:
        os.umask(umask)
    return []


def remove_links(system: bool) -> None:
    share = _link_to_share(system)
    for name, place in _places(system).items():
        if os.path.islink(place) and os.readlink(place) == os.path.join(share, name):
            os.unlink(place)
    if os.path.islink(share):
        os.unlink(share)


def zsh_folder() -> str | None:
    """Where the user's completion for zsh is, if anywhere. zsh does not look there by itself."""
    place = _places(system=False)[_ZSH]
    return os.path.dirname(place) if os.path.exists(place) else None


def _places(system: bool) -> dict[str, str]:
    places = {name: os.path.join(_share(system), name) for name in (*_MAN, _BASH, _FISH, _ZSH)}
    data = os.environ.get("XDG_DATA_HOME", "")
    if system:  # Debian's fish does not look in /usr/local.
        places[_FISH] = "/etc/fish/completions/cronwise.fish"
    elif os.path.isabs(data):  # man ignores this variable, and looks beside ~/.local/bin.
        places |= {name: os.path.join(data, name) for name in (_BASH, _FISH, _ZSH)}
    return places


def _share(system: bool) -> str:
    return "/usr/local/share" if system else os.path.expanduser("~/.local/share")


def _link_to_share(system: bool) -> str:
    return os.path.join(_share(system), "cronwise-installation")


def _link(place: str, target: str) -> None:
    os.makedirs(os.path.dirname(place), exist_ok=True)
    os.symlink(target, place)
