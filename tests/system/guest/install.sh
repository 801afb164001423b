# Runs as root in a chroot, after set-up.sh, and installs the working tree for ann and for root.

chmod -R a+rX /wheels/current
wheel=$(echo /wheels/current/*.whl)

# Without this, pip would keep the release whenever the two have the same version.
runuser -u ann -- pipx runpip cronwise uninstall --yes cronwise
runuser -u ann -- pipx install --force "$wheel$EXTRAS"

export PIPX_HOME=/opt/pipx PIPX_BIN_DIR=/usr/local/bin
pipx runpip cronwise uninstall --yes cronwise
pipx install --force "$wheel"
