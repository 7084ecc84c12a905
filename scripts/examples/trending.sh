#!/bin/bash
# Each minute, appends the ten most frequent words of the past hour to OUTPUT, as rows of
# the hour's start, word, count, and ontime or late. LOG has lines of a time, a TAB and a text.
# With -f it keeps running; without, run it from cron. It can be killed at any moment.
set -euo pipefail

[ $# -ge 3 ] || { echo "usage: $0 STATE-DIR OUTPUT [-f] LOG..." >&2; exit 2; }

# --idle lets an hour end even if nobody says anything after it.
exec mrtail --state "$1" --append "$2" "${@:3}" -c '
	mrmap --words-of 2 -f 1 |
		mrreduce --state words --time 2 --window 1h --slide 1m --idle 1m -k1 --top 10'
