"""Control groups of version 2, through their files (see cgroups(7))."""

import os
from contextlib import suppress

# A machine that also mounts version 1 has it in the second place.
_MOUNTS = ("/sys/fs/cgroup", "/sys/fs/cgroup/unified")
_UNIT_SUFFIXES = (".service", ".scope", ".slice")


class Cgroup:
    """One that has been removed reads as empty. A write that fails raises `OSError`."""

    def __init__(self, path: str) -> None:
        self.path = path

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def parent(self) -> "Cgroup":
        return Cgroup(os.path.dirname(self.path))

    def make_child(self, name: str, exist_ok: bool = True) -> "Cgroup":
        os.makedirs(path := f"{self.path}/{name}", exist_ok=exist_ok)
        return Cgroup(path)

    def children(self) -> list["Cgroup"]:
        with suppress(OSError):
            return [Cgroup(each.path) for each in os.scandir(self.path) if each.is_dir()]
        return []

    def remove(self) -> bool:
        """Returns whether it is gone, which it cannot be while it has processes."""
        for child in self.children():
            child.remove()
        with suppress(OSError):
            os.rmdir(self.path)
        return not os.path.exists(self.path)

    def read(self, file: str) -> list[str]:
        try:
            with open(f"{self.path}/{file}", "rb", buffering=0) as opened:
                return opened.read().decode().split()
        except OSError:
            return []

    def number(self, file: str, key: str | None = None) -> int:
        """The file's only number, or the one after this key. It is 0 if there is none."""
        words = self.read(file)
        if key is not None:
            words = words[words.index(key) + 1 :] if key in words else []
        return int(words[0]) if words else 0

    def write(self, file: str, value: object) -> None:
        descriptor = os.open(f"{self.path}/{file}", os.O_WRONLY)
        try:
            os.write(descriptor, str(value).encode())
        finally:
            os.close(descriptor)

    def enter(self, pid: int = 0) -> None:
        self.write("cgroup.procs", pid)

    def own_members(self) -> list[int]:
        """A process of another pid namespace shows as 0."""
        return list(map(int, self.read("cgroup.procs")))

    def members(self) -> list[int]:
        nested = [pid for child in self.children() for pid in child.members()]
        return [*filter(None, self.own_members()), *nested]

    def kill(self) -> None:
        """This also reaches other accounts' processes. It does nothing before Linux 5.14."""
        with suppress(OSError):
            self.write("cgroup.kill", 1)

    def is_delegated(self) -> bool:
        """Whether we may manage what is below it. Root can write to any, so that is not enough."""
        if not (self.read("cgroup.type") and os.access(self.path, os.W_OK)):
            return False  # The machine's root cgroup has no type.
        if not self.name.endswith(_UNIT_SUFFIXES):
            return True
        # Processes below a service's cgroup would keep systemd from starting it again.
        if not self.name.endswith(".service"):
            with suppress(OSError):
                return not {"user.delegate", "trusted.delegate"}.isdisjoint(os.listxattr(self.path))
        return False


def cgroup_of(pid: int | str = "self") -> Cgroup | None:
    with suppress(OSError), open(f"/proc/{pid}/cgroup", errors="surrogateescape") as file:
        paths = [line[3:].rstrip("/\n") for line in file if line.startswith("0::")]
        for folder in (mount + path for path in paths for mount in _MOUNTS):
            if os.path.exists(f"{folder}/cgroup.controllers"):
                return Cgroup(folder)
    return None
