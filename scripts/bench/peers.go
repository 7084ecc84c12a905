package main

import (
	"fmt"
	"strings"

	"mrtools/internal/hint"
)

// duckdb returns the command that writes a query's result as TSV.
func duckdb(settings, query string) peer {
	return peer{name: "DuckDB", command: fmt.Sprintf(`duckdb -c "%s COPY (%s) TO '/dev/stdout' (DELIMITER '\t', HEADER false, QUOTE '', USE_TMP_FILE false)"`, settings, query)}
}

// duckdbCSV is duckdb for CSV with a header.
func duckdbCSV(settings, query string) peer {
	return peer{name: "DuckDB", command: fmt.Sprintf(`duckdb -c "%s COPY (%s) TO '/dev/stdout' (FORMAT csv, USE_TMP_FILE false)"`, settings, query)}
}

// anyOrder spares DuckDB the order of the rows.
const anyOrder = "SET preserve_insertion_order = false;"

// readTSV returns DuckDB's fastest reader of a file, with columns such as "a: 'VARCHAR', b: 'BIGINT'".
func readTSV(file, columns string) string {
	return fmt.Sprintf(`read_csv('%s', delim='\t', header=false, quote='', escape='', auto_detect=false, columns={%s})`, file, columns)
}

// polars returns the command that runs a script, which has sys, pl, and c for pl.col.
func polars(script string) peer {
	return peer{name: "Polars", command: `"$POLARS_PYTHON" -c ` + hint.Quote("import sys, polars as pl; c = pl.col\n"+script)}
}

const polarsToTSV = `(sys.stdout.buffer, separator="\t", include_header=False, quote_style="never")`

// polarsSink streams a lazy frame out as TSV, which is the faster way for large results.
func polarsSink(frame string) peer { return polars(frame + ".sink_csv" + polarsToTSV) }

// polarsQuery collects a lazy frame first, which is the faster way for small ones.
func polarsQuery(frame string) peer {
	return polars(frame + `.collect(engine="streaming").write_csv` + polarsToTSV)
}

// scanTSV is readTSV for Polars, with columns such as "a=pl.String, b=pl.Int64".
func scanTSV(file, columns string) string {
	return fmt.Sprintf(`pl.scan_csv(%q, separator="\t", has_header=False, quote_char=None, schema=dict(%s))`, file, columns)
}

// scanLines has Polars read a file as one column, "line".
func scanLines(file string) string {
	return fmt.Sprintf(`pl.scan_csv(%q, has_header=False, separator="\x01", quote_char=None, schema={"line": pl.String})`, file)
}

// qsvTSV runs qsv on TSV. Its output is not compared: it leaves ties in any order, and repeats the key of a join.
func qsvTSV(args string) peer {
	return peer{name: "qsv", command: `QSV_SKIP_FORMAT_CHECK=1 QSV_DEFAULT_DELIMITER=$'\t' qsv ` + args, differs: true}
}

// qsvSQL runs a query on the table t, whose columns it names. qsv takes the first line for a header, and so loses it.
func qsvSQL(file, columns, query string) peer {
	return qsvTSV(fmt.Sprintf(`sqlp -q -d '\t' --streaming %s "%s"`, file, strings.Replace(query, "FROM t", "FROM (SELECT * FROM _t_1) AS t("+columns+")", 1)))
}

// qsvJoin joins two files by their first fields, and loses their first lines as headers. qsv's other join
// needs no header and reads a pipe, but takes over a minute for 500 MB.
func qsvJoin(left, right string) peer {
	key := func(file string) string { return `\"$(head -n1 ` + file + ` | cut -f1)\"` }
	return qsvTSV(fmt.Sprintf(`sqlp -q -d '\t' --streaming %s %s "SELECT * FROM _t_1 JOIN _t_2 ON _t_1.%s = _t_2.%s"`, left, right, key(left), key(right)))
}

// fedBy returns the peer with the output of a command as its stdin.
func (p peer) fedBy(feed string) peer {
	p.command = feed + " | " + p.command
	return p
}
