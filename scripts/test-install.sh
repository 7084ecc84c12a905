#!/usr/bin/env bash
# Installs from the Debian package, from the archive and from a fresh clone, and runs the main job from
# each: outside the source tree, under cron's bare environment, and as a user who is not root.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
arch=$(go env GOARCH)
as_user=()
((EUID != 0)) || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# check PREFIX VERSION
check() {
	local prefix=$1 home got
	home=$(mktemp -d "$work/home.XXXXXX")
	chmod 777 "$home"
	# shellcheck disable=SC2016 # the inner shell expands them
	got=$(cd "$home" && "${as_user[@]}" env -i HOME="$home" SHELL=/bin/sh PATH=/usr/bin:/bin sh -ec '
		"$1/bin/mrrun" -m "mrmap --words" -a count -o counts "$1/share/doc/mrtools/sample/book.txt"
		"$1/bin/mrcat" -o counts.xz counts
		"$1/bin/mrsort" -k2,2nr --limit 1 counts.xz
		for source in kafka postgres sqlite; do "$1/bin/mrtail-$source" --help >/dev/null; done
		"$1/bin/mrtail" --version
		man -M "$1/share/man" -w mrcat mrtools | wc -l' sh "$prefix")
	[[ $got == $'the\t7\nmrtail (mrtools) '"$2"$'\n2' ]] || { echo "$prefix: got $got" >&2 && return 1; }
	ls "$prefix"/share/{bash-completion/completions/mrcat,zsh/*/_mrcat,fish/vendor_completions.d/mrcat.fish} >/dev/null
	# Each module that the binaries say they hold has its terms beside them.
	go version -m "$prefix/bin" | awk '$1 == "dep" { print $2 }' | sort -u >"$work/modules"
	grep -q parquet "$work/modules"
	while read -r module; do
		grep -qF "======== $module: " "$prefix/share/doc/mrtools/NOTICES" || { echo "$prefix: no notice of $module" >&2 && return 1; }
	done <"$work/modules"
}

DIST=$work/dist make -s dist VERSION=1.2.3 >/dev/null
(cd "$work/dist" && sha256sum --quiet -c SHA256SUMS && [[ $(wc -l <SHA256SUMS) == 6 ]])

dpkg-deb -x "$work/dist/mrtools_1.2.3_$arch.deb" "$work/deb"
check "$work/deb/usr" 1.2.3

tar -C "$work" -xzf "$work/dist/mrtools-1.2.3-linux-$arch.tar.gz"
check "$work/mrtools-1.2.3-linux-$arch" 1.2.3

git -c advice.detachedHead=false clone -q "file://$PWD" "$work/clone"
make -s -C "$work/clone" install PREFIX="$work/prefix" VERSION=clone
rm -rf "$work/clone"
check "$work/prefix" clone

echo "install: 3 passed, 0 failed"
