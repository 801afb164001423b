"""A TCP proxy on loopback that can drop traffic without closing, as a broken network does."""

import socket
import threading
from contextlib import suppress


def _in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Proxy:
    """It has a port for each target. While one is cut, nothing is refused, and nothing arrives."""

    def __init__(self, targets):
        self._is_connected = {target: threading.Event() for target in targets}
        self._sockets = [socket.create_server(("127.0.0.1", 0)) for _ in targets]
        self.ports = [listener.getsockname()[1] for listener in self._sockets]
        self.restore()
        for listener, target in zip(list(self._sockets), targets, strict=True):
            _in_background(self._accept, listener, target)

    def cut(self, *targets):
        for target in targets or self._is_connected:
            self._is_connected[target].clear()

    def restore(self):
        for event in self._is_connected.values():
            event.set()

    def _accept(self, listener, target):
        with suppress(OSError):
            while near := listener.accept()[0]:
                self._sockets.append(near)
                _in_background(self._connect, near, target)

    def _connect(self, near, target):
        self._is_connected[target].wait()
        try:
            self._sockets.append(far := socket.create_connection(("127.0.0.1", target)))
            for ends in ((near, far), (far, near)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _in_background(self._copy, *ends, self._is_connected[target])
        except OSError:
            near.close()

    def _copy(self, source, sink, is_connected):
        with suppress(OSError):
            while data := source.recv(65536):
                is_connected.wait()
                sink.sendall(data)
        is_connected.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.restore()
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
