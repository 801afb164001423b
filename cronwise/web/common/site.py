"""The state that a server keeps between requests."""

import ipaddress
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Semaphore

from cronwise.core.errors import BadInput
from cronwise.engine.workspace import Workspace
from cronwise.host.config import Config, load_config
from cronwise.host.home import Home
from cronwise.web.common.unsent import UnsentForms

MOST_STREAMS = 50  # Logs that are being followed.


@dataclass
class Site:
    home: Home
    config: Config
    names: frozenset[str] = frozenset()  # The host names that it accepts, in lower case.
    is_stopping: Callable[[], bool] = bool
    streams: Semaphore = field(default_factory=lambda: Semaphore(MOST_STREAMS))
    unsent: UnsentForms = field(default_factory=UnsentForms)
    _config_error: str = ""

    def open(self) -> Workspace:
        """Open a workspace for each request, so that new settings or a restored database take
        effect.
        """
        try:
            self.config, self._config_error = load_config(self.home.config), ""
        except BadInput as error:
            if str(error) != self._config_error:
                self._config_error = str(error)
                logging.getLogger("cronwise").warning("%s The earlier settings stay.", error)
        return Workspace.open(self.home, config=self.config)

    def accepts_host(self, host: str) -> bool:
        """Accept any IP address, but only known names, to prevent DNS rebinding."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name.lower().removesuffix(".") in {"localhost", *self.names}
        return True
