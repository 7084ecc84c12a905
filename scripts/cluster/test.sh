#!/usr/bin/env bash
# Runs the tests that need real sshd, Slurm and Spark. Arguments go to go test, as in: -v -run ClusterSlurm.
# Each test makes a cluster of its own with hosts.sh, which needs root; install.sh installs the rest.
set -euo pipefail
cd "$(dirname "$0")/../.."

# The hosts share this machine's cores, so packages take turns, and few tests run at once.
mapfile -t packages < <(grep -rl --include='*_test.go' '^func TestCluster' . | xargs dirname | sort -u)
exec go test -count=1 -p 1 -parallel 3 -timeout 30m -tags cluster,urfave_cli_no_docs -run '^TestCluster' "$@" "${packages[@]}"
