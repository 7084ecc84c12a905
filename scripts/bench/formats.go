package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

const nginxLayout = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`

func init() {
	addFormatData()
	readCSV := func(file string) string { return "read_csv('" + file + "', all_varchar=true)" }
	add(
		row{
			name: "mrsort: --csv, quoted fields", data: []string{"people.csv"}, atLeast: 3, ours: "mrsort --csv -k email,id people.csv",
			peers: []peer{
				duckdbCSV("", "FROM "+readCSV("people.csv")+" ORDER BY email, id"),
				polars(`pl.scan_csv("people.csv", infer_schema=False).sort("email", "id").sink_csv(sys.stdout.buffer)`),
				{name: "qsv", command: "qsv sort --faster -s email,id people.csv"},
			},
		},
		row{
			name: "mrjoin: --csv, quoted fields", data: []string{"people.csv", "accounts.csv"}, atLeast: 3, digest: "mrsort",
			ours: "mrjoin --csv -k id people.csv accounts.csv",
			peers: []peer{
				duckdbCSV(anyOrder, "FROM "+readCSV("people.csv")+" l JOIN "+readCSV("accounts.csv")+" r USING (id)"),
				polars(`pl.scan_csv("people.csv", infer_schema=False).join(pl.scan_csv("accounts.csv", infer_schema=False), on="id").sink_csv(sys.stdout.buffer)`),
				{name: "qsv", command: "qsv joinp -q --infer-len 1 --coalesce id people.csv id accounts.csv", differs: true}, // it rewrites numbers
			},
		},
		row{
			name: "mrmap: --from logfmt", data: []string{"requests.logfmt"}, atLeast: 2, ours: "mrmap --from logfmt -f ip,status,ms requests.logfmt",
			peers: []peer{
				polarsSink(scanLines("requests.logfmt") + `.select([c("line").str.extract(" " + k + "=([^ ]*)").alias(k) for k in ("ip", "status", "ms")])`),
				{name: "mawk", command: `mawk -v 'OFS=\t' '{ print substr($3, 4), substr($(NF-1), 8), substr($NF, 4) }' requests.logfmt`},
				{name: "Miller", command: "mlr --idkvp --ifs space --otsv --headerless-tsv-output cut -o -f ip,status,ms requests.logfmt"},
			},
		},
		row{
			name: "mrmap: --from syslog", data: []string{"system.log"}, atLeast: 2, ours: "mrmap --from syslog -f host,program,pid system.log",
			peers: []peer{
				polarsSink(scanLines("system.log") + `.select(c("line").str.extract_groups(r"^.{16}(\S+) (\w+)\[(\d+)")).unnest("line")`),
				{name: "mawk", command: `mawk -v 'OFS=\t' '{ n = index($5, "["); print $4, substr($5, 1, n-1), substr($5, n+1, length($5)-n-2) }' system.log`},
			},
		},
		row{
			name: "mrmap: --log-format", data: []string{"access.log"}, atLeast: 2,
			ours: "mrmap --log-format '" + nginxLayout + "' -f remote_addr,status,body_bytes_sent access.log",
			peers: []peer{
				duckdb("", `SELECT column0, column6, column7 FROM read_csv('access.log', delim=' ', header=false, all_varchar=true)`),
				polarsAccessLog, qsvAccessLog,
				{name: "mawk", command: `mawk -v 'OFS=\t' '{ print $1, $9, $10 }' access.log`},
			},
		},
		row{
			name: "mrjoin: --asof, 5 million rows to a million", data: []string{"trades.tsv", "quotes.tsv"}, atLeast: 2, digest: "mrsort",
			ours: "mrjoin -k1 --asof 2 trades.tsv quotes.tsv",
			peers: []peer{
				duckdb(anyOrder+" SET asof_loop_join_threshold = 0;", "SELECT l.k, l.t, l.q, r.t, r.p FROM "+readTSV("trades.tsv", "k: 'VARCHAR', t: 'BIGINT', q: 'VARCHAR'")+
					" l ASOF JOIN "+readTSV("quotes.tsv", "k: 'VARCHAR', t: 'BIGINT', p: 'VARCHAR'")+" r ON l.k = r.k AND l.t >= r.t"),
				polarsSink(`side = lambda name, last: pl.scan_csv(name, separator="\t", has_header=False, quote_char=None, schema={"k": pl.String, "t": pl.Int64, last: pl.String}).sort("t")
side("trades.tsv", "q").join_asof(side("quotes.tsv", "p"), on="t", by="k", coalesce=False, check_sortedness=False).drop_nulls("p").select("k", "t", "q", "t_right", "p")`),
			},
		},
	)
}

func addFormatData() {
	derived("people.csv", `{ echo id,name,email,amount,note,day; cat quoted.csv; } >"$1"`, "quoted.csv")
	generated("accounts.csv", 1_000_001, func(rng *rand.Rand) func([]byte, int) []byte {
		words := vocabulary(rng, 10_000)
		return func(dst []byte, i int) []byte {
			if i == 0 {
				return append(dst, "id,city,plan\n"...)
			}
			return fmt.Appendf(dst, "%d,\"%s, %s\",%s\n", i*7_654_321%5_000_011, words[rng.IntN(len(words))], words[rng.IntN(50)], words[rng.IntN(5)])
		}
	})
	generated("requests.logfmt", 2_500_000, func(rng *rand.Rand) func([]byte, int) []byte {
		request := webRequests(rng)
		return func(dst []byte, i int) []byte {
			r := request(i)
			return fmt.Appendf(dst, "time=%s level=info ip=%s method=%s url=%q agent=%q status=%d ms=%d\n",
				r.time.Format(time.RFC3339), r.ip, r.method, r.url, r.agent, r.status, r.size%900)
		}
	})
	generated("system.log", 5_000_000, func(rng *rand.Rand) func([]byte, int) []byte {
		words := vocabulary(rng, 2000)
		return func(dst []byte, i int) []byte {
			dst = time.Date(2026, 3, 1, 0, 0, i/3, 0, time.UTC).AppendFormat(dst, time.Stamp)
			dst = fmt.Appendf(dst, " web%d %s[%d]:", rng.IntN(40), words[rng.IntN(30)], rng.IntN(99_999))
			for range 4 + rng.IntN(12) {
				dst = append(append(dst, ' '), words[rng.IntN(len(words))]...)
			}
			return append(dst, '\n')
		}
	})
	// Times are in milliseconds and in no order. No two quotes have the same one, so the peers agree.
	const start, day = 1_772_323_200_000, 86_400_000
	generated("trades.tsv", 5_000_000, func(rng *rand.Rand) func([]byte, int) []byte {
		return func(dst []byte, _ int) []byte {
			return fmt.Appendf(dst, "S%03d\t%d\t%d\n", rng.IntN(1000), start+rng.IntN(day), 1+rng.IntN(5000))
		}
	})
	generated("quotes.tsv", 1_000_000, func(rng *rand.Rand) func([]byte, int) []byte {
		return func(dst []byte, i int) []byte {
			return fmt.Appendf(dst, "S%03d\t%d\t%d.%02d\n", rng.IntN(1000), start+i*7_654_321%day, rng.IntN(900), rng.IntN(100))
		}
	})
}
