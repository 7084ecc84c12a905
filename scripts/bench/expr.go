package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const shipments = "shipments.tsv"

// columnType is what DuckDB and Polars call a type.
type columnType struct{ sql, frame string }

func init() {
	generated(shipments, 6_000_000, shipmentLines)
	whole := columnType{"BIGINT", "pl.Int64"}
	add(
		shipmentJob("--if with five tests", `--if '$3 in ("EU","US","BR") and ($5>=25 or $7<3) and $4!="AIR" and $8>100'`,
			`SELECT * FROM INPUT WHERE region IN ('EU','US','BR') AND (qty >= 25 OR discount < 3) AND mode != 'AIR' AND weight > 100`,
			`.filter(c("region").is_in(["EU","US","BR"]) & ((c("qty") >= 25) | (c("discount") < 3)) & (c("mode") != "AIR") & (c("weight") > 100))`,
			map[string]columnType{"qty": whole, "discount": whole, "weight": whole}),
		shipmentJob("--set, parse and reformat a time", `--set 'at=strftime(time($2),"%d/%m/%Y %H:%M")' -f 1,at`,
			`SELECT id, strftime(time, '%d/%m/%Y %H:%M') FROM INPUT`,
			`.select("id", c("time").str.to_datetime("%Y-%m-%dT%H:%M:%S", cache=False).dt.strftime("%d/%m/%Y %H:%M"))`,
			map[string]columnType{"time": {"TIMESTAMP", "pl.String"}}),
		shipmentJob("--set, three computed fields",
			`--set 'net=round($6*$5*(1-$7/100),2)' --set 'load=$5*$8' --set 'lane=concat(lower($3),"-",$4)' -f 1,net,load,lane`,
			`SELECT id, round(price * qty * (100 - discount) * 0.01, 2), qty * weight, lower(region) || '-' || mode FROM INPUT`,
			`.select("id", ((c("price") * c("qty") * (100 - c("discount"))).cast(pl.Decimal(18,4)) / 100).round(2, mode="half_away_from_zero").cast(pl.Decimal(18,2)), `+
				`c("qty") * c("weight"), c("region").str.to_lowercase() + "-" + c("mode"))`,
			map[string]columnType{"qty": {"TINYINT", whole.frame}, "discount": {"TINYINT", whole.frame}, "weight": {"INTEGER", whole.frame},
				"price": {"DECIMAL(6,2)", "pl.Decimal(12,2)"}}),
	)
}

// shipmentJob has the peers read as text every column that has no type here, which is fastest for them.
func shipmentJob(name, args, query, frame string, types map[string]columnType) row {
	const names = "id time region mode qty price discount weight url"
	var columns, schema []string
	for column := range strings.FieldsSeq(names) {
		kind := cmp.Or(types[column], columnType{"VARCHAR", "pl.String"})
		columns = append(columns, fmt.Sprintf("%s: '%s'", column, kind.sql))
		schema = append(schema, fmt.Sprintf("%q: %s", column, kind.frame))
	}
	return row{name: "mrmap: " + name, data: []string{shipments}, atLeast: 2, ours: "mrmap " + args + " " + shipments, peers: []peer{
		duckdb("", strings.ReplaceAll(query, "INPUT", readTSV(shipments, strings.Join(columns, ", ")))),
		polarsSink(fmt.Sprintf(`pl.scan_csv(%q, separator="\t", has_header=False, quote_char=None, schema={%s})%s`, shipments, strings.Join(schema, ", "), frame)),
		qsvSQL(shipments, strings.ReplaceAll(names, " ", ", "), strings.NewReplacer("INPUT", "t", "strftime(time,", "strftime(time::timestamp,").Replace(query)),
	}}
}

func shipmentLines(rng *rand.Rand) func([]byte, int) []byte {
	words := vocabulary(rng, 200)
	regions, modes := strings.Fields("EU US BR IN CN JP"), strings.Fields("AIR RAIL SHIP TRUCK MAIL")
	return func(dst []byte, i int) []byte {
		at := time.Date(2026, 1, 1, 0, 0, rng.IntN(365*86400), 0, time.UTC)
		return fmt.Appendf(dst, "%d\t%s\t%s\t%s\t%d\t%d.%02d\t%d\t%d\t/%s/%d/%s?page=%d\n", i, at.Format("2006-01-02T15:04:05"),
			regions[rng.IntN(len(regions))], modes[rng.IntN(len(modes))], 1+rng.IntN(50), rng.IntN(2000), rng.IntN(100), rng.IntN(11), 1+rng.IntN(999),
			words[rng.IntN(10)], rng.IntN(1_000_000), words[rng.IntN(len(words))], rng.IntN(30))
	}
}
