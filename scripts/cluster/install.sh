#!/bin/bash
# Installs what the cluster tests need on Debian. Needs root, and micromamba for Spark.
set -euo pipefail

packages=(openssh-server openssh-client iproute2 procps util-linux fish python3 munge slurmctld slurmd slurm-client)
command -v java >/dev/null || packages+=(default-jre-headless)
if ! dpkg-query --show --showformat='${db:Status-Status}\n' "${packages[@]}" 2>&1 | awk '$0 != "installed" { exit 1 }'; then
	# The tests start daemons of their own, in namespaces; the packages are not to start any.
	if [ ! -e /usr/sbin/policy-rc.d ]; then
		trap 'rm -f /usr/sbin/policy-rc.d' EXIT
		printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin /usr/sbin/policy-rc.d
	fi
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi

spark=${XDG_CACHE_HOME:-$HOME/.cache}/mrtools/spark
[ -x "$spark/bin/spark-submit" ] || micromamba create --yes --quiet --prefix "$spark" --channel conda-forge pyspark
