package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// ordersAsText spares Polars the parsing of fields that it only copies.
const ordersAsText = "id=pl.String, country=pl.String, price=pl.String, url=pl.String, version=pl.String, ratio=pl.String"

const ordersNames = "id, country, price, url, version, ratio"

// These read an access log as CSV with spaces for commas, and print the address, the status and the size.
var (
	polarsAccessLog = polarsSink(`pl.scan_csv("access.log", separator=" ", has_header=False, infer_schema=False).select(pl.nth(0, 6, 7))`)
	qsvAccessLog    = qsvTSV("select -n -d ' ' 1,7,8 access.log")
)

func init() {
	addMapData()
	job := func(name string, atLeast float64, file, args string, peers ...peer) row {
		for i := range peers {
			peers[i].command = strings.ReplaceAll(peers[i].command, "INPUT", file)
		}
		return row{name: "mrmap: " + name, data: []string{file}, atLeast: atLeast, ours: "mrmap " + args + " " + file, peers: peers}
	}
	by := func(name, command string) peer { return peer{name: name, command: command} }
	orders := func(files, steps string) peer { return polarsSink(scanTSV(files, ordersAsText) + steps) }
	const twoFields = `.select("price", "id")`
	selects := func(name string, atLeast float64, file, fields string, frame peer) row {
		return job(name, atLeast, file, "-f "+fields, by("tsv-select", "tsv-select -f "+fields+" INPUT"), frame, qsvTSV("select -n "+fields+" INPUT"))
	}
	decompressed := func(name string, atLeast float64, data, files string, decompressors ...string) row {
		r := row{name: "mrmap: -f, " + name, data: []string{data}, atLeast: atLeast, ours: "mrmap -f 3,1 " + files, peers: []peer{orders(files, twoFields)}}
		for _, program := range decompressors {
			r.peers = append(r.peers, by(program+" into tsv-select", program+" -dc "+files+" | tsv-select -f 3,1"))
		}
		return r
	}
	const (
		logGroups = `^(\S+) .*"(GET|POST) (/\w+)\S* [^"]*" (5\d\d) `
		wordList  = `(?i)wp-login|passwd|sqlmap|nikto|id=77777`
		awk       = `mawk -F'\t' '$3 > 5000 { print $2, $4 }'`
	)
	add(selects("-f of two fields", 2, "orders.tsv", "3,1", orders("INPUT", twoFields)),
		job("-f of two fields, beside wc -l", 0, "orders.tsv", "-f 3,1", peer{name: "wc -l", command: "wc -l INPUT", differs: true}),
		selects("-f, 200 columns", 0, "wide.tsv", "3,150",
			polarsSink(`pl.scan_csv("INPUT", separator="\t", has_header=False, quote_char=None, infer_schema=False).select(pl.nth(2, 149))`)),
		row{
			name: "mrmap: -f, 10,000 small files", data: []string{"orders.small"}, ours: "mrmap -f 3,1 orders.small/*",
			peers: []peer{by("tsv-select", "tsv-select -f 3,1 orders.small/*"), orders("orders.small/*", twoFields)},
		},
		job("numeric --where", 2, "orders.tsv", "--where '3>9000'", by("tsv-filter", "tsv-filter --gt 3:9000 INPUT"),
			orders("INPUT", `.filter(c("price").cast(pl.Float64) > 9000)`), qsvSQL("INPUT", ordersNames, "SELECT * FROM t WHERE price > 9000")),
		// grep stops at its first match if it sees that its output is /dev/null.
		job("--where with ~", 1, "orders.tsv", `--where '4~/[a-m]+/[0-9]*7$'`,
			by("mawk", `mawk -F'\t' '$4 ~ /\/[a-m]+\/[0-9]*7$/' INPUT`),
			by("grep -E", `grep -E $'/[a-m]+/[0-9]*7\t' INPUT | cat`), by("grep -P", `grep -P '/[a-m]+/[0-9]*7\t' INPUT | cat`),
			orders("INPUT", `.filter(c("url").str.contains("/[a-m]+/[0-9]*7$"))`), qsvTSV(`search -n -s 4 '/[a-m]+/[0-9]*7$' INPUT`)),
		job("--where with ~, a literal", 1, "orders.tsv", `--where '4~/777'`,
			by("mawk", `mawk -F'\t' '$4 ~ /\/777/' INPUT`), by("grep", `grep -F /777 INPUT | cat`),
			orders("INPUT", `.filter(c("url").str.contains("/777", literal=True))`), qsvTSV("search -n -s 4 --literal /777 INPUT")),
		job("--match, a case-blind list of words", 1, "access.log", "--match '"+wordList+"'",
			by("ripgrep", "rg '"+wordList+"' INPUT | cat"), by("grep -iE", "grep -iE '"+wordList[len("(?i)"):]+"' INPUT | cat")),
		job("--match", 1, "access.log", "--match '"+logGroups+"'",
			by("perl", `perl -ne 'print "$1\t$2\t$3\t$4\n" if m{`+logGroups+`}' INPUT`),
			by("mawk", `mawk -v 'OFS=\t' '$9 ~ /^5/ && $6 ~ /^"(GET|POST)$/ { match($7, /^\/[a-z]+/); print $1, substr($6, 2), substr($7, 1, RLENGTH), $9 }' INPUT`),
			polarsSink(scanLines("INPUT")+`.filter(c("line").str.contains(r"""\x22 5\d\d """)).select(c("line").str.extract_groups(r"""(?-u)`+
				strings.NewReplacer(`\S`, `[!-~]`, `.*`, `[ -~]*`, `[^"]`, `[ !#-~]`).Replace(logGroups)+`""")).unnest("line").drop_nulls()`)),
		job("--from csv, quoted fields", 2, "quoted.csv", "--from csv", by("csv2tsv", "csv2tsv INPUT"),
			polarsSink(`pl.scan_csv("INPUT", has_header=False, infer_schema=False)`), peer{name: "qsv", command: `qsv fmt -t '\t' --quote-never INPUT`}),
		job("--from json, two fields", 1, "requests.jsonl", "--from json -f req.url,ms",
			duckdb("", `SELECT req.url, ms FROM read_ndjson('INPUT', columns={req: 'STRUCT(url VARCHAR)', ms: 'BIGINT'})`),
			polarsSink(`pl.scan_ndjson("INPUT", schema={"req": pl.Struct({"url": pl.String}), "ms": pl.Int64}).select(c("req").struct.field("url"), "ms")`),
			by("Miller", "mlr --ijsonl --otsv --headerless-tsv-output flatten then cut -o -f req.url,ms INPUT")),
		job("--from clf", 2, "access.log", "--from clf -f ip,status,bytes", by("mawk", `mawk -v 'OFS=\t' '{ print $1, $9, $10 }' INPUT`),
			polarsAccessLog, qsvAccessLog),
		job("-c with awk", 2, "orders.tsv", fmt.Sprintf("-c $'%s'", strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(awk)),
			by("parallel --pipe", "parallel --pipe -k --block 16M -q "+awk+" <INPUT")),
		decompressed("one gzip file", 1.5, "orders.tsv.gz", "orders.tsv.gz", "gzip", "pigz"),
		decompressed("64 gzip files", 1.5, "orders.gz", "orders.gz/*", "gzip", "pigz"),
		decompressed("one zstd file", 1, "orders.tsv.zst", "orders.tsv.zst", "zstd"),
		decompressed("64 zstd files", 1, "orders.zst", "orders.zst/*", "zstd"),
		row{
			name: "mrsplit: 16 hash partitions", data: []string{"orders.tsv"}, atLeast: 2,
			before: "rm -rf parts.out; mkdir parts.out; sync",
			ours:   "mrsplit -d parts.out -n 16 -k 4 orders.tsv; echo parts.out/part*",
			peers:  []peer{by("tsv-split, then sync", "tsv-split --dir parts.out -n 16 -k 4 orders.tsv; sync parts.out/* parts.out; echo parts.out/part*")},
			digest: "xargs cat | sort -S2G",
		},
	)
}

