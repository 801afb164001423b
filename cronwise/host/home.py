"""Where one installation keeps its files."""

import os

from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.text import from_bytes, printable

HOME_VARIABLE, DATABASE_VARIABLE = "CRONWISE_HOME", "CRONWISE_DATABASE"


class Home:
    """Paths are strings, because tab completion imports this and `pathlib` is slow to load."""

    url: str | None = None  # A cluster's database, with its password.
    node = ""  # In a cluster, the prefix of the names of this node's runners.

    def __init__(self, data: str, state: str, logs: str, config: str) -> None:
        self.data, self.state, self.logs = data, state, logs
        self.database = os.path.join(data, "cronwise.db")
        self.spare_room = os.path.join(data, "spare-room")
        self.config = os.path.join(config, "config.toml")
        self.task_logs = os.path.join(logs, "errands")  # Earlier releases use this name.
        self.lock = os.path.join(state, "daemon.lock")
        self.daemon_info = os.path.join(state, "daemon.json")
        self.calendars = os.path.join(state, "calendars")
        self.wake = os.path.join(state, "wake")
        self.runners = os.path.join(state, "runners")

    @classmethod
    def under(cls, folder: str) -> "Home":
        root = os.path.abspath(os.path.expanduser(folder))
        return cls(root, root, os.path.join(root, "logs"), root)

    @classmethod
    def locate(cls) -> "Home":
        url = os.environ.get(DATABASE_VARIABLE, "").strip()
        return cls.of_this_machine().in_cluster(url) if url else cls.of_this_machine()

    def in_cluster(self, url: str) -> "Home":
        """A cluster's files are kept apart from the local ones, as run ids would collide."""
        if not url.startswith(("postgresql://", "postgres://")):
            raise BadInput(
                f"a cluster's database, as in {DATABASE_VARIABLE}, is a URL like "
                "postgresql://USER@HOST/NAME."
            )
        return self._with_files_in(os.path.join(self.state, "cluster"), url, "no node")

    def of_node(self, name: str) -> "Home":
        """Each daemon and worker of a machine has a folder of its own. The caller sets `node`."""
        return self._with_files_in(os.path.join(self.state, name), self.url or "", self.node)

    def _with_files_in(self, folder: str, url: str, node: str) -> "Home":
        from cronwise.core.urls import without_password

        home = Home(self.data, folder, os.path.join(folder, "logs"), os.path.dirname(self.config))
        home.url, home.node, home.database = url, node, without_password(url)
        return home

    @classmethod
    def of_this_machine(cls) -> "Home":
        if folder := os.environ.get(HOME_VARIABLE):
            return cls.under(folder)
        from platformdirs import PlatformDirs

        # Avoid the runtime folder, which differs between a shell and a service.
        dirs = PlatformDirs("cronwise")
        return cls(dirs.user_data_dir, dirs.user_state_dir, dirs.user_log_dir, dirs.user_config_dir)

    def job_logs(self, job_id: int) -> str:
        return os.path.join(self.logs, str(job_id))

    def create(self) -> None:
        for folder in (self.data, self.state, self.logs, self.runners):
            try:
                os.makedirs(folder, 0o700, exist_ok=True)
                status = os.stat(folder)
                # Do not restrict a folder that also holds other files.
                mine = status.st_uid == os.geteuid()
                if status.st_mode & 0o077 and mine and set(os.listdir(folder)) <= {"config.toml"}:
                    os.chmod(folder, 0o700)
            except OSError as error:
                cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
                raise CronwiseError(
                    f"cannot use the folder {printable(folder)}: {cause}.",
                    f"Fix that, or set {HOME_VARIABLE} to another folder.",
                ) from error


def current_folder() -> str:
    try:
        return from_bytes(os.getcwdb())
    except FileNotFoundError:  # It has been deleted.
        return from_bytes(os.path.expanduser(b"~"))
