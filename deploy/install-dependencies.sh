#!/bin/sh
# Installs the Debian packages of each named group that are missing: build, toolchain, test, bench, integration, package, image, fuzz, lint, node.
set -eu

packages_of() {
    case "$1" in
    build) echo gcc g++ make libmicrohttpd-dev libuv1-dev libcjson-dev libsqlite3-dev libssl-dev zlib1g-dev \
        libarchive-dev libbz2-dev liblzma-dev libzstd-dev libdeflate-dev libcsv-dev libseccomp-dev libcurl4-openssl-dev libdragonbox-dev libfast-float-dev musl-dev libjs-codemirror node-diff ;;
    test) echo curl openssl rsync sqlite3 libcmocka-dev llvm-22-tools mlir-22-tools python3-pytest python3-pytest-xdist time python3-scipy python3-yaml python3-jsonschema ;;
    integration) echo dpkg-dev groff-base pkgconf zsh chromium chromium-driver firefox-esr python3-selenium docker-compose haproxy strace systemd git python3-distributed python3-pip python3-setuptools python3-venv python3-wheel ;;
    toolchain) echo libmlir-22-dev llvm-22-dev libmimalloc-dev ;;
    bench) echo wrk ;;
    package) echo dpkg-dev ;;
    image) echo buildah curl jq mmdebstrap openssl ;;
    fuzz) echo clang libclang-rt-dev ;;
    lint) echo clang-format clang-tidy shellcheck ;;
    node) echo nodejs npm ;;
    *) echo "unknown group '$1'; the groups are build, toolchain, test, bench, integration, package, image, fuzz, lint and node" >&2 && exit 2 ;;
    esac
}

wanted=""
for group in "$@"; do wanted="$wanted $(packages_of "$group")"; done

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This system has no apt. Make sure that it has its equivalents of these Debian packages:" >&2
    echo " $wanted" >&2
    exit 0
fi

missing=""
for package in $wanted; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "About to install with apt-get:$missing"
as_root=""
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one argument for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
