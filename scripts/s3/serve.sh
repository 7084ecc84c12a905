#!/usr/bin/env bash
# serve.sh IP DIR: becomes a real S3 server, SeaweedFS, at http://IP:8333, with its data in DIR. Run it in a network
# namespace, since it takes fixed ports. DIR/ready appears once the bucket "test" is there.
# Clients need the variables that it writes to DIR/env.
# With S3_SERVER=minio it is MinIO, which suits a benchmark: SeaweedFS stores text gzipped, and is then slower than its clients.
set -euo pipefail
ip=$1 dir=$2
cache=${XDG_CACHE_HOME:-$HOME/.cache}/mrtools
PATH=$PATH:$cache/s3/bin:$cache/minio/bin
mkdir -p "$dir/data"
rm -f "$dir"/{ready,*.sock}
ip link set lo up

cat >"$dir/env" <<-EOF
	AWS_ACCESS_KEY_ID=AKIDOFTHETESTS
	AWS_SECRET_ACCESS_KEY=secretOfTheTests
	AWS_REGION=us-east-1
	AWS_ENDPOINT_URL=http://$ip:8333
	AWS_EC2_METADATA_DISABLED=true
	AWS_CONFIG_FILE=/dev/null
	AWS_SHARED_CREDENTIALS_FILE=/dev/null
EOF
set -a
# shellcheck source=/dev/null
. "$dir/env"

put() {
	curl -fs -m 20 -o /dev/null --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
		-H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@"
}
# It answers before it can store anything.
while kill -0 $$ 2>/dev/null; do
	put -X PUT "$AWS_ENDPOINT_URL/test" || true
	if put -X PUT --data-binary @"$0" "$AWS_ENDPOINT_URL/test/ready" && put -X DELETE "$AWS_ENDPOINT_URL/test/ready"; then
		touch "$dir/ready"
		break
	fi
	sleep 0.3
done &

cd "$dir"
if [[ ${S3_SERVER:-} == minio ]]; then
	MINIO_ROOT_USER=$AWS_ACCESS_KEY_ID MINIO_ROOT_PASSWORD=$AWS_SECRET_ACCESS_KEY MINIO_UPDATE=off MINIO_BROWSER=off \
		exec minio server --address "$ip:8333" --certs-dir certs data >log 2>&1
fi
# SeaweedFS has sockets at fixed paths in /tmp, through which servers in different network namespaces would join.
exec unshare --mount sh -c 'mount --bind . /tmp && cd /tmp && exec "$@"' sh \
	weed server -dir data -ip "$ip" -ip.bind "$ip" -master.telemetry=false -master.volumeSizeLimitMB 1024 -volume.max 40 \
	-s3 -filer >log 2>&1
