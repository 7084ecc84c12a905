package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/record"
)

func duckdb(t testing.TB, sql string) string {
	t.Helper()
	clitest.Need(t, "duckdb")
	return stdoutOf(t, exec.Command("duckdb", "-noheader", "-list", "-separator", "\t", "-nullvalue", "", "-c", sql))
}

func stdoutOf(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	result := clitest.Run(t, cmd, "")
	if result.Status != 0 {
		t.Fatal(result.Stderr)
	}
	return result.Stdout
}

func contentOf(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// selection is a part of a file. No columns means all, and no to all row groups.
type selection struct {
	columns           []int
	from, to, threads int
}

func rowsOf(t testing.TB, data []byte, remote bool, chosen selection) (string, error) {
	t.Helper()
	f, err := Open(bytes.NewReader(data), int64(len(data)), remote)
	if err != nil {
		return "", err
	}
	if chosen.columns == nil {
		for i := range f.width {
			chosen.columns = append(chosen.columns, i)
		}
	}
	query := Query{Threads: chosen.threads}
	var fields []Field
	for _, column := range chosen.columns {
		field := Field{Column: column, Constant: "same"}
		if column >= 0 && f.fields[column].shape == scalar {
			field.Decimals = f.fields[column].leaves[0].scale
		}
		fields = append(fields, field)
	}
	scan, err := query.Scan(f, new(record.Origin), fields, chosen.from, cmp.Or(chosen.to, len(f.groups)))
	if err != nil {
		return "", err
	}
	defer scan.Close()
	var text strings.Builder
	for block := new(record.Block); text.Len() < 64<<20; { // a damaged file may claim billions of nulls
		if err := scan.Lines(block); errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
		text.Write(block.Data)
	}
	return "", errLongRow
}

func expect(t *testing.T, path string, chosen selection, want string) {
	t.Helper()
	for _, remote := range []bool{false, true} {
		got, err := rowsOf(t, contentOf(t, path), remote, chosen)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		gotLines, wantLines := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
		for i := range min(len(gotLines), len(wantLines)) {
			if gotLines[i] != wantLines[i] {
				t.Fatalf("%s, %+v, line %d:\n got %q\nwant %q", path, chosen, i+1, gotLines[i], wantLines[i])
			}
		}
	}
}

// withMrcat lets a test read brotli.
func withMrcat(t *testing.T) {
	t.Helper()
	t.Setenv("PATH", clitest.Bin(t)+":"+os.Getenv("PATH"))
}

func TestTypes(t *testing.T) {
	types := [][2]string{
		{"true", "true"}, {"false", "false"}, {"NULL", ""}, {"(-128)::TINYINT", "-128"}, {"255::UTINYINT", "255"},
		{"4294967295::UINTEGER", "4294967295"}, {"18446744073709551615::UBIGINT", "18446744073709551615"},
		{"(-9223372036854775808)::BIGINT", "-9223372036854775808"},
		{"0.1::FLOAT", "0.1"}, {"0.1::DOUBLE+0.2::DOUBLE", "0.30000000000000004"}, {"1e300", "1e+300"}, {"-2.0::DOUBLE", "-2"},
		{"'NaN'::DOUBLE", "NaN"}, {"'-inf'::FLOAT", "-Inf"}, {"['inf'::DOUBLE, 1]", `["Inf",1]`},
		{"-0.05::DECIMAL(4,2)", "-0.05"}, {"1.5::DECIMAL(18,9)", "1.500000000"}, {"7::DECIMAL(9,0)", "7"}, {"-0.001::DECIMAL(38,10)", "-0.0010000000"},
		{"'-1234567890123456789012345678.0123456789'::DECIMAL(38,10)", "-1234567890123456789012345678.0123456789"},
		{"DATE '1969-12-31'", "1969-12-31"}, {"DATE '0001-01-01'", "0001-01-01"}, {"TIME '23:59:01.25'", "23:59:01.25"},
		{"TIMESTAMP '1969-12-31 23:59:59.999999'", "1969-12-31T23:59:59.999999"}, {"TIMESTAMP_MS '2026-03-01 08:00:00'", "2026-03-01T08:00:00"},
		{"TIMESTAMP_NS '2026-03-01 08:00:00.000000001'", "2026-03-01T08:00:00.000000001"},
		{"TIMESTAMPTZ '2026-03-01 08:00:00+02'", "2026-03-01T06:00:00+00:00"},
		{"INTERVAL '14 months 2 days 3.5 seconds'", "P14M2DT3.5S"},
		{"UUID '00112233-4455-6677-8899-aabbccddeeff'", "00112233-4455-6677-8899-aabbccddeeff"},
		{"'a␊b'", "a␛␊b"}, {"['␉']", `["\u2409"]`}, {`'"␛"'::JSON`, `"\u241b"`},
		{"'b'::ENUM('a','b')", "b"}, {`E'a\tb\nc\r'`, "a␉b␊c␍"}, {`'\xFF\x00'::BLOB`, "\xff\x00"}, {`E'{"a":\n1}'::JSON`, `{"a": 1}`},
		{`{'a': E'"\\\t' || chr(1) || 'é', 'b': NULL, 'c': DATE '2026-03-01', 'd': 1.50, 'e': '\xFF'::BLOB, 'f': '[1]'::JSON}`,
			`{"a":"\"\\\t\u0001é","b":null,"c":"2026-03-01","d":1.50,"e":"\\xff","f":[1]}`},
		{"[[1, NULL], [], NULL]", "[[1,null],[],null]"}, {"[]::INT[]", "[]"}, {"NULL::INT[]", ""}, {"[{'a': true}]", `[{"a":true}]`},
		{"MAP {1: ['x'], 2: NULL}", `{"1":["x"],"2":null}`}, {"MAP {}::MAP(TEXT, INT)", "{}"},
	}
	var columns, want []string
	for i, pair := range types {
		columns, want = append(columns, fmt.Sprintf("%s AS c%d", pair[0], i)), append(want, pair[1])
	}
	path := filepath.Join(t.TempDir(), "types.parquet")
	duckdb(t, fmt.Sprintf("COPY (SELECT %s) TO '%s'", strings.Join(columns, ", "), path))
	expect(t, path, selection{}, strings.Join(want, "\t")+"\n")
}

// table has nulls in runs and alone, values that repeat and that do not, and several levels of nesting.
func table(rows int) string {
	return fmt.Sprintf(`SELECT i AS id, IF(i %% 7 = 0, NULL, 'k' || hash(i) %% 50) AS key, IF(i // 1500 %% 2 = 0, repeat(md5(i::TEXT), i %% 3), NULL) AS text,
		((hash(i) %% 2000000)::INT - 1000000)::DECIMAL(12,0) * 0.001 AS amount, IF(i %% 5 = 0, NULL, i %% 3 = 0) AS flag, (i + 0.5)::DOUBLE AS ratio,
		DATE '1960-01-01' + (i %% 40000)::INT AS day, IF(i %% 11 = 0, NULL, {'n': i::INT, 's': IF(i %% 2 = 0, 'x' || i %% 9, NULL)}) AS pair,
		IF(i %% 13 = 0, NULL, [{'n': IF(j = 2, NULL, j), 'l': range(j)} FOR j IN range(i %% 4)]) AS list FROM range(%d) t(i)`, rows)
}

func linesOf(t *testing.T, rows int) string {
	t.Helper()
	return duckdb(t, "SELECT * REPLACE (to_json(pair) AS pair, to_json(list) AS list) FROM ("+table(rows)+")")
}

func expectAll(t *testing.T, dir string, count int, want string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
	if len(paths) != count {
		t.Fatalf("found %q", paths)
	}
	for _, path := range paths {
		expect(t, path, selection{threads: 3}, want)
	}
}

func TestFilesOfDuckDB(t *testing.T) {
	withMrcat(t)
	dir, script := t.TempDir(), ""
	for _, codec := range strings.Fields("uncompressed snappy gzip zstd brotli lz4_raw") {
		for _, version := range []string{"V1", "V2"} {
			script += fmt.Sprintf("COPY t TO '%s/%s-%s.parquet' (COMPRESSION %[2]s, PARQUET_VERSION %[3]s, ROW_GROUP_SIZE 2048);", dir, codec, version)
		}
	}
	duckdb(t, "CREATE TABLE t AS "+table(7000)+";"+script)
	expectAll(t, dir, 12, linesOf(t, 7000))
}

func sample(t *testing.T, rows int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sample")
	duckdb(t, fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet, ROW_GROUP_SIZE 2048)", table(rows), path))
	return path
}

func TestFilesOfPolars(t *testing.T) {
	withMrcat(t)
	dir := t.TempDir()
	clitest.Python(t, "polars", fmt.Sprintf(`import polars
for codec in 'uncompressed snappy gzip zstd brotli lz4'.split():
    polars.read_parquet(%q).write_parquet(f'%s/{codec}.parquet', compression=codec, row_group_size=3000, data_page_size=2000)`, sample(t, 7000), dir))
	expectAll(t, dir, 6, linesOf(t, 7000))
}

func TestFilesOfArrow(t *testing.T) {
	dir, others := t.TempDir(), t.TempDir()
	clitest.Python(t, "pyarrow", fmt.Sprintf(`import datetime, numpy, pyarrow as a, pyarrow.parquet as p
t = p.read_table(%q)
encodings = dict(id='DELTA_BINARY_PACKED', key='DELTA_BYTE_ARRAY', text='DELTA_LENGTH_BYTE_ARRAY', amount='DELTA_BYTE_ARRAY', ratio='BYTE_STREAM_SPLIT', flag='RLE')
for i, options in enumerate([dict(dictionary_pagesize_limit=500, write_page_checksum=True), dict(use_compliant_nested_type=False, compression='lz4'),
        dict(data_page_version='2.0'), dict(data_page_version='2.0', use_dictionary=False, column_encoding=encodings, compression='none')]):
    p.write_table(t, f'%s/{i}.parquet', row_group_size=3000, data_page_size=500, write_batch_size=100, **options)
p.write_table(a.table([[datetime.datetime(1969, 7, 20, 20, 17, 40, 5000)], numpy.array([-1.5], 'float16')], ['t', 'h']), '%s/old', use_deprecated_int96_timestamps=True)
p.write_table(t.slice(0, 0), '%[3]s/empty')`, sample(t, 7000), dir, others))
	expectAll(t, dir, 4, linesOf(t, 7000))
	expect(t, filepath.Join(others, "old"), selection{}, "1969-07-20T20:17:40.005+00:00\t-1.5\n")
	expect(t, filepath.Join(others, "empty"), selection{}, "")
}

func TestColumnsAndRowGroupsAreChosen(t *testing.T) {
	path := sample(t, 7000)
	query := func(columns string) string {
		return duckdb(t, fmt.Sprintf("SELECT %s FROM read_parquet('%s') WHERE id >= 2048 AND id < 6144", columns, path))
	}
	expect(t, path, selection{columns: []int{2, 0, -1, 2, 10, 9}, from: 1, to: 3}, query("text, id, 'same', text, pair.s, pair.n"))
	expect(t, path, selection{columns: []int{}, from: 1, to: 3}, strings.Repeat("\n", 4096))
}

func TestThreadsShareALargeRowGroup(t *testing.T) {
	const query = "SELECT i, IF(i % 3 = 0, NULL, repeat(md5(i::TEXT), 8)) AS s, {'a': IF(i % 5 = 0, NULL, i % 100)} AS o FROM range(200000) t(i)"
	dir := t.TempDir()
	duckdb(t, fmt.Sprintf("COPY (%s) TO '%s/duckdb.parquet' (ROW_GROUP_SIZE 1000000)", query, dir))
	clitest.Python(t, "polars", fmt.Sprintf("import polars; polars.read_parquet('%s/duckdb.parquet').write_parquet('%[1]s/polars.parquet', row_group_size=10**6, data_page_size=10**5)", dir))
	data := contentOf(t, dir+"/polars.parquet")
	f, err := Open(bytes.NewReader(data), int64(len(data)), false)
	if err != nil {
		t.Fatal(err)
	}
	scan := Scan{query: &Query{Threads: 3}, file: f, fields: f.fields[:f.width]}
	scan.lines = scan.affordPrinters()
	if len(f.groups) != 1 || scan.taskRows(0) > 70_000 {
		t.Fatal("the group is not shared")
	}
	expectAll(t, dir, 2, duckdb(t, "SELECT i, s, to_json(o) FROM ("+query+")"))
}
