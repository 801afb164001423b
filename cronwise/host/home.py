"""Where one installation keeps its files."""

import os

from cronwise.core.errors import CronwiseError
from cronwise.core.text import from_bytes, printable

HOME_VARIABLE = "CRONWISE_HOME"


class Home:
    """Paths are plain strings, because shell completion loads this and `pathlib` is slow to."""

    def __init__(self, data: str, state: str, logs: str, config: str) -> None:
        self.data, self.state, self.logs = data, state, logs
        self.database = os.path.join(data, "cronwise.db")
        self.spare_room = os.path.join(data, "spare-room")
        self.config = os.path.join(config, "config.toml")
        self.errand_logs = os.path.join(logs, "errands")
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
        if folder := os.environ.get(HOME_VARIABLE):
            return cls.under(folder)
        from platformdirs import PlatformDirs

        # Not its runtime folder, which differs between a shell and a service.
        dirs = PlatformDirs("cronwise")
        return cls(dirs.user_data_dir, dirs.user_state_dir, dirs.user_log_dir, dirs.user_config_dir)

    def job_logs(self, job_id: int) -> str:
        return os.path.join(self.logs, str(job_id))

    def create(self) -> None:
        for folder in (self.data, self.state, self.logs, self.runners):
            try:
                os.makedirs(folder, 0o700, exist_ok=True)
                status = os.stat(folder)
                # A folder that holds other things is not ours to close to others.
                mine = status.st_uid == os.geteuid()
                if status.st_mode & 0o077 and mine and set(os.listdir(folder)) <= {"config.toml"}:
                    os.chmod(folder, 0o700)
            except OSError as error:
                cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
                raise CronwiseError(
                    f"cannot use the folder {printable(folder)}: {cause}. "
                    f"Mend that, or set {HOME_VARIABLE} to another."
                ) from error


def current_folder() -> str:
    try:
        return from_bytes(os.getcwdb())
    except FileNotFoundError:  # It has been deleted.
        return from_bytes(os.path.expanduser(b"~"))
