#!/bin/sh
# Turns an installed tree into a Debian package: pack.sh SOMEWHERE/debian/sinterd VERSION OUTPUT_FOLDER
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

# These are compiled in, so their notices must travel with the programs.
embedded="libjs-codemirror node-diff libdragonbox-dev libfast-float-dev musl-dev"
for package in $embedded; do
    printf '==== The programs contain parts of %s ====\n\n' "$package"
    cat "/usr/share/doc/$package/copyright"
done >"$root/usr/share/doc/sinterd/copyright"
# shellcheck disable=SC2016,SC2086 # dpkg-query's own variables; one argument for each package
built_using=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version}), ' $embedded)

# It is libcurl4 or libcurl4t64, by release.
libcurl=$(dpkg-query --search '*/libcurl.so.4' | sed -n '1s/:.*//p')

# Debian's tools look for debian/control under the current folder.
cd "$root/../.."
maintainer="${DEBFULLNAME:-The sinterd project} <${DEBEMAIL:-root@localhost}>"
sed "1a Maintainer: $(printf %s "$maintainer" | sed 's/\\/&&/g')" "$here/control" >debian/control
printf 'sinterd (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$(date -R)" >debian/changelog
dpkg-shlibdeps "$root"/usr/bin/* "$root/usr/lib/"*"/libsinter.so.$version"
(cd "$root" && find lib usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)
dpkg-gencontrol -P"$root" -Vembedded="$built_using" -Vlibcurl="$libcurl"
dpkg-deb --root-owner-group -Zxz -z2 --build "$root" "$output"
