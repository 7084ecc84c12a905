package main

import (
	"fmt"
	"strings"

	"mrtools/internal/hint"
)

// hitsTable has 30 columns of the kinds in ClickBench's table and in TPC-H's order lines, in order of time.
// u(n) is uniform in [0, 1), and skew(n, count) is a number below count of which the small ones are common.
const hitsTable = `CREATE MACRO u(i, n) AS hash(i * 64 + n) / 18446744073709551616.0::DOUBLE;
CREATE MACRO skew(i, n, count) AS floor(pow(count, u(i, n)))::BIGINT - 1;
CREATE MACRO word(n) AS md5(n::TEXT)[:3 + n % 7];
CREATE VIEW hits AS SELECT i // 4 AS order_id, (hash(i) >> 1)::BIGINT AS watch_id, (hash(skew(i, 1, 3000000)) >> 1)::BIGINT AS user_id,
	TIMESTAMP '2026-03-01' + to_seconds(i * 2592000 // ROWS) AS event_time, event_time::DATE AS event_day,
	DATE '2020-01-01' + floor(u(i, 2) * 2500)::INTEGER AS ship_day, skew(i, 3, 5000)::INTEGER AS region, skew(i, 4, 200)::INTEGER AS site,
	IF(u(i, 5) < 0.97, 0, skew(i, 6, 30))::SMALLINT AS ad_engine, (800 + 160 * skew(i, 7, 12))::SMALLINT AS width,
	(600 + 90 * skew(i, 8, 10))::SMALLINT AS height, (hash(skew(i, 9, 2000000)) >> 33)::INTEGER AS client_ip,
	[200, 200, 200, 200, 304, 404, 500][1 + skew(i, 10, 8)]::SMALLINT AS status, skew(i, 11, 30000)::INTEGER AS ms,
	skew(i, 12, 5000000) AS bytes, (1 + floor(u(i, 13) * 50))::INTEGER AS quantity, (u(i, 14) * 100000)::DECIMAL(15, 2) AS price,
	(floor(u(i, 15) * 11) / 100)::DECIMAL(15, 2) AS discount, (floor(u(i, 16) * 9) / 100)::DECIMAL(15, 2) AS tax,
	round(u(i, 17) * 100, 3) AS score, IF(u(i, 18) < 0.3, NULL, 18 + floor(u(i, 19) * 60))::INTEGER AS age, u(i, 20) < 0.2 AS mobile,
	['A', 'N', 'R'][1 + floor(u(i, 21) * 3)::INTEGER] AS flag, IF(u(i, 22) < 0.5, 'F', 'O') AS state,
	upper(word(skew(i, 23, 200))[:2]) AS country, 'Mozilla/5.0 (' || word(skew(i, 24, 300)) || ') Gecko/20100101' AS browser,
	IF(u(i, 25) < 0.9, NULL, 'phone ' || word(skew(i, 26, 150))) AS phone,
	IF(u(i, 27) < 0.85, NULL, word(skew(i, 28, 3000)) || ' ' || word(skew(i, 29, 500))) AS phrase,
	'https://' || word(skew(i, 30, 1000000) % 997) || '.example/' || word(skew(i, 30, 1000000)) || '/' || skew(i, 30, 1000000) AS url,
	word(skew(i, 31, 40000)) || ' ' || word(skew(i, 31, 40000) + 1) || ' - the news of the day' AS title
FROM range(ROWS) t(i);`

// A question is asked of both peers in the same SQL, in which hits is the file.
type question struct{ name, ours, sql string }

const top10 = " ORDER BY 2 DESC, 1 LIMIT 10"

