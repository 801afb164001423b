#!/bin/sh
# What `make cluster-demo` runs: PostgreSQL, two daemons and three workers, in a scratch folder.
# It takes the folder that holds `cronwise`, and leaves nothing behind.
set -eu

PATH=$(cd "$1" && pwd):$PATH
for folder in /usr/lib/postgresql/*/bin; do PATH=$PATH:$folder; done
command -v initdb >/dev/null || { echo 'This needs the PostgreSQL server programs.' >&2; exit 1; }
scratch=$(mktemp -d)
nodes=

# The server refuses to run as root.
as_owner() {
    if [ "$(id -u)" = 0 ]; then runuser -u nobody -- "$@"; else "$@"; fi
}

clean_up() {
    # shellcheck disable=SC2086
    [ -z "$nodes" ] || kill $nodes 2>/dev/null || true
    wait
    as_owner pg_ctl -D "$scratch/db/data" -m fast stop >/dev/null 2>&1 || true
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

start() {
    echo "\$ cronwise $* &"
    cronwise "$@" >>nodes.log 2>&1 &
    nodes="$nodes $!"
}

cd "$scratch"
mkdir -m 700 db
[ "$(id -u)" != 0 ] || { chmod 711 .; chown nobody db; }
as_owner initdb -D db/data -U cronwise -A trust -E UTF8 --locale C --no-sync >/dev/null
# It listens only on a socket in that private folder.
as_owner pg_ctl -D db/data -l db/log -o "-h '' -k '$scratch/db'" start >/dev/null
export CRONWISE_HOME="$scratch/home"
export CRONWISE_DATABASE="postgresql://cronwise@/postgres?host=$scratch/db"

start daemon
first_daemon=$!
start daemon
start worker --workers 2
start worker --workers 2
start worker --queue gpu --workers 1
until [ "$(cronwise nodes 2>/dev/null | wc -l)" = 6 ]; do
    # shellcheck disable=SC2086
    kill -0 $nodes 2>/dev/null || { cat nodes.log; exit 1; }
done

show "cronwise add extract --every 2s 'echo ROWS=42 >\$CRONWISE_OUTPUT'"
show "cronwise add train --after extract --queue gpu 'echo training on \$CRONWISE_IN_ROWS rows'"
show "sleep 4"
show "kill -9 $first_daemon  # One of the daemons."
show "sleep 7"
show "cronwise nodes"
show "cronwise runs -n 8"
show "cronwise logs train"
