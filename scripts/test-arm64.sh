#!/usr/bin/env bash
# test-arm64.sh GO-TEST-ARG...: runs tests for arm64 under qemu-user, which need not be registered with the kernel.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOARCH=arm64 MR_TEST_BIN=$PWD/build/test-arm64
qemu=$(command -v qemu-aarch64) || { echo "$0: install qemu-user" >&2; exit 2; }
# With GLib's own allocator, a child of qemu 7 can hang on a lock that another thread held at the fork:
# https://gitlab.com/qemu-project/qemu/-/issues/285
export G_SLICE=always-malloc

# A script stands in for each tool. Go drops " (deleted)" from a program's own path, so a tool that starts itself or
# its neighbours starts their scripts. Each sets G_SLICE again, since testscript clears the environment.
make -s build BIN="$MR_TEST_BIN/built"
for tool in "$MR_TEST_BIN"/built/*; do
	script=$MR_TEST_BIN/${tool##*/}
	ln -f "$tool" "$script (deleted)"
	# shellcheck disable=SC2016 # the script expands them
	printf '#!/bin/sh\nG_SLICE=%s exec "%s" -0 "$0" "%s (deleted)" "$@"\n' "$G_SLICE" "$qemu" "$script" >"$script"
	chmod +x "$script"
done
go test -exec "$qemu" "$@"
