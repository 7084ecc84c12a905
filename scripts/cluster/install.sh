#!/usr/bin/env bash
# Installs what the cluster tests need on Debian. Spark comes from conda-forge, by micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
. scripts/packages.sh

debian_packages openssh-server openssh-client iproute2 procps util-linux fish curl python3 munge slurmctld slurmd slurm-client
command -v java >/dev/null || debian_packages default-jre-headless
conda_packages spark spark-submit pyspark
conda_packages s3 weed seaweedfs
