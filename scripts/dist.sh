#!/usr/bin/env bash
# dist.sh VERSION: builds the release archives and Debian packages into dist/, with their checksums.
# PLATFORMS may name fewer than all four.
set -euo pipefail
cd "$(dirname "$0")/.."
version=${1#v}
dist=${DIST:-dist}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022

build() { make -s build VERSION="$version" BIN="$1"; }

# package ARCH TREE makes the Debian package of an installed tree.
package() {
	local arch=$1 root=$work/deb-$1 number=$version
	[[ $number == [0-9]*.* ]] || number=0~$number # an untagged commit sorts before every release
	mkdir -p "$root/DEBIAN"
	cp -R "$2" "$root/usr"
	mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
	gzip -9n "$root"/usr/share/man/man?/*
	cat >"$root/DEBIAN/control" <<-EOF
		Package: mrtools
		Version: $number
		Architecture: $arch
		Maintainer: The mrtools maintainers
		Installed-Size: $(du -sk "$root/usr" | cut -f1)
		Recommends: ca-certificates
		Suggests: openssh-client, kcat, postgresql-client, sqlite3
		Section: utils
		Priority: optional
		Description: MapReduce as Unix filters
		 Split, map, sort, reduce, join and follow lines of text, on data larger
		 than memory, on one machine or across SSH hosts, Slurm or Spark.
		 The tools also read CSV, JSON, logs and Parquet, in files or in S3.
	EOF
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$work/dist/mrtools_${number}_$arch.deb" >/dev/null
}

mkdir "$work/dist"
build "$work/native"
for platform in ${PLATFORMS:-linux-amd64 linux-arm64 darwin-amd64 darwin-arm64}; do
	name=mrtools-$version-$platform
	GOOS=${platform%-*} GOARCH=${platform#*-} build "$work/$platform"
	GOOS=${platform%-*} GOARCH=${platform#*-} scripts/install.sh "$work/$platform" "$work/$name" "$work/native"
	tar -C "$work" --owner=0 --group=0 -czf "$work/dist/$name.tar.gz" "$name"
	if [[ $platform == linux-* ]]; then
		package "${platform#*-}" "$work/$name"
	fi
done
(cd "$work/dist" && sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .)
rm -rf "$dist"
mv "$work/dist" "$dist"
ls "$dist"
