"""Telling systemd that the daemon or web server is ready, alive or stopping (see sd_notify(3))."""

import os
import time
from contextlib import suppress


class SdNotifier:
    def __init__(self) -> None:
        self._address = os.environ.get("NOTIFY_SOCKET")
        timeout = os.environ.get("WATCHDOG_USEC", "")
        for_us = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        watched = self._address and timeout.isdecimal() and int(timeout) > 0 and for_us
        self._interval = int(timeout) / 1e6 / 3 if watched else float("inf")
        self.ping_at = time.monotonic() + self._interval

    def tell(self, message: str) -> None:
        if not self._address:
            return
        import socket

        address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, address)

    def ping_watchdog(self) -> None:
        if time.monotonic() >= self.ping_at:
            self.ping_at = time.monotonic() + self._interval
            self.tell("WATCHDOG=1")
