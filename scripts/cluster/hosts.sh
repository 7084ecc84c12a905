#!/bin/bash
# Three SSH hosts, h1 to h3, and a driver, each in a network namespace of its own. Needs root.
#
#   hosts.sh up DIR [N]              make the cluster, or one of N hosts; DIR is new or empty, and its last name is unique
#   hosts.sh driver DIR CMD...       run CMD as the driver, where `ssh -F DIR/ssh_config h1` works
#   hosts.sh on DIR HOST CMD...      run CMD inside a host, with or without its network
#   hosts.sh store DIR CMD...        run CMD at 192.0.2.20, an address for a server that all can reach
#   hosts.sh cable DIR HOST up|down  plug or pull a host's cable
#   hosts.sh isolate DIR on|off      let the hosts reach only the driver
#   hosts.sh crash DIR HOST          end all of a host's processes, and lose its disk
#   hosts.sh boot DIR HOST           start a crashed host again
#   hosts.sh traffic DIR             print the bytes that the driver has sent and received
#   hosts.sh left DIR                print the ids of the driver's processes
#   hosts.sh down DIR                remove it all
#
# Each host has its own processes, name, /run, /var/tmp, /dev/shm, and a disk at DIR/disk that is also its HOME and TMPDIR.
# DIR/driver is hidden from the hosts; all other files are shared. No packet can leave the namespaces.
set -euo pipefail

[ $# -ge 2 ] || { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2; exit 2; }
action=$1 dir=$(realpath -m "$2")
shift 2
prefix=mrtools-$(basename "$dir")
count=$(cat "$dir/count" 2>/dev/null || echo 3)
[ "$action" != up ] || count=${1:-3}
# With <(…), a program that this script becomes could inherit the child, and ps dies of its SIGCHLD.
read -ra hosts <<<"$(seq -s ' ' -f h%g "$count")"

address() { echo "192.0.2.1${1#h}"; }

# nsenter, unlike ip netns exec, leaves /sys/fs/cgroup in sight.
enter() { nsenter --net="/run/netns/$prefix-$1" "${@:2}"; }

await() {
	for _ in {1..200}; do
		"$@" && return
		sleep 0.05
	done
	echo "hosts.sh: gave up waiting for: $*" >&2
	return 1
}

add_namespace() {
	ip netns add "$prefix-$1"
	ip -n "$prefix-$1" link set lo up
}

connect() {
	add_namespace "$1"
	ip -n "$prefix-driver" link add "to-$1" type veth peer name eth0 netns "$prefix-$1"
	ip -n "$prefix-driver" link set "to-$1" master switch up
	ip -n "$prefix-$1" address add "$2/24" dev eth0
	ip -n "$prefix-$1" link set eth0 up
}

add_host() {
	connect "$1" "$(address "$1")"
	ssh-keygen -q -t ed25519 -N '' -f "$dir/$1.key"
	echo "$(address "$1") $(cat "$dir/$1.key.pub")" >>"$dir/known_hosts"
	printf 'Host %s\n\tHostName %s\n' "$1" "$(address "$1")" >>"$dir/ssh_config"
	cat >"$dir/$1.sshd_config" <<-END
		ListenAddress $(address "$1")
		HostKey $dir/$1.key
		AuthorizedKeysFile $dir/user.key.pub
		AuthenticationMethods publickey
		StrictModes no
		UsePAM no
		PidFile none
		SetEnv TMPDIR=$dir/disk AWS_EC2_METADATA_DISABLED=true
	END
}

# The shell is the host's process 1: it reaps orphans, and all else ends with it.
boot() {
	: >"$dir/$1.log"
	# shellcheck disable=SC2016
	setsid nsenter --net="/run/netns/$prefix-$1" unshare --mount --uts --pid --mount-proc --kill-child bash -ec '
		hostname "$2"
		for private in "$1/disk" "$1/driver" /run /var/tmp /dev/shm; do mount -t tmpfs -o mode=755 "$2" "$private"; done
		mount --bind "$1/passwd" /etc/passwd
		mkdir /run/sshd
		/usr/sbin/sshd -D -e -f "$1/$2.sshd_config" &
		wait' init "$dir" "$1" </dev/null &>>"$dir/$1.log" &
	echo $! >"$dir/$1.pid"
	await grep -q listening "$dir/$1.log" || { cat "$dir/$1.log" >&2; return 1; }
}

init_of() { pgrep -P "$(cat "$dir/$1.pid")"; }

crash() {
	local init
	if [ -f "$dir/$1.pid" ] && init=$(init_of "$1"); then
		kill -KILL "$init"
		await test ! -e "/proc/$init"
	fi
	rm -f "$dir/$1.pid"
}

up() {
	mkdir -p "$dir"
	[ -z "$(ls -A "$dir")" ] || { echo "hosts.sh: $dir is not empty" >&2; return 1; }
	mkdir "$dir/disk" "$dir/driver"
	echo "$count" >"$dir/count"
	chmod 755 "$dir"
	trap down EXIT
	ssh-keygen -q -t ed25519 -N '' -f "$dir/user.key"
	awk -F: -v OFS=: -v home="$dir/disk" '$3 == 0 { $6 = home; $7 = "/bin/bash" } 1' /etc/passwd >"$dir/passwd"
	add_namespace driver
	ip -n "$prefix-driver" link add switch address 02:00:00:00:00:01 type bridge
	ip -n "$prefix-driver" address add 192.0.2.1/24 dev switch
	ip -n "$prefix-driver" link set switch up
	connect store 192.0.2.20
	for host in "${hosts[@]}"; do
		add_host "$host"
		boot "$host"
	done
	cat >>"$dir/ssh_config" <<-END
		Host *
		IdentityFile $dir/user.key
		IdentitiesOnly yes
		IdentityAgent none
		UserKnownHostsFile $dir/known_hosts
		StrictHostKeyChecking yes
		KexAlgorithms curve25519-sha256
	END
	trap - EXIT
}

left() { [ ! -e "/run/netns/$prefix-driver" ] || ip netns pids "$prefix-driver"; }

none_left() { [ -z "$(left)" ]; }

down() {
	[ -d "$dir/driver" ] || { echo "hosts.sh: $dir is not a cluster" >&2; return 1; }
	for host in "${hosts[@]}"; do crash "$host"; done
	await none_left || true # a Spark that is shutting down still writes to the directory
	for name in "${hosts[@]}" store driver; do
		[ ! -e "/run/netns/$prefix-$name" ] || ip netns delete "$prefix-$name"
	done
	rm -rf "$dir"
}

case $action in
up | down | boot | crash | left) "$action" "$@" ;;
driver | store) exec nsenter --net="/run/netns/$prefix-$action" "$@" ;;
on) exec nsenter --target "$(init_of "$1")" --net --mount --uts --pid env -C "$dir/disk" HOME="$dir/disk" TMPDIR="$dir/disk" "${@:2}" ;;
cable) ip -n "$prefix-driver" link set "to-$1" "$2" ;;
isolate) for host in "${hosts[@]}"; do enter driver bridge link set dev "to-$host" isolated "$1"; done ;;
traffic) enter driver cat /proc/net/dev | awk '$1 == "switch:" { printf "%.0f\n", $2 + $10 }' ;;
*) echo "hosts.sh: unknown action $action" >&2; exit 2 ;;
esac