func addMapData() {
	derived("orders.tsv.gz", `pigz <orders.tsv >"$1"`, "orders.tsv")
	derived("orders.tsv.zst", `zstd -q <orders.tsv >"$1"`, "orders.tsv")
	derived("orders.gz", `mkdir "$1"; split -n l/64 --filter='pigz >$FILE.gz' orders.tsv "$1/"`, "orders.tsv")
	derived("orders.zst", `mkdir "$1"; split -n l/64 --filter='zstd -q >$FILE.zst' orders.tsv "$1/"`, "orders.tsv")
	derived("orders.small", `mkdir "$1"; head -n 400000 orders.tsv >"$1.all"; split -a 3 -l 40 "$1.all" "$1/"; rm "$1.all"`, "orders.tsv")
	generated("wide.tsv", 460_000, func(rng *rand.Rand) func([]byte, int) []byte {
		return func(dst []byte, _ int) []byte {
			for range 200 {
				dst = append(appendRandom(dst, rng, "0123456789", 1+rng.IntN(7)), '\t')
			}
			return append(dst[:len(dst)-1], '\n')
		}
	})
	generated("quoted.csv", 5_000_000, quotedLines)
	generated("requests.jsonl", 2_000_000, requestLines)
	generated("access.log", 2_200_000, accessLines)
}

