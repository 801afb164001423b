"""What one server knows beyond a single request."""

import ipaddress
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Semaphore

from cronwise.core.errors import BadInput
from cronwise.engine.workspace import Workspace
from cronwise.host.config import Config, load_config
from cronwise.host.home import Home

MOST_STREAMS = 50  # Logs that are being followed.


@dataclass
class Site:
    home: Home
    config: Config
    names: frozenset[str] = frozenset()  # That it answers to, in lower case.
    is_stopping: Callable[[], bool] = bool
    streams: Semaphore = field(default_factory=lambda: Semaphore(MOST_STREAMS))
    _mistake: str = ""

    def open(self) -> Workspace:
        """Afresh for each request, so that edited settings and a restored database count."""
        try:
            self.config, self._mistake = load_config(self.home.config), ""
        except BadInput as error:
            if str(error) != self._mistake:
                self._mistake = str(error)
                logging.getLogger("cronwise").warning("%s The earlier settings stay.", error)
        return Workspace.open(self.home, config=self.config)

    def answers_to(self, host: str) -> bool:
        """Another site can point a name of its own at us, but not an address."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name.lower().removesuffix(".") in {"localhost", *self.names}
        return True
