"""Three servers, set up as docs/cluster.md says, with the steps of a failover."""

from support.postgres import Server, url_of
from support.waiting import wait_for


class ReplicaSet:
    """A `Cluster` takes it in the place of one server.

    Only processes are killed, so none need wait for the disk, which other tests keep busy.
    """

    def __init__(self):
        self.primary = Server()
        self._set(self.primary, "wal_keep_size", "256MB")
        self.standbys = [Server(primary=self.primary) for _ in range(2)]
        self._servers = [self.primary, *self.standbys]
        self.ports = [server.port for server in self._servers]
        for server in self._servers:
            self._set(server, "synchronous_standby_names", "ANY 1 (*)")
        self._wait_for_standbys()

    def _set(self, server, setting, value):
        server.sql("postgres", f"ALTER SYSTEM SET {setting} = '{value}'")
        server.sql("postgres", "SELECT pg_reload_conf()")

    def _wait_for_standbys(self):
        query = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'quorum'"
        wait_for(lambda: self.sql("postgres", query) == [(2,)], "both standbys", deadline=60)

    def url(self, database, ports=None):
        return url_of(database, ports or self.ports)

    def sql(self, *arguments):
        return self.primary.sql(*arguments)

    def new_database(self, migrated):
        return self.primary.new_database(migrated)

    def promote(self):
        """Call once the primary is dead or frozen. Only one standby is sure to have each commit."""
        received = "SELECT pg_last_wal_receive_lsn() - '0/0'"
        other, self.primary = sorted(self.standbys, key=lambda each: each.sql("postgres", received))
        self.sql("postgres", "SELECT pg_promote()")
        self._set(other, "primary_conninfo", self.primary.url("postgres"))
        self.standbys = [other]

    def restore_redundancy(self):
        (old,) = set(self._servers) - {self.primary, *self.standbys}
        old.restart_as_standby_of(self.primary)
        self.standbys.append(old)
        self._wait_for_standbys()

    def close(self):
        for server in self._servers:
            server.close()
