"""The HTTP API and the dashboard. Only `cronwise serve` loads this. It needs the extra `web`."""
