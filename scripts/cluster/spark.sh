#!/usr/bin/env bash
# spark.sh DIR CMD...: runs CMD with the Spark of install.sh, bound to loopback and writing only under DIR.
set -euo pipefail
# shellcheck source=scripts/packages.sh
. "$(dirname "$0")/../packages.sh"

prefix=$mrtools_cache/spark
installed=$(echo "$prefix"/lib/python3.??/site-packages/pyspark)
[ -x "$installed/bin/spark-submit" ] || { echo "spark.sh: Spark is not installed; run install.sh" >&2; exit 2; }

# Executors keep their files under SPARK_HOME, so each DIR gets its own.
export SPARK_HOME=$1/spark SPARK_LOCAL_DIRS=$1/spark/local SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost
export PYSPARK_PYTHON=$prefix/bin/python
if [ ! -d "$SPARK_HOME" ]; then
	mkdir -p "$SPARK_LOCAL_DIRS"
	ln -s "$installed"/{bin,jars,python} "$SPARK_HOME"
	touch "$SPARK_HOME/RELEASE"
fi
exec "${@:2}"
