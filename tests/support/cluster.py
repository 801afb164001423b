"""A cluster on loopback. Each node has a home of its own, as if on another machine."""

from support.product import Daemon, Product
from support.proxy import Proxy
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
        url = self.server.url(self.database, through and through.ports)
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
        self._proxies.append(Proxy(self.server.ports))
        return self._proxies[-1]

    def close(self):
        super().close()
        for proxy in self._proxies:
            proxy.close()
