package main

import (
	"fmt"
	"math/rand/v2"
)

// Rows on files as they come: whole documents of JSON, events of several kinds, and exports whose columns differ.
func init() {
	addDocumentData()
	arrayRow := func(layout, file string) row {
		return row{
			name: "mrreduce: a JSON array, " + layout, data: []string{file}, atLeast: 1.5, maxMiB: 100,
			ours: "mrreduce --from json -k req.method -a count,sum:ms " + file,
			peers: []peer{
				duckdb("", "SELECT req.method, count(*), sum(ms) FROM read_json('"+file+"', format='array', columns={req: 'STRUCT(method VARCHAR)', ms: 'INTEGER'}) GROUP BY 1 ORDER BY 1"),
			},
		}
	}
	const exports = `pl.concat([pl.scan_csv(name, infer_schema=False) for name in sorted(__import__("glob").glob("exports/*.csv"))], how="diagonal")`
	const readExports = "read_csv('exports/*.csv', union_by_name=true, all_varchar=true)"
	add(
		arrayRow("on one line", "requests.json"), arrayRow("indented", "indented.json"),
		row{
			name: "mrreduce: JSON events of several kinds, a distinct count", data: []string{"kinds.jsonl"}, atLeast: 2.5,
			ours: "mrreduce --from json -k type -a count,distinct:actor.login kinds.jsonl",
			peers: []peer{
				duckdb("", "SELECT type, count(*), count(DISTINCT actor.login) FROM read_ndjson('kinds.jsonl', columns={type: 'VARCHAR', actor: 'STRUCT(login VARCHAR)'}) GROUP BY 1 ORDER BY 1"),
				polarsQuery(`pl.scan_ndjson("kinds.jsonl", schema=dict(type=pl.String, actor=pl.Struct(dict(login=pl.String))))` +
					`.group_by("type").agg(pl.len(), c("actor").struct.field("login").n_unique()).sort("type")`),
			},
		},
		row{
			name: "mrmap: --union of 100 CSV files", data: []string{"exports"}, atLeast: 2, ours: "mrmap --csv --union exports/*.csv",
			peers: []peer{
				duckdbCSV("", "FROM "+readExports), polars(exports + ".sink_csv(sys.stdout.buffer)"),
				{name: "qsv", command: "qsv cat rowskey exports/*.csv"},
			},
		},
		row{
			name: "mrreduce: --union of 100 CSV files", data: []string{"exports"}, atLeast: 2, digest: "sed /^plan/d",
			ours: "mrreduce --union -k plan -a count,sum:amount exports/*.csv",
			peers: []peer{
				duckdb("", "SELECT plan, count(*), sum(amount::BIGINT) FROM "+readExports+" GROUP BY 1 ORDER BY 1 NULLS FIRST"),
				polarsQuery(exports + `.group_by("plan").agg(pl.len(), c("amount").cast(pl.Int64).sum()).sort("plan")`),
			},
		},
		row{
			name: "mrmap: --unpivot", data: []string{"months.csv"}, atLeast: 2, digest: "mrsort", ours: "mrmap --csv --unpivot jan,feb,mar,apr months.csv",
			peers: []peer{
				duckdbCSV(anyOrder, "UNPIVOT (FROM read_csv('months.csv', all_varchar=true)) ON jan, feb, mar, apr"),
				polars(`pl.scan_csv("months.csv", infer_schema=False).unpivot(index=["id", "city"], variable_name="name").sink_csv(sys.stdout.buffer)`),
			},
		},
	)
}

