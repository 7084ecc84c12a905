package parquet

import (
	"fmt"
	"strings"
	"testing"
)

// DuckDB stores the difference of two integers in as many bits as it needs, which may be more than the integers have.
func TestIntegersOverTheirWholeRange(t *testing.T) {
	columns := []string{"[2000000000, -2000000000, 2000000000, 5][i % 4 + 1]::INTEGER + (i // 4)::INTEGER"}
	for name, size := range map[string]int{"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64} {
		span := fmt.Sprintf("(1::HUGEINT << %d)", size)
		random := fmt.Sprintf("hash(i) %% %s", span)
		ends := fmt.Sprintf("IF(i %% 2 = 0, %s - 1 - i // 2 %% 128, i // 2 %% 128)", span)
		for _, unsigned := range []string{random, ends} {
			columns = append(columns, fmt.Sprintf("(%s)::U%s", unsigned, name), fmt.Sprintf("(%s - %s // 2)::%s", unsigned, span, name))
		}
	}
	columns = append(columns, "((hash(i) % 1999999999)::INTEGER - 999999999)::DECIMAL(9,0)")
	for _, rows := range []int{4, 5000} {
		dir, query := t.TempDir(), fmt.Sprintf("SELECT %s FROM range(%d) t(i)", strings.Join(columns, ", "), rows)
		for _, version := range []string{"V1", "V2"} {
			duckdb(t, fmt.Sprintf("COPY (%s) TO '%s/%s.parquet' (PARQUET_VERSION %[3]s, DICTIONARY_SIZE_LIMIT 1)", query, dir, version))
		}
		expectAll(t, dir, 2, duckdb(t, query))
	}
}
