package encode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
	"mrtools/internal/memory"
	"mrtools/internal/parquet"
	"mrtools/internal/record"
)

func write(t testing.TB, lines string, columns ...Column) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file, columns, memory.Resources{Threads: 2})
	_, err := io.WriteString(w, lines)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// isSame reports whether a value that was read back is the same text, number or time.
func isSame(written, read string) bool {
	a, aIsNumber := new(big.Rat).SetString(written)
	b, bIsNumber := new(big.Rat).SetString(read)
	if written == read || aIsNumber && bIsNumber {
		return written == read || a.Cmp(b) == 0 && !strings.HasPrefix(written, "00")
	}
	for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"} {
		if first, err := time.Parse(layout, strings.Replace(written, " ", "T", 1)); err == nil {
			second, _ := time.Parse(layout[:19]+map[bool]string{true: "Z07:00"}[len(layout) > 19], read)
			return first.Equal(second)
		}
	}
	return false
}

// FuzzNothingIsLost writes a column of two values, and reads it back. A survey of each alone must find the same type.
func FuzzNothingIsLost(f *testing.F) {
	seeds := strings.Split("0|-7|007|1.50|-0.001|1e-9|12e3|9223372036854775807|-9223372036854775808|9223372036854775808|0.30000000000000004|NaN|"+
		"123456789012.3456789|2024-02-29|2026-02-29|0001-01-01 00:00:00|2262-04-12T00:00:00.000000001|2026-03-01T08:00:00.5-03:30|-|\xff|", "|")
	for _, a := range seeds {
		for _, b := range seeds {
			f.Add(a, b)
		}
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if strings.ContainsAny(a+b, "\t\n\r") || len(a+b) > 100 {
			return
		}
		data := write(t, a+"\n"+b+"\n", Column{Name: "c"})
		file, err := parquet.Open(bytes.NewReader(data), int64(len(data)), false)
		if err != nil {
			t.Fatal(err)
		}
		survey := NewSurvey([]Column{{Name: "c"}})
		for _, value := range []string{a, b} {
			survey.Add(append(make([]byte, 0, 256), value+"\n"...))
		}
		if stored, _ := ParseType(file.Footer().Columns[0].Type); !reflect.DeepEqual(stored.element(""), survey.Types()[0].element("")) {
			t.Errorf("%q and %q are stored as %v, and surveyed as %v", a, b, stored, survey.Types())
		}
		scan, err := new(parquet.Query).Scan(file, new(record.Origin), []parquet.Field{{}}, 0, 1)
		var block record.Block
		if err == nil {
			defer scan.Close()
			err = scan.Lines(&block)
		}
		if read := strings.Split(string(block.Data), "\n"); err != nil || !isSame(a, read[0]) || !isSame(b, read[1]) {
			t.Errorf("%q and %q come back as %q, with %v", a, b, read, err)
		}
	})
}

// The columns take each encoding, over several pages and row groups.
func TestOtherProgramsReadTheSameValues(t *testing.T) {
	var lines strings.Builder
	r := rand.New(rand.NewPCG(1, 2))
	for i := range groupRows + 5000 {
		rare := map[bool]string{true: fmt.Sprint(r.IntN(9))}[i > pageRows && r.IntN(3) == 0]
		fmt.Fprintf(&lines, "%d\t%d\t%d.%02d\tk%d\tt%x\t%s\t%s\n", i, int64(r.Uint64()), r.IntN(1e5)-5e4, r.IntN(100), r.IntN(300), r.Uint64(), rare,
			time.Unix(int64(i)*9000, 0).UTC().Format(time.DateOnly))
	}
	var columns []Column
	for _, name := range strings.Fields("id wide price key text rare day") {
		columns = append(columns, Column{Name: name})
	}
	path := clitest.TempFile(t, string(write(t, lines.String(), columns...)))
	for module, script := range map[string]string{
		"polars": `import sys, polars; polars.read_parquet(%q).write_csv(sys.stdout.buffer, separator="\t", include_header=False)`,
		"pyarrow": `import sys, pyarrow.parquet as p, pyarrow.csv as c
c.write_csv(p.read_table(%q), sys.stdout.buffer, c.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"))`,
	} {
		if clitest.Python(t, module, fmt.Sprintf(script, path)) != lines.String() {
			t.Errorf("%s reads other values", module)
		}
	}
}
