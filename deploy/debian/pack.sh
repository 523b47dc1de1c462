#!/bin/sh
# Turns an installed tree into Debian packages: pack.sh SOMEWHERE/debian/sinterd VERSION OUTPUT_FOLDER
set -eu
umask 022
here=$(dirname "$(realpath "$0")")
root=$(realpath "$1")
version=$2
output=$(realpath "$3")

install -D -m 644 -t "$root/lib/systemd/system" "$here/../sinterd.service"
install -D -m 755 -t "$root/DEBIAN" "$here/postinst" "$here/prerm" "$here/postrm"
gzip -9n "$root"/usr/share/man/man1/*.1
strip --strip-unneeded "$root"/usr/bin/* "$root/usr/lib/"*"/libsinter.so.$version"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libsinter 0 sinterd (>= $version)" >"$root/DEBIAN/shlibs"

# It brings LLVM's libraries, so it is a package of its own.
toolchain=$root/../sinter-mlir
if [ -e "$root/usr/bin/sinter-mlir" ]; then
    install -d "$toolchain/usr/bin"
    mv "$root/usr/bin/sinter-mlir" "$toolchain/usr/bin/"
    # The daemon looks for it only as it starts.
    install -D -m 755 "$here/postinst" "$toolchain/DEBIAN/postinst"
    install -D -m 755 "$here/toolchain-postrm" "$toolchain/DEBIAN/postrm"
fi

# It is libcurl4 or libcurl4t64, by release.
libcurl=$(dpkg-query --search '*/libcurl.so.4' | sed -n '1s/:.*//p')

# shellcheck disable=SC2016 # dpkg-query's own variable
llvm=$([ ! -d "$toolchain" ] || dpkg-query --show --showformat='${Version}' libmlir-22-dev)

# Debian's tools look for debian/control under the current folder.
cd "$root/../.."
maintainer="${DEBFULLNAME:-The sinterd project} <${DEBEMAIL:-root@localhost}>"
sed "1a Maintainer: $(printf %s "$maintainer" | sed 's/\\/&&/g')" "$here/control" >debian/control
printf 'sinterd (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$(date -R)" >debian/changelog

# pack NAME EMBEDDED SHLIBDEPS_ARGUMENT...
# The packages in EMBEDDED are compiled in, so their notices must travel with it.
pack() {
    name=$1 embedded=$2 tree=debian/$1
    shift 2
    install -d "$tree/usr/share/doc/$name"
    for package in $embedded; do
        printf '==== The programs contain parts of %s ====\n\n' "$package"
        cat "/usr/share/doc/$package/copyright"
    done >"$tree/usr/share/doc/$name/copyright"
    # shellcheck disable=SC2016,SC2086 # dpkg-query's own variables; one argument for each package
    built_using=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version}), ' $embedded)
    dpkg-shlibdeps -T"debian/$name.substvars" "$@"
    (cd "$tree" && find . -path ./DEBIAN -prune -o -type f -printf '%P\0' | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    dpkg-gencontrol -p"$name" -P"$tree" -T"debian/$name.substvars" -Vembedded="$built_using" -Vlibcurl="$libcurl" \
        -Vllvm="$llvm"
    dpkg-deb --root-owner-group -Zxz -z2 --build "$tree" "$output"
}
pack sinterd "libjs-codemirror node-diff libdragonbox-dev libfast-float-dev musl-dev" \
    "$root"/usr/bin/* "$root/usr/lib/"*"/libsinter.so.$version"
[ ! -d "$toolchain" ] || pack sinter-mlir libmlir-22-dev --ignore-missing-info "$toolchain/usr/bin/sinter-mlir"
