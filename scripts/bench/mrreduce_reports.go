package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

func init() {
	generated("lineitems.tsv", 6_000_000, lineItemLines)
	generated("hits.tsv", 5_000_000, hitLines)
	generated("sales.csv", 1+10_000_000, salesLines)
	add(pricingRow(), errorRateRow(), sessionsRow(), csvGroupingRow(), jsonGroupingRow())
}

// keepDigits makes results comparable from a field on: the peers add floats, and print each in its own way.
func keepDigits(firstNumber int) string {
	return fmt.Sprintf(`awk -F '\t' -v OFS='\t' '{ for (i = %d; i <= NF; i++) $i = sprintf("%%.6g", $i * 1.00000001234 + 0); print }'`, firstNumber)
}

// pricingRow has the shape of TPC-H's first query. Polars adds floats, which is its fastest way, and not exact.
func pricingRow() row {
	const names = "o p s n quantity price discount tax flag status shipped committed received instructions mode comment"
	var duckColumns, polarsColumns []string
	for i, name := range strings.Fields(names) {
		duckType, polarsType := "VARCHAR", "String"
		if i >= 4 && i < 8 {
			duckType, polarsType = "DECIMAL(15,2)", "Float64"
		}
		duckColumns = append(duckColumns, name+": '"+duckType+"'")
		polarsColumns = append(polarsColumns, name+"=pl."+polarsType)
	}
	return row{
		name: "mrreduce: pricing report of 6 million order lines", data: []string{"lineitems.tsv"}, atLeast: 2, digest: keepDigits(3),
		ours: `mrreduce --if '$11<="1998-09-02"' --set 'net=$6*(1-$7)' --set 'charge=net*(1+$8)' -k9,10 ` +
			"-a sum:5,sum:6,sum:net,sum:charge,mean:5,mean:6,mean:7,count lineitems.tsv",
		peers: []peer{
			duckdb("", "SELECT flag, status, sum(quantity), sum(price), sum(price * (1 - discount)), sum(price * (1 - discount) * (1 + tax)), "+
				"avg(quantity), avg(price), avg(discount), count(*) FROM "+readTSV("lineitems.tsv", strings.Join(duckColumns, ", "))+
				" WHERE shipped <= '1998-09-02' GROUP BY ALL ORDER BY ALL"),
			polarsQuery(scanTSV("lineitems.tsv", strings.Join(polarsColumns, ", ")) + `.filter(c("shipped") <= "1998-09-02")` +
				`.with_columns(net=c("price") * (1 - c("discount"))).group_by("flag", "status").agg(a=c("quantity").sum(), b=c("price").sum(), d=c("net").sum(), ` +
				`e=(c("net") * (1 + c("tax"))).sum(), f=c("quantity").mean(), g=c("price").mean(), h=c("discount").mean(), i=pl.len()).sort("flag", "status")`),
		},
	}
}

const (
	hitsColumns       = "t: 'TIMESTAMP', visitor: 'VARCHAR', url: 'VARCHAR', status: 'INTEGER', ms: 'INTEGER'"
	hitsPolarsColumns = "t=pl.String, visitor=pl.String, url=pl.String, status=pl.Int32, ms=pl.Int32"
)

func errorRateRow() row {
	return row{
		name: "mrreduce: rewrite 5 million URLs, then the error rate of each", data: []string{"hits.tsv"}, atLeast: 2, digest: keepDigits(2),
		ours: `mrreduce --set 'route=gsub($3,"[0-9]+","N")' --set 'failed=$4>=500' -k route -a count,mean:failed hits.tsv`,
		peers: []peer{
			duckdb("", "SELECT regexp_replace(url, '[0-9]+', 'N', 'g'), count(*), avg((status >= 500)::INTEGER) FROM "+readTSV("hits.tsv", hitsColumns)+" GROUP BY 1 ORDER BY 1"),
			polarsQuery(scanTSV("hits.tsv", hitsPolarsColumns) +
				`.group_by(c("url").str.replace_all("[0-9]+", "N")).agg(pl.len(), (c("status") >= 500).mean()).sort("url")`),
		},
	}
}

func sessionsRow() row {
	const stamp = "%Y-%m-%dT%H:%M:%SZ"
	return row{
		name: "mrreduce: sessions per user, of 5 million requests", data: []string{"hits.tsv"}, atLeast: 2,
		ours: "mrreduce --time 1 --session 30m -k2 -a count,sum:5 hits.tsv",
		peers: []peer{
			duckdb("", "SELECT strftime(a, '"+stamp+"'), strftime(z, '"+stamp+"'), visitor, n, ms FROM (SELECT min(t) AS a, max(t) AS z, visitor, count(*) AS n, sum(ms) AS ms FROM "+
				"(SELECT *, sum(opens) OVER (PARTITION BY visitor ORDER BY t) AS number FROM "+
				"(SELECT t, visitor, ms, coalesce(t > lag(t) OVER (PARTITION BY visitor ORDER BY t) + INTERVAL 30 MINUTE, true)::INTEGER AS opens FROM "+
				readTSV("hits.tsv", hitsColumns)+")) GROUP BY visitor, number ORDER BY a, visitor)"),
			polarsQuery(scanTSV("hits.tsv", hitsPolarsColumns) + `.select(c("t").str.to_datetime("` + stamp + `", time_unit="ms"), c("visitor").cast(pl.Categorical), "ms")` +
				`.with_columns(id=c("visitor").to_physical()).sort("id", "t")` +
				`.with_columns(number=((c("id") != c("id").shift()) | (c("t").diff() > pl.duration(minutes=30))).fill_null(True).cum_sum())` +
				`.set_sorted("number").group_by("number").agg(a=c("t").min(), z=c("t").max(), visitor=c("visitor").first().cast(pl.String), n=pl.len(), ms=c("ms").sum())` +
				`.sort("a", "visitor").select(c("a", "z").dt.to_string("` + stamp + `"), "visitor", "n", "ms")`),
		},
	}
}

