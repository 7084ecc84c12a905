#!/usr/bin/env bash
# Installs the peers, and runs the benchmark on the tools in bin/. For options: run.sh -h.
# The data, about 25 GB, is kept in $BENCH_DATA.
set -euo pipefail
cd "$(dirname "$0")/../.."
. scripts/packages.sh

debian_packages coreutils ripgrep datamash gawk mawk parallel zstd pigz xz-utils bzip2 tabix logtail curl iproute2
conda_packages peers qsv duckdb-cli duckdb-extension-httpfs tsv-utils miller polars qsv
conda_packages minio minio minio-server

go build -o build/bench ./scripts/bench
export ROOT=$PWD PATH=$PWD/bin:$PATH LC_ALL=C POLARS_PYTHON=$mrtools_cache/peers/bin/python
data=${BENCH_DATA:-$mrtools_cache/data}
mkdir -p "$data"
cd "$data"
exec "$ROOT/build/bench" "$@"