// quotedLines makes rows with two quoted fields: one holds a comma, and the other now and then quotes.
func quotedLines(rng *rand.Rand) func([]byte, int) []byte {
	words := vocabulary(rng, 10_000)
	word := func() string { return words[rng.IntN(len(words))] }
	return func(dst []byte, i int) []byte {
		quote := ""
		if rng.IntN(5) == 0 {
			quote = `""`
		}
		return fmt.Appendf(dst, "%d,\"%s, %s\",%s@%s.com,%d.%02d,\"%s %s%s%s %s %s\",2026-%02d-%02d\n", i, word(), word(), word(), word(),
			rng.IntN(1000), rng.IntN(100), word(), quote, word(), quote, word(), word(), 1+rng.IntN(12), 1+rng.IntN(28))
	}
}

// webRequest is one of a day's requests to a web server.
type webRequest struct {
	ip, method, url, agent string
	time                   time.Time
	status, size           int
}

func webRequests(rng *rand.Rand) func(i int) webRequest {
	words := vocabulary(rng, 2000)
	methods := strings.Fields("GET GET GET GET POST HEAD")
	statuses := []int{200, 200, 200, 200, 200, 200, 301, 404, 500, 503}
	agents := []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", "curl/8.5.0",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36",
	}
	return func(i int) webRequest {
		return webRequest{
			ip:     fmt.Sprintf("10.%d.%d.%d", rng.IntN(256), rng.IntN(256), rng.IntN(256)),
			method: methods[rng.IntN(len(methods))], agent: agents[rng.IntN(len(agents))],
			url:    fmt.Sprintf("/%s/%s?id=%d", words[rng.IntN(20)], words[rng.IntN(len(words))], rng.IntN(100_000)),
			time:   time.Date(2026, 3, 1, 0, 0, i/30, 0, time.UTC),
			status: statuses[rng.IntN(len(statuses))], size: rng.IntN(100_000),
		}
	}
}

func accessLines(rng *rand.Rand) func([]byte, int) []byte {
	request := webRequests(rng)
	return func(dst []byte, i int) []byte {
		r := request(i)
		return fmt.Appendf(dst, "%s - - [%s] \"%s %s HTTP/1.1\" %d %d \"https://www.example.com/\" %q\n",
			r.ip, r.time.Format("02/Jan/2006:15:04:05 -0700"), r.method, r.url, r.status, r.size, r.agent)
	}
}

func requestLines(rng *rand.Rand) func([]byte, int) []byte {
	request := webRequests(rng)
	return func(dst []byte, i int) []byte {
		r := request(i)
		return fmt.Appendf(dst, `{"time":%q,"ip":%q,"req":{"method":%q,"url":%q,"agent":%q},"status":%d,"tags":["web","eu"],"ms":%d}`+"\n",
			r.time.Format(time.RFC3339), r.ip, r.method, r.url, r.agent, r.status, r.size%900)
	}
}
