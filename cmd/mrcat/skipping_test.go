package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// The columns rise with the rows, so that statistics rule out much, and have nulls, repeats and the ends of their types.
const risingTable = `SELECT i AS id, IF(i // 700 % 3 = 0, NULL, i // 50 - 60)::INTEGER AS small, (18446744073709551615 - 6000 + i)::UBIGINT AS huge,
	(i * 700000)::UINTEGER AS unsigned, (i * 0.25 - 500)::DECIMAL(9, 2) AS price, (i * 1e17::HUGEINT - 3e20::HUGEINT)::DECIMAL(30, 3) AS wide,
	IF(i % 9 = 0, NULL, i / 8)::DOUBLE AS ratio, (hash(i) % 1000 / 7)::DOUBLE AS odd, (i % 500 / 100)::FLOAT AS single,
	DATE '2026-03-01' + (i // 100)::INTEGER AS day, TIMESTAMP '2026-03-07' + to_milliseconds(i * 60500) AS clock,
	IF(i % 7 = 0, NULL, TIMESTAMPTZ '2026-03-07 00:00:00+00' + to_seconds(i * 60)) AS instant,
	IF(i % 11 = 0, NULL, ['a', 'ab', E'a\tb', 'é', 'z', '7'][i // 1000 + 1]) AS name, repeat('x', 300) || (10000 + i) AS long, i % 3 = 0 AS flag,
	IF(i % 5 = 0, NULL, range(i % 4)) AS list FROM range(6000) t(i)`

// filesOfWriters returns the table as text, and as each writer at hand stores it.
func filesOfWriters(t *testing.T) (text string, stored []string) {
	t.Helper()
	clitest.Need(t, "duckdb")
	dir := t.TempDir()
	clitest.Output(t, "", "duckdb", "-c", fmt.Sprintf(`CREATE TABLE t AS %s; COPY t TO '%s/1.parquet' (ROW_GROUP_SIZE 2048);
		COPY t TO '%[2]s/2.parquet' (ROW_GROUP_SIZE 2048, PARQUET_VERSION V2)`, risingTable, dir))
	clitest.Python(t, "polars", fmt.Sprintf("import polars; polars.read_parquet('%s/1.parquet').write_parquet('%[1]s/3.parquet', row_group_size=2500, data_page_size=900)", dir))
	clitest.Python(t, "pyarrow", fmt.Sprintf(`import pyarrow.parquet as p
p.write_table(p.read_table('%s/1.parquet'), '%[1]s/4.parquet', write_page_index=True, write_page_checksum=True, compression='none',
	data_page_size=500, write_batch_size=70, dictionary_pagesize_limit=900)`, dir))
	clitest.Output(t, "", "mrmap", "--from", "parquet", "-o", dir+"/5.parquet", dir+"/1.parquet")
	stored, _ = filepath.Glob(dir + "/*.parquet")
	return clitest.TempFile(t, clitest.Output(t, "", "mrcat", "-H", stored[0])), stored
}

