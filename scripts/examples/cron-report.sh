#!/bin/bash
# Reports the requests that a web server has logged since the last report, however the log has rotated.
# With no new requests it prints nothing, so cron sends no mail:
#
#   0 * * * *  cron-report.sh /var/lib/report /var/log/nginx/access.log
set -euo pipefail

[ $# -ge 2 ] || { echo "usage: $0 STATE-DIR LOG..." >&2; exit 2; }

mrtail --state "$1" "${@:2}" -c '
	mrmap --from clf -H -f status,path,bytes |
		mrreduce -H -k status,path -a requests=count,bytes=sum:bytes --top 20 |
		mrmap -H --to table'
