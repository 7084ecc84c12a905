package parquet

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func smallFiles(t testing.TB) (files [][]byte) {
	t.Helper()
	for _, options := range []string{"COMPRESSION uncompressed", "COMPRESSION uncompressed, PARQUET_VERSION V2", "COMPRESSION snappy"} {
		path := filepath.Join(t.TempDir(), "small.parquet")
		duckdb(t, fmt.Sprintf("COPY (%s) TO '%s' (%s)", table(15), path, options))
		files = append(files, contentOf(t, path))
	}
	return files
}

// checkDamaged allows other values, since most writers store no checksums, but only in whole rows.
func checkDamaged(t *testing.T, data []byte) {
	t.Helper()
	text, err := rowsOf(t, data, false, selection{})
	if err != nil {
		if strings.Contains(err.Error(), "runtime error") {
			t.Errorf("a panic was caught: %v", err)
		}
		return
	}
	f, _ := Open(bytes.NewReader(data), int64(len(data)), false)
	rows := 0
	for _, group := range f.Footer().Groups {
		rows += int(group.Rows)
	}
	if strings.Count(text, "\n") != rows || strings.Count(text, "\t") != rows*(f.width-1) {
		t.Errorf("%d rows of %d fields gave %q", rows, len(f.fields), text)
	}
}

func TestDamageGivesAnErrorOrWholeRows(t *testing.T) {
	for _, data := range smallFiles(t) {
		for i := range data {
			if _, err := rowsOf(t, data[:i], false, selection{}); err == nil {
				t.Errorf("a cut at %d is not seen", i)
			}
			for _, flip := range []byte{0x01, 0x88} {
				data[i] ^= flip
				checkDamaged(t, data)
				data[i] ^= flip
			}
		}
	}
}

func TestAChecksumIsChecked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summed")
	clitest.Python(t, "pyarrow", fmt.Sprintf(`import pyarrow, pyarrow.parquet as p
p.write_table(pyarrow.table([['precious']], ['a']), %q, compression='none', write_page_checksum=True, write_statistics=False)`, path))
	data := bytes.Replace(contentOf(t, path), []byte("precious"), []byte("specious"), 1)
	if got, err := rowsOf(t, data, false, selection{}); !strings.Contains(fmt.Sprint(err), "checksum") {
		t.Errorf("got %q and %v", got, err)
	}
}

func FuzzFiles(f *testing.F) {
	for _, data := range smallFiles(f) {
		f.Add(data)
	}
	f.Fuzz(checkDamaged)
}
