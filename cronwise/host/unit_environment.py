"""Reading the files of `EnvironmentFile=`, whose syntax is neither dotenv's nor a shell's."""

import glob
import re
from collections.abc import Iterable

from cronwise.core.errors import BadInput
from cronwise.core.model.unit_env_files import UnitEnvFile
from cronwise.core.text import printable
from cronwise.host.text_files import decode_text, read_limited

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_LARGEST = 2**20
# A quote that is never closed takes the rest of the file.
_QUOTED = re.compile(r"""'([^']*+)'?[ \t]*+|"((?:[^"\\]++|\\.?)*)"?[ \t]*+""", re.DOTALL)
_LINE = re.compile(
    r"""\s*+(?:[#;][^\n]*+|(?P<name>=?[^=\n]*+)(?:=[ \t]*+
    (?P<quoted>(?:(?:'[^']*+'?|"(?:[^"\\]++|\\.?)*"?)[ \t]*+)*)
    (?P<bare>(?:[^\\\n]++|\\.?)*))?)""",
    re.DOTALL | re.VERBOSE,
)


def read_unit_environment(files: Iterable[UnitEnvFile]) -> dict[str, str]:
    """An optional file may be missing. One that is unreadable is an error all the same."""
    variables: dict[str, str] = {}
    for file in files:
        for path in paths_of(file):
            label = f"the env file {printable(path)}"
            try:
                with open(path, "rb") as stream:
                    text = decode_text(read_limited(stream, label, _LARGEST), label)
            except OSError as error:
                if file.is_optional and isinstance(error, FileNotFoundError | NotADirectoryError):
                    continue
                raise BadInput(f"cannot read {label}: {error.strerror}.") from error
            if "\0" in text:
                raise BadInput(f"{label} holds a NUL byte.")
            variables |= parse_environment(text)
    return variables


def paths_of(file: UnitEnvFile) -> list[str]:
    return sorted(glob.glob(file.pattern)) or [file.pattern]


def parse_environment(text: str) -> dict[str, str]:
    """Like systemd, this passes over any line that assigns no valid name, such as `export A=1`."""
    return {
        line["name"].strip(): _QUOTED.sub(_unquoted, line["quoted"]) + _bare(line["bare"])
        for line in _LINE.finditer(text)
        if line["bare"] is not None and VARIABLE_NAME.fullmatch(line["name"].strip())
    }


def _unquoted(part: re.Match[str]) -> str:
    return part[1] or re.sub(r'\\(?:\n|\Z|(["\\`$]))', r"\1", part[2] or "")


def _bare(text: str) -> str:
    """Escapes are undone, and trailing blanks go unless they are escaped."""
    return re.sub(r"\\(?:\n|(.)|\Z)|[ \t]++\Z|([ \t]++)", r"\1\2", text)
