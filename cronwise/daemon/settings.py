"""What `cronwise daemon` passes on to the daemon's process."""

from typing import NamedTuple


class Settings(NamedTuple):
    workers: int | None  # Overrides `config.toml`.
    drain: int
    log_format: str