var questions = []question{
	{"a bare count", "mrreduce", "SELECT count(*) FROM hits"},
	{"a count with a test", "mrreduce --if 'ad_engine!=0'", "SELECT count(*) FROM hits WHERE ad_engine <> 0"},
	{"one sum", "mrreduce -a sum:price", "SELECT sum(price) FROM hits"},
	{"three aggregates", "mrreduce -a sum:ad_engine,count,mean:width", "SELECT sum(ad_engine), count(*), avg(width) FROM hits"},
	{"a mean of doubles, and of a column with nulls", "mrreduce -a mean:score,mean:age", "SELECT avg(score), avg(age) FROM hits"},
	{"the least and the greatest", "mrreduce -a min:bytes,max:bytes", "SELECT min(bytes) AS a, max(bytes) AS b FROM hits"},
	{"distinct users", "mrreduce -a distinct:user_id", "SELECT count(DISTINCT user_id) FROM hits"},
	{"distinct phrases", "mrreduce --where phrase!= -a distinct:phrase", "SELECT count(DISTINCT phrase) FROM hits WHERE phrase IS NOT NULL"},
	{"a grouping with few keys", "mrreduce -k country -a count,sum:quantity", "SELECT country, count(*), sum(quantity) FROM hits GROUP BY 1 ORDER BY 1"},
	{"a grouping by a long text", "mrreduce -k browser -a count,max:bytes", "SELECT browser, count(*), max(bytes) FROM hits GROUP BY 1 ORDER BY 1"},
	{"a grouping of few rows", "mrreduce --if 'ad_engine!=0' -k ad_engine --top 10", "SELECT ad_engine, count(*) AS n FROM hits WHERE ad_engine <> 0 GROUP BY 1" + top10},
	{"the top regions by distinct users", "mrreduce -k region -a distinct:user_id --top 10", "SELECT region, count(DISTINCT user_id) AS n FROM hits GROUP BY 1" + top10},
	{"the top phrases", "mrreduce --where phrase!= -k phrase --top 10", "SELECT phrase, count(*) AS n FROM hits WHERE phrase IS NOT NULL GROUP BY 1" + top10},
	{"the top users", "mrreduce -k user_id --top 10", "SELECT user_id, count(*) AS n FROM hits GROUP BY 1" + top10},
	{"the top URLs", "mrreduce -k url --top 10", "SELECT url, count(*) AS n FROM hits GROUP BY 1" + top10},
	{"the top pairs of site and address", "mrreduce -k site,client_ip -a sum:bytes --top 10",
		"SELECT site, client_ip, sum(bytes) AS n FROM hits GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10"},
	{"a substring test", "mrreduce --where 'url~abc'", "SELECT count(*) FROM hits WHERE url LIKE '%abc%'"},
	{"the lengths of URLs by site", "mrreduce --set 'n=len(url)' -k site -a sum:n --top 10", "SELECT site, sum(length(url)) AS n FROM hits GROUP BY 1" + top10},
	{"the rows of one order, by its sorted key", "mrmap --where order_id=777777", "SELECT * FROM hits WHERE order_id = 777777"},
	{"one row, by a key in no order", "mrmap --if 'bytes==4000002' -f order_id,url", "SELECT order_id, url FROM hits WHERE bytes = 4000002"},
	{"one hour, grouped", "mrreduce --where 'event_time>=2026-03-10T09:00' --where 'event_time<2026-03-10T10:00' -k country -a count,sum:bytes",
		"SELECT country, count(*), sum(bytes) FROM hits WHERE event_time >= TIMESTAMP '2026-03-10 09:00:00' AND event_time < TIMESTAMP '2026-03-10 10:00:00' GROUP BY 1 ORDER BY 1"},
	{"a week's top titles of one site", "mrreduce --where site=3 --where 'event_day>=2026-03-08' --where 'event_day<=2026-03-14' -k title -a sum:ms --top 10",
		"SELECT title, sum(ms) AS n FROM hits WHERE site = 3 AND event_day >= DATE '2026-03-08' AND event_day <= DATE '2026-03-14' GROUP BY 1" + top10},
	{"a sum for each day", "mrreduce -k event_day -a sum:quantity", "SELECT event_day, sum(quantity) FROM hits GROUP BY 1 ORDER BY 1"},
	{"the ten dearest rows, all columns", "mrsort -k price:nr -k watch_id:n --limit 10", "SELECT * FROM hits ORDER BY price DESC, watch_id LIMIT 10"},
	{"TPC-H's query 6", `mrreduce --if 'ship_day>="2022-01-01" && ship_day<"2023-01-01" && discount>=0.05 && discount<=0.07 && quantity<24' -a 'sum:(price*discount)'`,
		"SELECT sum(price * discount) FROM hits WHERE ship_day >= DATE '2022-01-01' AND ship_day < DATE '2023-01-01' AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24"},
	{"TPC-H's query 1", "mrreduce --where 'ship_day<=2026-09-02' --set 'net=price*(1-discount)' --set 'charge=net*(1+tax)' -k flag,state" +
		" -a sum:quantity,sum:price,sum:net,sum:charge,mean:quantity,mean:price,mean:discount,count",
		"SELECT flag, state, sum(quantity) AS a, sum(price) AS b, sum(price * (1 - discount)) AS c, sum(price * (1 - discount) * (1 + tax)) AS d," +
			" avg(quantity) AS e, avg(price) AS f, avg(discount) AS g, count(*) FROM hits WHERE ship_day <= DATE '2026-09-02' GROUP BY 1, 2 ORDER BY 1, 2"},
}