// randomTest compares a column with a value that it has, or with one just beside that.
func randomTest(r *rand.Rand, lines []string) []string {
	names, column := strings.Split(lines[0], "\t"), r.IntN(15)
	value := strings.Split(lines[[]int{1 + r.IntN(6000), 1, 2048, 2049, 2500, 6000}[r.IntN(6)]], "\t")[column]
	operator := []string{"=", "!=", "==", "<", "<=", ">", ">="}[r.IntN(7)]
	switch isNumber, isTime := column <= 8, column > 8 && column <= 11; {
	case value == "" || !isNumber && !isTime:
		operator = []string{"=", "=", "!=", "~"}[r.IntN(4)]
		if isText := column == 12 || column == 13; isText && value != "" && value != "7" && r.IntN(2) == 0 {
			operator = []string{"<", "<=", ">", ">="}[r.IntN(4)]
		}
		value = strings.ReplaceAll(value, "␉", "\t")
	case isNumber && r.IntN(3) == 0 && strings.Contains(value, "."):
		value += "0001"
	case isNumber && r.IntN(3) == 0:
		value += []string{"e0", "e1", "e-1"}[r.IntN(3)]
	case isTime && r.IntN(2) == 0:
		value = value[:10] + []string{"", "T02:30", "T12:00:00.0001", "T23:00:00+05:00"}[r.IntN(4)]
	}
	other := strings.Split(lines[1+r.IntN(6000)], "\t")[column]
	if column > 8 || r.IntN(4) == 0 {
		other = strconv.Quote(other)
	}
	switch r.IntN(12) {
	case 3, 4:
		return []string{"--if", fmt.Sprintf("%s in (%s,%[2]s)", names[column], other)}
	case 5:
		return []string{"--if", fmt.Sprintf("id<%d || id in (%d,%d)", r.IntN(3000), r.IntN(6000), r.IntN(6000))}
	case 0:
		return []string{"--if", "id>small*100 || !flag"}
	case 1:
		return []string{"--if", "price*2>=ratio && len(name)!=1"}
	case 2:
		return []string{"--skip-bad", "--if", "name>6"}
	}
	return []string{"--where", names[column] + operator + value}
}

func TestSkippingNeverChangesAResult(t *testing.T) {
	text, stored := filesOfWriters(t)
	content, _ := os.ReadFile(text)
	lines := strings.Split(string(content), "\n")
	jobs := [][]string{
		{"mrmap"}, {"mrmap", "--set", "n=line()%1", "-f", "list,long,id,n"}, {"mrreduce"},
		{"mrreduce", "-k", "name,day", "-a", "count,sum:price,mean:ratio,max:wide,sum:odd,sum:single,last:list"},
		{"mrreduce", "-k", "flag", "-a", "sum:huge,min:small,distinct:instant,first:id,max:unsigned"},
		{"mrreduce", "-k", "small", "-a", "count,distinct:name"},
		{"mrreduce", "-k", "small,unsigned", "-a", "sum:price,distinct:small,distinct:huge", "--top", "40"},
		{"mrreduce", "-k", "small:n", "--pivot", "flag", "-a", "distinct:id"},
	}
	clitest.ForSeeds(t, 80, func(t *testing.T, r *rand.Rand) {
		job := jobs[r.IntN(len(jobs))]
		args := slices.Concat(job[1:], []string{"-H", "--tz", []string{"UTC", "America/New_York"}[r.IntN(2)]}, randomTest(r, lines))
		if r.IntN(3) == 0 {
			args = append(args, randomTest(r, lines)...)
		}
		want := clitest.Run(t, clitest.Command(t, job[0], append(args, text)...), "")
		for _, path := range stored {
			got := clitest.Run(t, clitest.Command(t, job[0], append(args, "--from", "parquet", path)...), "")
			if got.Status != want.Status || got.Status == 0 && got.Stdout != want.Stdout {
				t.Fatalf("%s %q on %s:\n got %.300q %s\nwant %.300q %s", job[0], args, path, got.Stdout, got.Stderr, want.Stdout, want.Stderr)
			}
		}
	})

	for _, field := range strings.Fields("id small huge unsigned price wide ratio day clock instant name") {
		for _, zone := range []string{"UTC", "America/New_York"} {
			args := []string{"-H", "--tz", zone, "-a", "min:" + field + ",max:" + field + ",max:small"}
			want := clitest.Run(t, clitest.Command(t, "mrreduce", append(args, text)...), "")
			if got := clitest.Run(t, clitest.Command(t, "mrreduce", append(args, stored...)...), ""); got.Stdout != want.Stdout || got.Status != want.Status {
				t.Errorf("%q: got %q %s, want %q", args, got.Stdout, got.Stderr, want.Stdout)
			}
		}
	}

	for _, order := range strings.Fields("id:nr small:n small:nr huge:nr price:nr ratio:n odd:nr single:nr day:r instant instant:r name name:r long:r id flag") {
		for _, limit := range []string{"3", "2500"} {
			args := []string{"-H", "-k", order, "-k", "id:n", "--limit", limit}
			want := clitest.Output(t, "", "mrsort", append(args, text, text)...)
			clitest.Expect(t, want, "", "mrsort", append(args, stored[1], stored[3])...)
		}
	}

	// What is ruled out is not read: damage there goes unseen. Arrow's file is one row group, with a page index.
	for _, path := range stored[:4] {
		data, _ := os.ReadFile(path)
		offset := 5 // the first page's header, or else two values of Arrow's
		if path == stored[3] {
			offset = bytes.Index(data, binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, 1000), 1001))
		}
		copy(data[offset:], bytes.Repeat([]byte{0xff}, 16))
		damaged := clitest.TempFile(t, string(data))
		clitest.Expect(t, "count\n500\n", "", "mrreduce", "--where", "id>=5500", damaged)
		for _, test := range []string{"id in (5500,5999)", "id==5500 || id>5998", "ratio>=749.75", `name>"y" && id>4997`} {
			if path != stored[3] {
				clitest.Expect(t, "count\n2\n", "", "mrreduce", "--if", test, "--if", "id>=0", damaged)
			}
		}
		if path == stored[0] { // DuckDB calls its statistics exact
			clitest.Expect(t, "id_min\tid_max\n0\t5999\n", "", "mrreduce", "-a", "min:id,max:id", damaged)
		}
		if path != stored[3] {
			clitest.Output(t, "", "mrsort", "-k", "id:nr", "--limit", "9", damaged)
		}
		if clitest.Run(t, clitest.Command(t, "mrreduce", "--from", "parquet", "--where", "id<5500", damaged), "").Status != 2 {
			t.Errorf("the damage in %s is not seen", path)
		}
	}
}

