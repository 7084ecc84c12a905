#!/bin/bash
# trending.sh, with each batch's words counted on the SSH hosts $HOSTS (a,b,c or @FILE). $SSH replaces ssh.
# The hosts keep nothing between batches, so one that is lost costs only time: mrrun repeats its tasks
# on the others. If all are lost the batch fails, and the next run offers it again.
set -euo pipefail

[ $# -ge 3 ] || { echo "usage: HOSTS=a,b,c $0 STATE-DIR OUTPUT [-f] LOG..." >&2; exit 2; }
export HOSTS=${HOSTS:?name the hosts} SSH=${SSH:-ssh} BLOCK=${BLOCK:-4M}

# shellcheck disable=SC2016 # the batch's shell expands these
exec mrtail --state "$1" --append "$2" "${@:3}" -c '
	windows="--time 2 --window 1h --slide 1m -k1"
	mrrun --hosts "$HOSTS" --ssh "$SSH" --block "$BLOCK" -m "mrmap --words-of 2 -f 1 | mrreduce --partial $windows" |
		mrreduce --merge $windows --state words --idle 1m --top 10'
