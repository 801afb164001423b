"""One of the guest's serial ports, which QEMU serves on a Unix socket to one client at a time."""

import re
import socket
import time

# For anything that the guest does. It only has to end a hang, so it allows for a very slow host.
DEADLINE = 300


class Port:
    def __init__(self, path):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(path))
        self._unread = b""

    def close(self):
        self._socket.close()

    def send(self, text):
        self._socket.sendall(text.encode())

    def expect(self, pattern, deadline=DEADLINE):
        """Reads up to the end of the first match, and returns its groups."""
        give_up = time.monotonic() + deadline
        while not (match := re.search(pattern.encode(), self._unread, re.DOTALL)):
            self._socket.settimeout(max(give_up - time.monotonic(), 0.001))
            try:
                more = self._socket.recv(65536)
            except TimeoutError:
                raise TimeoutError(f"no {pattern!r} in {self._unread[-2000:]!r}") from None
            if not more:
                raise ConnectionError(f"the guest is off; it last said {self._unread[-2000:]!r}")
            self._unread += more
        self._unread = self._unread[match.end() :]
        return [group.decode(errors="replace") for group in match.groups()]