func addDocumentData() {
	derived("requests.json", `{ printf [; paste -sd, requests.jsonl | tr -d '\n'; echo ]; } >"$1"`, "requests.jsonl")
	generated("indented.json", 1_500_000, func(rng *rand.Rand) func([]byte, int) []byte {
		request := webRequests(rng)
		return func(dst []byte, i int) []byte {
			r, before, after := request(i), ",\n", ""
			switch i {
			case 0:
				before = "[\n"
			case 1_500_000 - 1:
				after = "\n]\n"
			}
			return fmt.Appendf(dst, "%s  {\n    \"id\": %d,\n    \"ip\": %q,\n    \"req\": {\n      \"method\": %q,\n      \"url\": %q,\n      \"agent\": %q\n    },\n"+
				"    \"status\": %d,\n    \"tags\": [\n      \"web\",\n      \"eu\"\n    ],\n    \"ms\": %d\n  }%s", before, i, r.ip, r.method, r.url, r.agent, r.status, r.size%900, after)
		}
	})
	generated("kinds.jsonl", 1_500_000, eventsOfSeveralKinds)
	generated("months.csv", 5_000_001, func(rng *rand.Rand) func([]byte, int) []byte {
		words := vocabulary(rng, 1000)
		return func(dst []byte, i int) []byte {
			if i == 0 {
				return append(dst, "id,city,jan,feb,mar,apr\n"...)
			}
			return fmt.Appendf(dst, "%d,%s,%d,%d,%d,%d\n", i, words[rng.IntN(len(words))], rng.IntN(9999), rng.IntN(9999), rng.IntN(9999), rng.IntN(9999))
		}
	})
	generated("export.csv", 50_001, func(rng *rand.Rand) func([]byte, int) []byte {
		words := vocabulary(rng, 5000)
		word := func() string { return words[rng.IntN(len(words))] }
		return func(dst []byte, i int) []byte {
			if i == 0 {
				return append(dst, "id,name,email,amount,note,day,plan,city\n"...)
			}
			return fmt.Appendf(dst, "%d,%s,%s@%s.example,%d,\"%s, %s\",2026-03-%02d,%s,%s\n", i, word(), word(), word(), rng.IntN(99_999), word(), word(), 1+rng.IntN(28), words[rng.IntN(5)], word())
		}
	})
	derived("exports", `mkdir "$1"; lists=(1-6 1-7 2,1,4,3,8,7 1,4,7,8,5,6); for n in $(seq 100 199); do mrmap --csv -f "${lists[n % 4]}" -o "$1/$n.csv" export.csv; done`, "export.csv")
}

// eventsOfSeveralKinds are as a code forge publishes them: each kind has a payload of its own, with optional keys,
// arrays of objects, and escapes in the text.
func eventsOfSeveralKinds(rng *rand.Rand) func([]byte, int) []byte {
	words := vocabulary(rng, 50_000)
	word := func() string { return words[rng.IntN(len(words))] }
	text := func() string {
		return word() + " " + word() + []string{` `, `\n\n`, ` \"`, ` caf\u00e9 `, `: C:\\`}[rng.IntN(5)] + word() + " " + word()
	}
	return func(dst []byte, i int) []byte {
		kind := rng.IntN(5)
		dst = fmt.Appendf(dst, `{"id":"%d","type":"%s","actor":{"id":%d,"login":"%s%d"`, 1e10+i, []string{"Push", "Issue", "Watch", "Fork", "Comment"}[kind], rng.IntN(1e8), word(), rng.IntN(4))
		if rng.IntN(3) == 0 {
			dst = fmt.Appendf(dst, `,"display":"%s"`, text())
		}
		dst = fmt.Appendf(dst, `},"repo":{"id":%d,"name":"%s/%s"},"payload":{`, rng.IntN(1e9), word(), word())
		switch kind {
		case 0:
			dst = fmt.Appendf(dst, `"ref":"refs/heads/%s","commits":[`, word())
			for range 1 + rng.IntN(3) {
				dst = fmt.Appendf(dst, `{"sha":"%016x","author":{"name":"%s"},"message":"%s","distinct":true},`, rng.Uint64(), word(), text())
			}
			dst[len(dst)-1] = ']'
		case 1:
			dst = fmt.Appendf(dst, `"action":"opened","issue":{"number":%d,"title":"%s","labels":[{"name":"%s"}],"assignee":null}`, rng.IntN(9999), text(), word())
		case 2:
			dst = append(dst, `"action":"started"`...)
		case 4:
			dst = fmt.Appendf(dst, `"comment":{"body":"%s %s","reactions":{"+1":%d}}`, text(), text(), rng.IntN(9))
		}
		dst = fmt.Appendf(dst, `},"public":true,"created_at":"2026-03-01T%02d:%02d:%02dZ"`, i/62_500, rng.IntN(60), rng.IntN(60))
		if rng.IntN(4) == 0 {
			dst = fmt.Appendf(dst, `,"org":{"id":%d,"login":"%s"}`, rng.IntN(1e7), word())
		}
		return append(dst, "}\n"...)
	}
}