func csvGroupingRow() row {
	const query = "SELECT store, count(*) AS count, sum(amount) AS amount_sum FROM %s GROUP BY store ORDER BY store"
	const columns = "id: 'BIGINT', store: 'VARCHAR', product: 'VARCHAR', quantity: 'INTEGER', amount: 'DECIMAL(9,2)', day: 'VARCHAR'"
	return row{
		name: "mrreduce: --csv, 10 million rows and 100 keys", data: []string{"sales.csv"}, atLeast: 4,
		digest: `tr , '\t' | grep -v amount_sum | ` + keepDigits(2),
		ours:   "mrreduce --csv -k store -a count,sum:amount sales.csv",
		peers: []peer{
			duckdb("", fmt.Sprintf(query, "read_csv('sales.csv', header=true, auto_detect=false, columns={"+columns+"})")),
			polarsQuery(`pl.scan_csv("sales.csv").group_by("store").agg(pl.len(), c("amount").sum()).sort("store")`),
			{name: "qsv", command: "qsv sqlp --quiet sales.csv '" + fmt.Sprintf(query, "sales") + "'"},
		},
	}
}

func jsonGroupingRow() row {
	return row{
		name: "mrreduce: --from json, a nested key and a sum", data: []string{"requests.jsonl"}, atLeast: 1.5,
		ours: "mrreduce --from json -k req.method -a count,sum:ms requests.jsonl",
		peers: []peer{
			duckdb("", "SELECT req.method, count(*), sum(ms) FROM read_ndjson('requests.jsonl', columns={req: 'STRUCT(method VARCHAR)', ms: 'INTEGER'}) GROUP BY 1 ORDER BY 1"),
			polarsQuery(`pl.scan_ndjson("requests.jsonl", schema=dict(req=pl.Struct(dict(method=pl.String)), ms=pl.Int64))` +
				`.group_by(c("req").struct.field("method")).agg(pl.len(), c("ms").sum()).sort("method")`),
		},
	}
}

// lineItemLines makes order lines of 16 fields and about 125 bytes.
func lineItemLines(rng *rand.Rand) func([]byte, int) []byte {
	words, days := vocabulary(rng, 300), make([]string, 2600)
	for i := range days {
		days[i] = time.Date(1992, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	instructions := []string{"HAND OVER IN PERSON", "LEAVE AT DOOR", "NONE", "PAY ON RECEIPT"}
	modes := strings.Fields("AIR BOAT COURIER MAIL RAIL TRUCK")
	word := func() string { return words[rng.IntN(len(words))] }
	return func(dst []byte, i int) []byte {
		day := rng.IntN(2500)
		quantity := 1 + rng.IntN(50)
		flag := byte('N')
		status := byte('O')
		if day < 1250 {
			flag = "AR"[rng.IntN(2)]
		}
		if day < 1265 {
			status = 'F'
		}
		cents := quantity * (90_000 + rng.IntN(120_000))
		return fmt.Appendf(dst, "%d\t%d\t%d\t%d\t%d\t%d.%02d\t0.%02d\t0.%02d\t%c\t%c\t%s\t%s\t%s\t%s\t%s\t%s %s %s %s\n",
			i/4*4+1, rng.IntN(200_000), rng.IntN(10_000), 1+i%4, quantity, cents/100, cents%100, rng.IntN(11), rng.IntN(9), flag, status,
			days[day], days[day+rng.IntN(60)], days[day+rng.IntN(30)], instructions[rng.IntN(len(instructions))], modes[rng.IntN(len(modes))],
			word(), word(), word(), word())
	}
}

// hitLines makes a week of requests, in order of time: 200,000 users who come for a few pages at a time,
// and URLs that are 500 routes once their numbers are gone.
func hitLines(rng *rand.Rand) func([]byte, int) []byte {
	words, online := vocabulary(rng, 25), make([]int, 500)
	for i := range online {
		online[i] = rng.IntN(200_000)
	}
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	return func(dst []byte, i int) []byte {
		user, status := &online[rng.IntN(len(online))], 200
		if rng.IntN(8) == 0 {
			*user = rng.IntN(200_000)
		}
		if rng.IntN(30) == 0 {
			status = []int{301, 404, 500, 503}[rng.IntN(4)]
		}
		dst = start.Add(time.Duration(i)*120*time.Millisecond).AppendFormat(dst, time.RFC3339)
		return fmt.Appendf(dst, "\tu%d\t/api/v%d/%s/%d/%s/%d\t%d\t%d\n", *user, 1+rng.IntN(3), words[rng.IntN(20)], rng.IntN(1_000_000),
			words[rng.IntN(len(words))], rng.IntN(1000), status, int(rng.ExpFloat64()*200))
	}
}

// salesLines makes CSV with a header. One product in ten has a comma in its name, and so is in quotes.
func salesLines(rng *rand.Rand) func([]byte, int) []byte {
	products := vocabulary(rng, 5000)
	for i := 0; i < len(products); i += 10 {
		products[i] = `"` + products[i] + `, large"`
	}
	return func(dst []byte, i int) []byte {
		if i == 0 {
			return append(dst, "id,store,product,quantity,amount,day\n"...)
		}
		return fmt.Appendf(dst, "%d,store%03d,%s,%d,%d.%02d,2026-%02d-%02d\n", i, rng.IntN(100), products[rng.IntN(len(products))],
			1+rng.IntN(9), rng.IntN(500), rng.IntN(100), 1+rng.IntN(12), 1+rng.IntN(28))
	}
}
