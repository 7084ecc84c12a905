#!/bin/bash
# One tick of a stream that is sharded over the SSH hosts $HOSTS (a,b,c or @FILE). $SSH replaces ssh.
# LOG was written by mrsplit --append -k 1. Each of its partitions is a task, which counts the new lines of each key
# and appends the keys' totals to DIR/pN.totals. The top ten of all keys are printed if anything was new.
#
# Every host must see LOG and DIR at the same paths. The hosts keep nothing, so any of them can take any
# partition, and they may come and go at any moment. For the counts of all keys:
#
#   mrreduce -k2 -a max:3 DIR/*.totals
set -euo pipefail

[ $# = 2 ] || { echo "usage: HOSTS=a,b,c $0 DIR LOG" >&2; exit 2; }
mkdir -p "$1"
dir=$(cd "$1" && pwd) log=$(cd "$2" && pwd)

# A partition stays locked until its lost host has stopped the task, or the file server has given that host up.
# shellcheck disable=SC2016 # the task's shell expands these
for partition in "$log"/p*; do printf '%s\t%s\n' "$partition" "$dir/${partition##*/}"; done |
	mrrun --hosts "${HOSTS:?name the hosts}" --ssh "${SSH:-ssh}" --failover --retries 30 --retry-delay "${RETRY_DELAY:-5s}" \
		--each 'exec mrtail --state "$2" --append "$2.totals" -c "mrreduce --state counts -k1" "$1"'

mrtail --state "$dir/top" -c 'mrreduce --state top -k2 -a max:3 --top 10 | mrmap -f 2,3' "$dir"/*.totals
