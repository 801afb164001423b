# Runs as root in a chroot of the Debian tree, and makes it a machine that boots.

chmod -R a+rX /wheels
echo guest >/etc/hostname
echo '127.0.0.1 localhost guest' >/etc/hosts
: >/etc/resolv.conf
echo 'LANG=C.UTF-8' >/etc/default/locale
echo '/dev/nvme0n1 / ext4 defaults 0 0' >/etc/fstab
printf '[global]\nno-index = true\nfind-links = /wheels/dependencies\n' >/etc/pip.conf
systemd-machine-id-setup

# The password is the account's name. The cheapest hash, since the guest checks it emulated.
for name in ann bob dee; do
    useradd --create-home --shell /bin/bash --password "$(openssl passwd -1 $name)" $name
    echo "$name ALL=(ALL:ALL) NOPASSWD: ALL" >/etc/sudoers.d/$name
done

# Not a login, so that it starts no user manager and keeps no session open.
cat >/etc/systemd/system/root-shell.service <<'UNIT'
[Unit]
After=multi-user.target
[Service]
ExecStart=/bin/bash --norc
Environment=HOME=/root USER=root LANG=C.UTF-8 PS1=root-shell:
TTYPath=/dev/ttyS1
TTYReset=yes
StandardInput=tty
Restart=always
KillSignal=SIGHUP
[Install]
WantedBy=multi-user.target
UNIT
systemctl enable root-shell serial-getty@ttyS2 serial-getty@ttyS3

# These would only use up the emulated CPU. A test that needs PostgreSQL starts it.
systemctl disable cron postgresql
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
    e2scrub_reap.service fstrim.timer man-db.timer getty-static.service getty@tty1.service \
    serial-getty@ttyS0.service modprobe@.service dev-hugepages.mount dev-mqueue.mount \
    sys-kernel-debug.mount sys-kernel-tracing.mount kmod-static-nodes.service \
    systemd-modules-load.service systemd-random-seed.service systemd-sysusers.service \
    systemd-tmpfiles-setup-dev.service systemd-binfmt.service proc-sys-fs-binfmt_misc.automount \
    systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-tmpfiles-clean.timer
mkdir /etc/systemd/system/systemd-udev-trigger.service.d
cat >/etc/systemd/system/systemd-udev-trigger.service.d/few-devices.conf <<'UNIT'
[Service]
ExecStart=
ExecStart=udevadm trigger --action=add --sysname-match=ttyS? --sysname-match=nvme0n1
UNIT
echo 'jit = off' >/etc/postgresql/15/main/conf.d/no-llvm.conf
python3 -m compileall -q /usr/lib/python3.11 /usr/lib/python3/dist-packages

# All three accounts get pipx's own copy of pip, which takes a minute to install emulated.
for name in ann bob dee; do
    runuser -u $name -- python3 -c 'from pipx.shared_libs import shared_libs; shared_libs.create()'
done

# The release is for bob to keep. For ann and root it brings the dependencies into this tree, which
# is cached, and install.sh replaces it.
release=$(echo /wheels/release/*.whl)
runuser -u bob -- pipx install "$release"
runuser -u ann -- pipx install "$release$EXTRAS"
PIPX_HOME=/opt/pipx PIPX_BIN_DIR=/usr/local/bin pipx install "$release"
