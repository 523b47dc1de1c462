#!/bin/bash
# Builds deploy/Dockerfile and tries the daemon in it, on loopback. Needs root, and no container engine or registry:
# the base image is made from Debian's packages. TOOLCHAIN=none tries the image without sinter-mlir.
set -euo pipefail
cd "$(dirname "$0")/.."

[ "$(id -u)" = 0 ] || { echo "mmdebstrap and buildah need root here: use sudo" >&2 && exit 2; }

work=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
runner=""
clean_up() {
    if [ -n "$runner" ]; then
        kill -KILL "$(cat "$work/pid")" 2>/dev/null || true
        wait "$runner" || true
        cat "$work/log" >&2
    fi
    rm -rf --one-file-system "$work"
}
trap clean_up EXIT

fail() { echo "FAILED: $1" >&2 && exit 1; }
builder() { buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"; }
inside() { builder run --isolation chroot --volume "$work/tokens:/run/secrets/tokens:ro" "$@"; }
setting() { builder inspect --type image sinterd | jq -r ".Docker.config.$1"; }

echo "== the base image"
base=$(awk '$1 == "FROM" { print $2; exit }' deploy/Dockerfile)
suite=${base##*:}
mmdebstrap --quiet --variant=apt --mode=root "${suite%-slim}" "$work/base.tar"
empty=$(builder from scratch)
builder add --quiet "$empty" "$work/base.tar" /
builder commit --quiet --rm "$empty" "$base"

echo "== deploy/Dockerfile"
builder bud --isolation chroot --pull-never --format docker --build-arg "TOOLCHAIN=${TOOLCHAIN:-mlir}" \
    --file deploy/Dockerfile --tag sinterd .
container=$(builder from --pull-never sinterd)
# `buildah run` takes neither from the image.
mapfile -t entrypoint < <(setting 'Entrypoint[]')
health_check=$(setting 'Healthcheck.Test[1]')

echo "== the daemon in the image"
SINTER_TOKEN=$(openssl rand -hex 32)
export SINTER_TOKEN
echo "$SINTER_TOKEN" >"$work/tokens"
chgrp 10001 "$work/tokens"
chmod 640 "$work/tokens"

# start: sets `url`. The container shares our process ids and network.
start() {
    : >"$work/log"
    # shellcheck disable=SC2016 # for the shell inside
    inside --env SINTERD_LISTEN=127.0.0.1:0 --env SINTERD_TOKEN_FILE=/run/secrets/tokens "$container" -- \
        sh -c 'echo $$ && exec "$@"' sh "${entrypoint[@]}" >"$work/pid" 2>"$work/log" &
    runner=$!
    for _ in $(seq 300); do
        url=$(jq -rR 'fromjson? | .url // empty' "$work/log")
        [ -z "$url" ] || return 0
        sleep 0.1
    done
    fail "the daemon did not start"
}
stop() {
    kill -TERM "$(cat "$work/pid")"
    wait "$runner" || fail "SIGTERM did not end the daemon cleanly"
    runner=""
}
is_healthy() { inside --env "SINTERD_LISTEN=${url#http://}" "$container" -- sh -c "$health_check" >/dev/null 2>&1; }
ask() { curl -fsS --noproxy '*' --oauth2-bearer "$SINTER_TOKEN" "$@"; }

start
[ "$(awk '$1 == "Uid:" { print $2 }' "/proc/$(cat "$work/pid")/status")" -gt 0 ] || fail "the daemon runs as root"
is_healthy || fail "the health check fails on a running daemon"
tests/smoke.sh "$url"
lowered=$(echo 'func.func @f() { return }' | ask --data-binary @- "$url/optimize?passes=convert-to-llvm" 2>&1) || true
case "${TOOLCHAIN:-mlir} $lowered" in
none*501* | mlir*llvm.func*) ;;
*) fail "with TOOLCHAIN=${TOOLCHAIN:-mlir}, one of upstream's passes gave: $lowered" ;;
esac
tensor=$(printf '%s\n' '%%MatrixMarket matrix coordinate real general' '1 1 1' '1 1 2.5' |
    ask --data-binary @- "$url/tensors" | jq -r .id)
stop
! is_healthy || fail "the health check passes with no daemon"

start
ask "$url/tensors/$tensor" >/dev/null || fail "a stored tensor did not outlive the daemon"
stop

inside "$container" -- sinter-opt --version
inside "$container" -- sh -c '! command -v cc && ! ldd /usr/bin/sinter* | grep "not found"' ||
    fail "the image has a compiler, or lacks a library"
echo "The image passed."
