#!/usr/bin/env bash
# Prints the licences and notices of Go and of each library that is linked into the tools, for GOOS and GOARCH.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C
shopt -s nullglob nocaseglob

# notices NAME DIR prints those in one directory, and fails if there are none.
notices() {
	local file found=1
	for file in "$2"/{licen[cs]e,copying,notice,patents}*; do
		[[ -f $file && $file != *.go ]] || continue
		printf '\n======== %s: %s\n\n' "$1" "${file##*/}"
		cat "$file"
		found=0
	done
	return $found
}

echo "mrtools contains the following software, under these terms. The source of each module is at the address that names it."
notices Go "$(go env GOROOT)" || echo "Go: see https://go.dev/LICENSE" # some systems move the file
# A package may have terms of its own, in any directory between it and its module's.
CGO_ENABLED=0 go list -deps -tags urfave_cli_no_docs \
	-f '{{with .Module}}{{if not .Main}}{{.Path}}{{"\t"}}{{.Dir}}{{"\t"}}{{$.Dir}}{{end}}{{end}}' ./cmd/... |
	while IFS=$'\t' read -r module root dir; do
		while [[ $dir == "$root"* ]]; do
			printf '%s\t%s\t%s\n' "$module" "$root" "$dir"
			dir=${dir%/*}
		done
	done | sort -u |
	while IFS=$'\t' read -r module root dir; do
		if ! notices "$module${dir#"$root"}" "$dir" && [[ $dir == "$root" ]]; then
			echo "$module has no licence file" >&2
			exit 1
		fi
	done