// One number is one key and one value, whatever its type is in each file.
func TestIntegersGroupAsTheirTexts(t *testing.T) {
	clitest.Need(t, "duckdb")
	dir := t.TempDir()
	const table = `SELECT IF(i %% 97 = 0, NULL, (hash(n) >> 1)::BIGINT // (1::BIGINT << n %% 63) * (1 - n %% 2 * 2))::%s AS id, (n %% 7 - 3)::%s AS kind, i %% 11 - 2 AS size
		FROM (SELECT i, floor(pow(40000, hash(i) %% 9973 / 9973))::INTEGER AS n FROM range(60000) t(i))
		UNION ALL VALUES (-9223372036854775808, 0, 9000), (9223372036854775807, NULL, 9000)`
	var files []string
	for i, types := range [][2]string{{"BIGINT", "INTEGER"}, {"BIGINT", "BIGINT"}, {"TEXT", "TEXT"}} {
		files = append(files, fmt.Sprintf("%s/%d.parquet", dir, i))
		clitest.Output(t, "", "duckdb", "-c", fmt.Sprintf("COPY (%s) TO '%s' (ROW_GROUP_SIZE 8192)", fmt.Sprintf(table, types[0], types[1]), files[i]))
	}
	text := clitest.TempFile(t, clitest.Output(t, "", "mrcat", "-H", files[0]))
	for _, job := range []string{"-k id", "-k id --top 9", "-k kind,id -a sum:size --top 30", "-a distinct:id", "-k kind -a distinct:id,distinct:kind", "-a distinct:id,unique:id"} {
		for count := 2; count <= 3; count++ {
			args := append(strings.Fields(job), "-H")
			want := clitest.Output(t, "", "mrreduce", slices.Concat(args, slices.Repeat([]string{text}, count))...)
			for _, resources := range [][]string{{"-P1"}, {"-P5"}, {"-P2", "-S1M"}} {
				clitest.Expect(t, want, "", "mrreduce", slices.Concat(args, resources, files[:count])...)
			}
		}
	}
}
