"""The flags that `cronwise daemon` and `cronwise worker` pass to the process they exec into."""

from typing import NamedTuple

from cronwise.daemon.role import DAEMON_ROLE, WORKER_ROLE, Role


class Settings(NamedTuple):
    workers: int | None = None  # Overrides `config.toml`.
    drain: int | None = None  # None is the default, which depends on the role and on the pid.
    log_format: str = "text"
    echo: bool = False
    load: str | None = None
    format: str | None = None
    folder: str = "/"  # The folder in which the command was run.
    queues: list[str] | None = None  # Only a worker has queues.

    @property
    def role(self) -> Role:
        return WORKER_ROLE if self.queues else DAEMON_ROLE
