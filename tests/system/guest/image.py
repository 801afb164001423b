"""The guest's disk and kernel: Debian, its accounts, and cronwise installed for some of them."""

import hashlib
import os
import platform
import shutil
import tempfile
from pathlib import Path

from support.waiting import need, unavailable
from system.guest import debian, wheels
from system.guest.cache import cached, remove, run

SET_UP = Path(__file__).with_name("set-up.sh")
INSTALL = Path(__file__).with_name("install.sh")


def build(source=wheels.CHECKOUT) -> Path:
    """A folder with `disk` and `kernel`. `source` is the checkout that ann and root install."""
    if os.geteuid() != 0:
        unavailable("building the guest needs root")
    if platform.machine() != "x86_64":
        unavailable("building the guest needs an x86-64 machine")
    mke2fs = need("mke2fs")
    base = _base()
    with tempfile.TemporaryDirectory() as scratch:
        wheel = wheels.build(source, scratch)

        def make(folder):
            tree = folder / "tree"
            run("cp", "-a", base, tree)
            shutil.copy(wheel, tree / "wheels/current")
            _run_inside(tree, INSTALL)
            shutil.copy(max(tree.glob("boot/vmlinuz-*")), folder / "kernel")
            run(mke2fs, "-q", "-t", "ext4", "-d", tree, folder / "disk", "3G")
            remove(tree)

        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        return cached("image", (base.name, INSTALL.read_text(), digest), make)


def _base():
    """All that does not depend on the working tree's code."""
    tree, dependencies, release = debian.tree(), wheels.dependencies(), wheels.release()

    def make(folder):
        run("cp", "-a", f"{tree}/.", folder)
        shutil.copytree(dependencies, folder / "wheels/dependencies")
        shutil.copytree(release.parent, folder / "wheels/release")
        (folder / "wheels/current").mkdir()
        _run_inside(folder, SET_UP)

    recipe = (tree.name, dependencies.name, release.parent.name, SET_UP.read_text())
    return cached("base", recipe, make)


def _run_inside(tree, script):
    """In a chroot, which is some twenty times as fast as the emulated guest."""
    env = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root", "EXTRAS": wheels.EXTRAS}
    run(need("chroot"), tree, "/bin/sh", "-euxc", script.read_text(), env=env, umask=0o022)
