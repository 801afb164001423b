"""Finding a unit's file and its drop-ins, in the order that systemd.unit(5) gives."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.formats.parsed import Note, Parsed
from cronwise.formats.systemd.unit import Setting, Unit, UnitName
from cronwise.host.root_access import as_named_by_caller
from cronwise.host.text_files import decode_text, read_limited

_LARGEST = 2**20


def find_unit(name: UnitName, folders: Sequence[str]) -> str | None:
    """An instance's own file, in any folder, comes before its template."""
    for each in name.with_template():
        for folder in folders:
            with as_named_by_caller(folder):
                if os.path.lexists(path := os.path.join(folder, str(each))):
                    return path
    return None


def load_unit(name: UnitName, path: str, folders: Sequence[str], parsed: Parsed) -> Unit:
    own_name = _name_behind(path, name, folders)
    if own_name != name:  # An alias stands for whichever file has the real name.
        path = find_unit(own_name, folders) or path
    if not (text := _read(path)):
        raise BadInput(
            f"{name} is masked, since {printable(path)} is empty or a link to /dev/null, "
            "so systemd never runs it.",
            "To import it anyway, run `systemctl unmask` first.",
        )
    unit = Unit(own_name, path, parsed)
    unit.add_file(text, path)
    names = list(dict.fromkeys([own_name, name, *_aliases(own_name, folders)]))
    drop_ins = _entries(names, folders, "d")
    for file in sorted(each for each in drop_ins if each.endswith(".conf")):
        unit.add_file(_read(drop_ins[file]), drop_ins[file])
    for key in ("Requires", "Wants"):
        for other, link in _entries(names, folders, key.lower()).items():
            unit.settings.append(Setting("Unit", key, other, link, 0))
    return unit


def note_override(given: str, found: str, parsed: Parsed) -> None:
    if os.path.isfile(given) and os.path.realpath(given) != os.path.realpath(found):
        message = f"systemd uses {printable(found)} in its place, so that was read."
        parsed.warnings.append(Note(None, message, printable(given)))


def note_drop_ins_of_original(unit: Unit, installed: Sequence[str]) -> None:
    """`systemctl cat` puts them into a copy, each after a comment with its path. `cp` does not."""
    if not (installed and find_unit(unit.name, installed)):
        return
    copied, text = _entries([unit.name], [os.path.dirname(unit.path)], "d"), _read(unit.path)
    for file, path in _entries([unit.name], installed, "d").items():
        if file.endswith(".conf") and file not in copied and path not in text:
            message = f"the installed {unit.name} has the drop-in {printable(path)}, and this copy"
            fix = "`systemctl cat` makes a copy that includes it."
            unit.parsed.warnings.append(
                Note(None, f"{message} does not. {fix}", printable(unit.path))
            )


def _read(path: str) -> str:
    try:
        with as_named_by_caller(path):
            if os.path.realpath(path) == os.devnull:
                return ""
            if not stat.S_ISREG(os.stat(path).st_mode):
                raise BadInput(f"{printable(path)} is not a regular file.")
            with open(path, "rb") as file:
                return decode_text(read_limited(file, path, _LARGEST), path)
    except OSError as error:
        raise BadInput(f"cannot read {printable(path)}: {error.strerror}.") from error


def _name_behind(path: str, name: UnitName, folders: Sequence[str]) -> UnitName:
    """A link to a file among the folders is an alias. One that leaves them keeps its own name."""
    with suppress(BadInput), as_named_by_caller(path):
        folder, file = os.path.split(os.path.realpath(path))
        target = UnitName.parse(file)
        if target.kind == name.kind and folder in map(os.path.realpath, folders):
            return target._replace(instance=target.instance or name.instance)
    return name


def _aliases(name: UnitName, folders: Sequence[str]) -> Iterator[UnitName]:
    for folder in folders:
        for entry in _listing(folder):
            if entry.name.endswith(f".{name.kind}") and entry.is_symlink():
                with suppress(BadInput):
                    alias = UnitName.parse(entry.name)
                    if alias.instance == "":
                        alias = alias._replace(instance=name.instance)
                    if _name_behind(entry.path, alias, folders) == name:
                        yield alias


def _entries(names: list[UnitName], folders: Sequence[str], suffix: str) -> dict[str, str]:
    """The files in the unit's `.d` folders or their kin. Of two with one name, the first wins."""
    places = [(folder, each) for name in names for folder in folders for each in _kin(name)]
    places += [(folder, names[0].kind) for folder in folders]
    found: dict[str, str] = {}
    for folder, stem in places:
        for entry in _listing(os.path.join(folder, f"{stem}.{suffix}")):
            if not entry.name.startswith("."):
                found.setdefault(entry.name, entry.path)
    return found


def _kin(name: UnitName) -> list[str]:
    """`a-b@x.service` shares the drop-ins of `a-b@.service`, and of `a-.service`."""
    dashes = [index for index, letter in enumerate(name.prefix) if letter == "-" and index]
    shorter = [name._replace(prefix=name.prefix[: index + 1]) for index in reversed(dashes)]
    names = [*name.with_template(), *(each._replace(instance=None) for each in shorter)]
    return [str(each) for each in names + [n for each in shorter for n in each.with_template()]]


def _listing(folder: str) -> list[os.DirEntry[str]]:
    """A folder that cannot be read is an error, since a drop-in in it could restrict the unit."""
    try:
        with as_named_by_caller(folder):
            return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadInput(f"cannot read {printable(folder)}: {error.strerror}.") from error
