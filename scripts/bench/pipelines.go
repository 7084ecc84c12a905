package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Whole reports on a shop's three CSV files, each beside one statement of SQL.
func init() {
	generated("shop-sales.csv", 1+shopSales, headed("id,day,customer,product,qty,price,channel,status", saleLines))
	generated("shop-customers.csv", 1+shopCustomers, headed("customer,name,region,segment", customerLines))
	generated("shop-products.csv", 1+shopProducts, headed("product,title,category,cost", productLines))

	addPipeline("two joins, a grouping and a top 10",
		`mrmap --from csv -H -f customer,product,qty,price shop-sales.csv | mrjoin -H --from tsv,csv -k customer - shop-customers.csv |
		mrjoin -H --from tsv,csv -k product - shop-products.csv | mrreduce -H -k region,category -a 'margin=sum:((price-cost)*qty)' |
		mrsort -H -k margin:nr --limit 10`,
		`SELECT region, category, sum((price - cost) * qty) AS margin FROM sales JOIN customers USING (customer) JOIN products USING (product)
		GROUP BY ALL ORDER BY margin DESC LIMIT 10`)
	addPipeline("a join, daily sums, their changes and a top 20",
		`mrjoin --from csv -H -k product shop-sales.csv shop-products.csv | mrreduce -H -k category,day -a 'revenue=sum:(price*qty)' |
		mrwindow -H -k category --order day --set 'change=revenue-lag(revenue)' --set 'week=moving_sum(revenue,7)' |
		mrsort -H -k change:nr --limit 20`,
		`SELECT *, revenue - lag(revenue) OVER days AS change, sum(revenue) OVER (days ROWS 6 PRECEDING) AS week
		FROM (SELECT category, day, sum(price * qty) AS revenue FROM sales JOIN products USING (product) GROUP BY ALL)
		WINDOW days AS (PARTITION BY category ORDER BY day) ORDER BY change DESC LIMIT 20`)
	addPipeline("a filter, a join, a grouping, each region's three best, and their titles",
		`mrmap --from csv -H --where status=paid --where 'day>=2026-07-01' -f customer,product,qty,price shop-sales.csv |
		mrjoin -H --from tsv,csv -k customer - shop-customers.csv | mrreduce -H -k region,product -a 'revenue=sum:(price*qty)' |
		mrwindow -H -k region --order revenue:nr --set 'place=rank()' --if 'place<=3' |
		mrjoin -H --from tsv,csv -k product - shop-products.csv | mrmap -H -f region,title,place,revenue`,
		`SELECT region, title, place, revenue FROM (
		SELECT region, product, sum(price * qty) AS revenue, rank() OVER (PARTITION BY region ORDER BY revenue DESC) AS place
		FROM sales JOIN customers USING (customer) WHERE status = 'paid' AND day >= '2026-07-01' GROUP BY region, product QUALIFY place <= 3
		) JOIN products USING (product)`)
	addPipeline("each sale beside the customer's last, a join and a grouping",
		`mrwindow --from csv -H -k customer --order id:n --set 'rise=price-lag(price)' -f customer,channel,rise shop-sales.csv |
		mrjoin -H --from tsv,csv -k customer - shop-customers.csv | mrreduce -H -k segment,channel -a sales=count,rise=mean:rise`,
		`SELECT segment, channel, count(*) AS sales, avg(rise) AS rise
		FROM (SELECT customer, channel, price - lag(price) OVER (PARTITION BY customer ORDER BY id) AS rise FROM sales)
		JOIN customers USING (customer) GROUP BY ALL`)
	addPipeline("customers' totals, a filter, a join, medians and shares",
		`mrreduce --from csv -H -k customer -a 'orders=count,spent=sum:(price*qty)' shop-sales.csv | mrmap -H --where 'orders>=10' |
		mrjoin -H --from tsv,csv -k customer - shop-customers.csv | mrreduce -H -k region,segment -a total=sum:spent,usual=median:spent |
		mrwindow -H -k region --set 'share=total/group_sum(total)'`,
		`SELECT region, segment, sum(spent) AS total, median(spent::DOUBLE) AS usual, total / sum(total) OVER (PARTITION BY region) AS share
		FROM (SELECT customer, count(*) AS orders, sum(price * qty) AS spent FROM sales GROUP BY ALL HAVING orders >= 10)
		JOIN customers USING (customer) GROUP BY region, segment`)
}

