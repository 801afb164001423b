"""The file at `$CRONWISE_OUTPUT`. It exists only if the job writes it, so most runs pay nothing."""

import os
import stat
from contextlib import suppress

from cronwise.core.model.outputs import LARGEST_OUTPUT, OUTPUT_VARIABLE, Values, parse_values
from cronwise.core.text import from_bytes
from cronwise.runner.masking import Masker


class ValuesFile:
    def __init__(self, path: str, owner: int | None = None) -> None:
        self._path, self._owner = path, owner

    def take(self, secrets: list[bytes]) -> tuple[Values | None, str | None]:
        """The values, or what is wrong with them. The file is then gone."""
        try:
            if not os.access(self._path, os.F_OK, follow_symlinks=False):
                return None, None
            return parse_values(from_bytes(Masker(secrets).mask(self._read(), True))) or None, None
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            return None, f"its ${OUTPUT_VARIABLE} cannot be passed on: {cause}"

    def _read(self) -> bytes:
        try:
            # Neither a link to someone else's file, nor a pipe that would hold up every run.
            descriptor = os.open(self._path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                status = os.fstat(descriptor)
                if not stat.S_ISREG(status.st_mode) or self._owner not in (None, status.st_uid):
                    raise ValueError("it is not a plain file of the job's own")
                if status.st_size > LARGEST_OUTPUT:
                    raise ValueError(f"it is over the limit of {LARGEST_OUTPUT // 1024} KiB")
                return os.read(descriptor, LARGEST_OUTPUT)
            finally:
                os.close(descriptor)
        finally:
            with suppress(OSError):
                os.unlink(self._path)
