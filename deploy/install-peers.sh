#!/bin/sh
# Makes a conda-forge environment, in the given folder, with the libraries that the benchmarks run beside.
set -eu

prefix=$1
packages="python=3.12 scipy graphblas=9.4.5 python-graphblas mkl sparse_dot_mkl pandas jsonschema pyyaml"
record="$prefix/sinter-packages"

[ "$(cat "$record" 2>/dev/null)" != "$packages" ] || exit 0
if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "The benchmarks' peers come from conda-forge. Install micromamba, mamba or conda, and run this again." >&2
    exit 1
fi

echo "About to install from conda-forge, into $prefix: $packages"
# shellcheck disable=SC2086 # one argument for each package
"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge $packages
echo "$packages" >"$record"
