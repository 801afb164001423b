"""The Debian 12 tree that every guest starts from. It holds nothing of cronwise."""

import subprocess
from pathlib import Path

from support.waiting import need
from system.guest.cache import cached, run

PACKAGES = [
    *("systemd", "systemd-sysv", "dbus-user-session", "libpam-systemd", "udev", "login", "sudo"),
    *("pipx", "ca-certificates", "openssl", "openssh-client", "curl", "procps", "postgresql"),
    *("cron", "man-db", "bash-completion", "zsh", "fish"),
    # This kernel has NVMe and ext4 built in, so it boots without an initramfs. Its package
    # depends on a tool that makes one all the same, and this is the smallest.
    *("linux-image-cloud-amd64", "tiny-initramfs"),
]

LEFT_OUT = [
    *("/usr/share/doc/*", "/usr/share/locale/*", "/usr/share/man/*/*.gz"),
    *("/etc/kernel/postinst.d/*", "/usr/lib/*/libLLVM*", "/usr/lib/postgresql/*/lib/bitcode/*"),
]


def tree() -> Path:
    options = [
        "--mode=root",
        "--variant=apt",
        "--architectures=amd64",
        "--include=" + ",".join(PACKAGES),
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in LEFT_OUT),
        "bookworm",
    ]

    def make(folder):
        run(need("mmdebstrap"), *options, folder, *_mirror())

    return cached("debian", options, make)


def _mirror():
    """The one that this machine's apt uses for Debian. With none, mmdebstrap has a default."""
    query = ["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    return subprocess.check_output([need("apt-get"), *query], text=True).split()[:1]
