"""What `cronwise daemon` passes on to the daemon's process."""

from typing import NamedTuple


class Settings(NamedTuple):
    workers: int | None = None  # Overrides `config.toml`.
    drain: int | None = None  # None leaves it to the daemon, which knows whether it is process 1.
    log_format: str = "text"
    echo: bool = False
    load: str | None = None
    format: str | None = None
    folder: str = "/"  # Where it was started.
    queues: list[str] | None = None  # Only a worker has them.
