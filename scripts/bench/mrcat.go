package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"mrtools/internal/hint"
)

func init() {
	derived("visits.parquet", `duckdb -c "COPY (FROM `+readTSV("visits.tsv", visitsColumns)+`) TO '$1' (FORMAT parquet)"`, "visits.tsv")
	for _, columns := range []string{"region,ms,price", "id,url,price"} {
		add(row{
			name: "mrmap: three columns of a Parquet file, " + columns, data: []string{"visits.parquet"}, atLeast: 1,
			ours: "mrmap --from parquet -f " + columns + " visits.parquet",
			peers: []peer{
				duckdb("", "SELECT "+columns+" FROM 'visits.parquet'"),
				polarsSink("pl.scan_parquet('visits.parquet').select('" + columns + "'.split(','))"),
			},
		})
	}

	const url = "s3://test/visits.tsv"
	const httpfs = `SET extension_directory='$(dirname "$(command -v duckdb)")/../duckdb/extensions'; SET autoinstall_known_extensions=false; LOAD httpfs;` +
		` SET s3_endpoint='127.0.0.1:8333'; SET s3_use_ssl=false; SET s3_url_style='path';`
	duck := duckdb(httpfs, "SELECT region, count(*), sum(ms) FROM "+readTSV(url, visitsColumns)+" GROUP BY 1 ORDER BY 1")
	duck.command = strings.Replace(duck.command, "duckdb -c", "duckdb -unsigned -c", 1)
	add(row{
		name: "mrreduce: group 500 MB in S3", data: []string{"visits.tsv"}, atLeast: 1.5, start: withBucket,
		ours: "mrreduce -k2 -a count,sum:5 " + url,
		peers: []peer{duck, polarsSink("pl.scan_csv('" + url + "', separator='\\t', has_header=False, quote_char=None, storage_options={'aws_allow_http': 'true'})" +
			".group_by('column_2').agg(pl.len(), pl.col('column_5').sum()).sort('column_2')")},
	})
}

// withBucket starts an S3 server in a network namespace, stores the row's data there, and moves its commands in.
func withBucket(r *row) (stop func(), err error) {
	dir, err := os.MkdirTemp(".", "s3-")
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	server := exec.Command("unshare", "--map-root-user", "--net", filepath.Join(os.Getenv("ROOT"), "scripts/s3/serve.sh"), "127.0.0.1", dir)
	server.Env = append(os.Environ(), "S3_SERVER=minio")
	if err := server.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	stop = func() { _, _, _ = server.Process.Kill(), server.Wait(), os.RemoveAll(dir) }
	inside := func(command string) string {
		return fmt.Sprintf("set -a; . %s/env; nsenter -t %d -U -n --preserve-credentials %s", hint.Quote(dir), server.Process.Pid, command)
	}
	r.ours = inside(r.ours)
	for i := range r.peers {
		r.peers[i].command = inside(r.peers[i].command)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, err = os.Stat(filepath.Join(dir, "ready")); err == nil {
			_, err = execute(inside("mrcat -o s3://test/"+r.data[0]+" "+r.data[0]), nil)
			break
		}
	}
	if err != nil {
		stop()
	}
	return stop, err
}
