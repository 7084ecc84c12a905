package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Rows on the logs of IIS, Kubernetes and RFC 5424. The peers neither follow a change of fields nor join partial lines,
// so the data has neither.
func init() {
	addLogData()
	const spaced = `pl.scan_csv("iis.log", separator=" ", has_header=False, comment_prefix="#", quote_char=None, infer_schema=False)`
	const readSpaced = `read_csv('iis.log', delim=' ', header=false, skip=2, quote='', all_varchar=true)`
	add(
		row{
			name: "mrmap: --from w3c", data: []string{"iis.log"}, atLeast: 2, ours: "mrmap --from w3c -f c-ip,sc-status,time-taken iis.log",
			peers: []peer{
				duckdb("", "SELECT #8, #10, #11 FROM "+readSpaced), polarsSink(spaced + `.select("column_8", "column_10", "column_11")`),
				{name: "mawk", command: `mawk -v 'OFS=\t' -v 'RS=\r\n' '!/^#/ { print $8, $10, $11 }' iis.log`},
			},
		},
		row{
			name: "mrreduce: --from w3c", data: []string{"iis.log"}, atLeast: 2, ours: "mrreduce --from w3c -k sc-status -a count,sum:time-taken iis.log",
			peers: []peer{
				duckdb("", "SELECT #10, count(*), sum(#11::INT) FROM "+readSpaced+" GROUP BY 1 ORDER BY 1"),
				polarsQuery(spaced + `.group_by("column_10").agg(pl.len(), c("column_11").cast(pl.Int64).sum()).sort("column_10")`),
			},
		},
		row{
			name: "mrmap: --from cri", data: []string{"pod.log"}, atLeast: 2, ours: "mrmap --from cri -f stream,message pod.log",
			peers: []peer{
				polarsSink(scanLines("pod.log") + `.select(c("line").str.splitn(" ", 4)).unnest("line").select("field_1", "field_3")`),
				{name: "cut", command: `cut -d' ' -f2,4- pod.log`, differs: true},
			},
		},
		row{
			name: "mrmap: --from syslog, RFC 5424", data: []string{"rfc5424.log"}, atLeast: 2, ours: "mrmap --from syslog -f host,program,pid rfc5424.log",
			peers: []peer{
				polarsSink(`pl.scan_csv("rfc5424.log", separator=" ", has_header=False, quote_char=None, infer_schema=False, truncate_ragged_lines=True)` +
					`.select("column_3", "column_4", "column_5")`),
				{name: "mawk", command: `mawk -v 'OFS=\t' '{ print $3, $4, $5 }' rfc5424.log`},
			},
		},
	)
}

func addLogData() {
	generated("iis.log", 2_500_000, func(rng *rand.Rand) func([]byte, int) []byte {
		request := webRequests(rng)
		return func(dst []byte, i int) []byte {
			if i == 0 {
				dst = append(dst, "#Software: Microsoft Internet Information Services 10.0\r\n"+
					"#Fields: date time s-ip cs-method cs-uri-stem s-port cs-username c-ip cs(User-Agent) sc-status time-taken\r\n"...)
			}
			r := request(i)
			return fmt.Appendf(dst, "%s 10.0.0.1 %s %s 443 - %s %s %d %d\r\n",
				r.time.Format(time.DateTime), r.method, r.url, r.ip, strings.ReplaceAll(r.agent, " ", "+"), r.status, r.size%900)
		}
	})
	withMessage := func(name string, start func(dst []byte, rng *rand.Rand, at time.Time, words []string) []byte) {
		generated(name, 4_000_000, func(rng *rand.Rand) func([]byte, int) []byte {
			words := vocabulary(rng, 2000)
			return func(dst []byte, i int) []byte {
				dst = start(dst, rng, time.Date(2026, 3, 1, 0, 0, i/30, rng.IntN(1e9), time.UTC), words)
				for range 4 + rng.IntN(12) {
					dst = append(append(dst, ' '), words[rng.IntN(len(words))]...)
				}
				return append(dst, '\n')
			}
		})
	}
	withMessage("pod.log", func(dst []byte, rng *rand.Rand, at time.Time, _ []string) []byte {
		return append(at.AppendFormat(dst, time.RFC3339Nano), []string{" stdout F GET", " stdout F POST", " stderr F PANIC"}[rng.IntN(3)]...)
	})
	withMessage("rfc5424.log", func(dst []byte, rng *rand.Rand, at time.Time, words []string) []byte {
		return fmt.Appendf(dst, "<%d>1 %s web%d %s %d - %s", rng.IntN(192), at.Format("2006-01-02T15:04:05.000000-07:00"),
			rng.IntN(40), words[rng.IntN(30)], rng.IntN(99_999), []string{"-", `[timeQuality tzKnown="1" isSynced="1"]`}[rng.IntN(2)])
	})
}