// addPipeline takes a report whose first two columns are texts, and whose others are numbers.
func addPipeline(name, ours, query string) {
	tables := "WITH "
	for _, table := range [][2]string{
		{"sales", "id: 'BIGINT', day: 'DATE', customer: 'INTEGER', product: 'VARCHAR', qty: 'INTEGER', price: 'DECIMAL(9,2)', channel: 'VARCHAR', status: 'VARCHAR'"},
		{"customers", "customer: 'INTEGER', name: 'VARCHAR', region: 'VARCHAR', segment: 'VARCHAR'"},
		{"products", "product: 'VARCHAR', title: 'VARCHAR', category: 'VARCHAR', cost: 'DECIMAL(9,2)'"},
	} {
		tables += fmt.Sprintf("%s AS (FROM read_csv('shop-%[1]s.csv', header=true, auto_detect=false, columns={%s})), ", table[0], table[1])
	}
	add(row{
		name: "pipeline: " + name, data: []string{"shop-sales.csv", "shop-customers.csv", "shop-products.csv"}, atLeast: 3,
		ours: ours + " --to csv", peers: []peer{duckdbCSV(anyOrder, strings.TrimSuffix(tables, ", ")+" "+query)},
		digest: `tail -n +2 | tr , '\t' | ` + keepDigits(3) + " | sort",
	})
}

const (
	shopSales     = 8_000_000
	shopCustomers = 500_000
	shopProducts  = 20_000
)

// headed puts a header before the lines of a generator.
func headed(header string, setUp func(*rand.Rand) func([]byte, int) []byte) func(*rand.Rand) func([]byte, int) []byte {
	return func(rng *rand.Rand) func([]byte, int) []byte {
		appendLine := setUp(rng)
		return func(dst []byte, i int) []byte {
			if i == 0 {
				return append(dst, header+"\n"...)
			}
			return appendLine(dst, i-1)
		}
	}
}

// saleLines makes a year of sales, in order of time. Some products sell far better than others.
func saleLines(rng *rand.Rand) func([]byte, int) []byte {
	channels := strings.Fields("web app store phone")
	statuses := strings.Fields("paid paid paid paid open refunded")
	return func(dst []byte, i int) []byte {
		day := time.Date(2026, 1, 1+i*365/shopSales, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		return fmt.Appendf(dst, "%d,%s,%d,P%05d,%d,%d.%02d,%s,%s\n", 10_000_000+i, day, rng.IntN(shopCustomers), rng.IntN(1+rng.IntN(shopProducts)),
			1+rng.IntN(9), 20+rng.IntN(500), rng.IntN(100), channels[rng.IntN(len(channels))], statuses[rng.IntN(len(statuses))])
	}
}

func customerLines(rng *rand.Rand) func([]byte, int) []byte {
	names := vocabulary(rng, 5000)
	regions := vocabulary(rng, 25)
	segments := strings.Fields("home school shop firm")
	return func(dst []byte, i int) []byte {
		return fmt.Appendf(dst, "%d,\"%s, %s\",%s,%s\n", i, names[rng.IntN(len(names))], names[rng.IntN(len(names))],
			regions[rng.IntN(len(regions))], segments[rng.IntN(len(segments))])
	}
}

func productLines(rng *rand.Rand) func([]byte, int) []byte {
	words, categories := vocabulary(rng, 2000), vocabulary(rng, 40)
	return func(dst []byte, i int) []byte {
		return fmt.Appendf(dst, "P%05d,%s %s,%s,%d.%02d\n", i, words[rng.IntN(len(words))], words[rng.IntN(len(words))],
			categories[rng.IntN(len(categories))], 5+rng.IntN(100), rng.IntN(100))
	}
}
