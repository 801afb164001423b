#!/bin/sh
# What `make demo` runs. It takes the folder that holds `cronwise`, and leaves nothing behind.
set -eu

PATH=$(cd "$1" && pwd):$PATH
scratch=$(mktemp -d)
export CRONWISE_HOME="$scratch/home"
daemon=

stop_daemon() {
    if [ "$daemon" ]; then
        kill "$daemon" 2>/dev/null || true
        wait "$daemon" || true
        daemon=
    fi
}
trap 'stop_daemon; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM HUP

# Prints a command as one would type it, and runs it.
show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

cd "$scratch"
echo '$ cronwise daemon &'
cronwise daemon >daemon.log 2>&1 &
daemon=$!
until cronwise status >/dev/null; do
    kill -0 "$daemon" 2>/dev/null || { cat daemon.log; exit 1; }
done

show "cronwise add backup --cron '0 2 * * *' --timeout 2h -- tar czf notes.tgz notes"
show "cronwise add clock --every 1s 'echo \"run \$CRONWISE_RUN_ID at \$(date +%T)\"'"
show "cronwise add flaky --every 2s 'echo cannot reach the printer >&2; exit 3'"
show "cronwise add disk --in 2s -- df -h ."
show "sleep 6"
show "cronwise list --all"
show "cronwise runs -n 6"
show "cronwise logs clock"
show "cronwise logs flaky"
show "cronwise logs disk"

stop_daemon
show "tail -n 5 daemon.log"