// sameSpelling hides how the programs differ in printing times, and in rounding means and Polars' products.
const sameSpelling = `awk -F'\t' -v OFS='\t' '{for (i = 1; i <= NF; i++) if ($i ~ /^[0-9-]+[T ][0-9:.]+$/) $i = substr($i, 1, 10) substr($i, 12, 8);` +
	` else if ($i ~ /^[0-9]+\.[0-9]+$/ || $i ~ /^[0-9]+$/ && length($i) > 8 && length($i) < 16) $i = sprintf("%.5g", $i); print}'`

func init() {
	derived("hits-duckdb.parquet", `duckdb -c "`+strings.ReplaceAll(hitsTable, "ROWS", "${HITS_ROWS:-20000000}")+` COPY hits TO '$1' (FORMAT parquet)"`)
	derived("hits-polars.parquet", polars("pl.scan_parquet('hits-duckdb.parquet').sink_parquet(sys.argv[1])").command+` "$1"`, "hits-duckdb.parquet")
	for _, writer := range []string{"DuckDB", "Polars"} {
		file := "hits-" + strings.ToLower(writer) + ".parquet"
		for _, q := range questions {
			add(row{
				name: fmt.Sprintf("Parquet of %s: %s", writer, q.name), data: []string{file}, atLeast: 1, digest: sameSpelling,
				ours: q.ours + " --from parquet " + hint.Quote(file),
				peers: []peer{
					duckdb("", strings.Replace(q.sql, "FROM hits", "FROM '"+file+"'", 1)),
					polarsQuery(fmt.Sprintf("pl.SQLContext(hits=pl.scan_parquet(%q)).execute(%q)", file, q.sql)),
				},
			})
		}
	}

	derived("hits.csv", `duckdb -c "COPY (FROM 'hits-duckdb.parquet' LIMIT 2000000) TO '$1' (FORMAT csv)"`, "hits-duckdb.parquet")
	for _, file := range []string{"hits.csv", "sales.csv"} {
		add(row{
			name: "mrmap: " + file + " to Parquet", data: []string{file}, atLeast: 1.5, before: "rm -f out.parquet",
			digest: `cat; duckdb -csv -c "SELECT count(*), sum(#1), sum(quantity) FROM 'out.parquet'"`, // cat waits for the writer
			ours:   "mrmap --csv -o out.parquet " + file,
			peers: []peer{
				{name: "DuckDB", command: `duckdb -c "COPY (FROM '` + file + `') TO 'out.parquet'"`},
				polars("pl.scan_csv('" + file + "', try_parse_dates=True).sink_parquet('out.parquet', compression='snappy')"),
			},
		})
	}
}
