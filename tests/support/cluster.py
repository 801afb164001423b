"""A cluster on loopback. Each node has a home of its own, as if on another machine."""

import socket
import threading
from contextlib import suppress

from support.product import Daemon, Product
from support.waiting import wait_for


class Cluster(Product):
    """Commands run as on a machine that has no node."""

    def __init__(self, scratch, server, lease="3s", migrated=True):
        super().__init__(scratch)
        self.server, self.database, self._lease = server, server.new_database(migrated), lease
        self.env["CRONWISE_DATABASE"] = server.url(self.database)
        self._proxies = []

    def node(self, role, *arguments, host=None, through=None, ready=True, **options):
        host = host or f"host-{len(self._started)}"
        home = self.scratch / host
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(f"lease = '{self._lease}'\nkeep_runs = 1000000\n")
        url = self.server.url(self.database, through and through.port)
        env = {"CRONWISE_HOME": str(home), "CRONWISE_DATABASE": url, "HOST": host}
        path = self.scratch / f"{role}-{len(self._started)}.log"
        with path.open("wb") as log:
            env |= options.pop("env", {})
            node = self.start(
                role, *arguments, env=env, kind=Daemon, stdout=log, stderr=log, **options
            )
        node.log_path, node.host = path, host
        if ready:
            self.wait_to_join(node)
        return node

    def wait_to_join(self, node):
        wait_for(lambda: node.poll() is not None or self._has_joined(node), f"{node.host} to join")
        assert node.poll() is None, node.log

    def _has_joined(self, node):
        is_migrated = self.sql("SELECT to_regclass('nodes')") != [(None,)]
        return is_migrated and self.sql("SELECT 1 FROM nodes WHERE pid = %s", node.pid)

    def sql(self, statement, *parameters):
        return self.server.sql(self.database, statement, *parameters)

    def proxy(self):
        self._proxies.append(Proxy(self.server.port))
        return self._proxies[-1]

    def close(self):
        super().close()
        for proxy in self._proxies:
            proxy.close()


class Proxy:
    """While it is cut, connections are not refused, but no data gets through."""

    def __init__(self, target):
        self._target, self._listener = target, socket.create_server(("127.0.0.1", 0))
        self.port, self._sockets = self._listener.getsockname()[1], [self._listener]
        self._is_connected = threading.Event()
        self.restore()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_connected.clear()

    def restore(self):
        self._is_connected.set()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                try:
                    far = socket.create_connection(("127.0.0.1", self._target))
                except OSError:
                    near.close()
                    continue
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                self._is_connected.wait()
                sink.sendall(data)
        self._is_connected.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.restore()
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
