#!/bin/bash
# Fills a small file system at every point of a run in turn. It needs a mount namespace of its own.
set -e
mkdir disk
mount -t tmpfs -o size=2m none disk
# leave PAGES fills the disk but for so many pages.
leave() {
	cat /dev/zero >disk/ballast 2>/dev/null || true
	truncate -s -$(($1 * $(getconf PAGESIZE))) disk/ballast
}
# cramped COMMAND... counts the failures, which must name the cause.
failures=0
cramped() {
	status=0
	"$@" 2>said || status=$?
	rm disk/ballast
	[ $status = 0 ] && return
	if [ $status != 2 ] || ! grep -qi 'no space left' said; then
		cat said >&2
		exit 1
	fi
	failures=$((failures + 1))
}

# The state and the output.
# shellcheck disable=SC2016 # the batch's shell expands these
consume() { mrtail --state disk/st --append disk/out -c 'tee -a "$MR_STATE/sink" | sed "s/\$/ ok/"; : >"$MR_STATE/sink"' app.log; }
for pages in $(seq 0 16); do
	seq $((pages * 1500 + 1)) $((pages * 1500 + 1500)) >>app.log
	leave "$pages"
	cramped consume
	consume
done
sed 's/$/ ok/' app.log | cmp - disk/out
[ $failures -gt 5 ]

# A producer leaves whole lines, from the first on, and its consumer has them all.
failures=0
produce() { seq -f "$1 %g" 3000 | mrsplit --append disk/log -n 1; }
for pages in $(seq 0 9); do
	leave "$pages"
	cramped produce "$pages"
	produce "again$pages"
	mrtail --state st --append got disk/log
done
cat disk/log/p0/*.log | cmp - got
awk 'NF != 2 || $2 != ++seen[$1] { exit 1 }' got
[ $failures -gt 3 ]
[ "$(grep -c again got)" = 30000 ]

# Expired segments make room, whether or not the producer is under mrtail.
rm -r disk/log
for under in "bash -c" "mrtail --state feeding app.log -c"; do
	seq 100000 | mrsplit --append disk/log -n 1
	touch -t 200101010000 disk/log/p0/*.log
	leave 0
	$under 'seq 50000 | mrsplit --append disk/log -n 1 --retain 7d'
	rm disk/ballast
	mrtail -n +1 disk/log | cmp - <(seq 50000)
done

# A delivery that the disk cuts short goes on where it stopped.
rm -r disk/log
failures=0
relay() { mrtail --state relaying -c 'mrsplit --append disk/log -n 2 -k 1' relayed; }
for pages in $(seq 0 9); do
	seq $((pages * 3000 + 1)) $((pages * 3000 + 3000)) >>relayed
	leave "$pages"
	cramped relay
	relay
done
mrtail -n +1 disk/log | sort -n | cmp - relayed
[ $failures -gt 3 ]
