#!/bin/bash
# Slurm on the cluster of hosts.sh: the controller on the driver, and a node of two CPUs and two make-believe GPUs on each host.
#
#   slurm.sh up DIR          then run Slurm's commands with `hosts.sh driver`, and SLURM_CONF=DIR/slurm.conf
#   slurm.sh node DIR HOST   start a node again, after `hosts.sh boot`
#   slurm.sh down DIR        before `hosts.sh down`
set -euo pipefail

action=$1 dir=$(realpath "$2")
hosts=$(dirname "$0")/hosts.sh
export SLURM_CONF=$dir/slurm.conf

start_node() { "$hosts" on "$dir" "$1" sh -ec 'mkdir /run/slurmd; slurmd'; }

await_nodes() {
	for _ in {1..150}; do
		[ "$("$hosts" driver "$dir" sinfo --noheader --responding --states=idle --format=%D)" != 3 ] || return 0
		sleep 0.2
	done
	tail "$dir"/slurm/*.log >&2
	return 1
}

stop() {
	[ -f "$dir/slurm/$1.pid" ] || return 0
	local pid
	pid=$(cat "$dir/slurm/$1.pid")
	kill "$pid" || return 0
	for _ in {1..50}; do
		[ -e "$dir/slurm/$1.pid" ] || return 0
		sleep 0.1
	done
	kill -KILL "$pid" || :
}

case $action in
up)
	mkdir -m 755 "$dir/slurm"
	cat >"$SLURM_CONF" <<-END
		ClusterName=mrtools
		SlurmctldHost=$(hostname -s)(192.0.2.1)
		SlurmUser=root
		AuthInfo=socket=$dir/slurm/munge.socket
		StateSaveLocation=$dir/slurm
		SlurmctldPidFile=$dir/slurm/slurmctld.pid
		SlurmctldLogFile=$dir/slurm/slurmctld.log
		SlurmdSpoolDir=/run/slurmd
		SlurmdPidFile=/run/slurmd.pid
		SlurmdLogFile=$dir/slurm/%n.log
		SlurmdParameters=config_overrides
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/affinity
		GresTypes=gpu
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU_Memory
		DefMemPerCPU=1000
		ReturnToService=2
		KillWait=5
		NodeName=h[1-3] NodeAddr=192.0.2.[11-13] CPUs=2 RealMemory=2000 Gres=gpu:2
		PartitionName=all Nodes=ALL Default=YES
	END
	printf 'Name=gpu File=/dev/%s\n' null zero >"$dir/gres.conf"
	mungekey --create --keyfile="$dir/slurm/munge.key"
	"$hosts" driver "$dir" munged --key-file="$dir/slurm/munge.key" --socket="$dir/slurm/munge.socket" \
		--pid-file="$dir/slurm/munged.pid" --log-file="$dir/slurm/munged.log" --seed-file="$dir/slurm/munged.seed"
	"$hosts" driver "$dir" slurmctld -c
	for host in h1 h2 h3; do start_node "$host"; done
	await_nodes
	;;
node) start_node "$3" ;;
down)
	stop slurmctld
	stop munged
	;;
*) echo "slurm.sh: unknown action $action" >&2; exit 2 ;;
esac
