package format

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

func FuzzRegularCSVIsConvertedAlike(f *testing.F) {
	for _, odd := range []string{"", `"a,""b"`, `""`, `a"b`, `"a"b`, `"a" `, ` "a"`, "\"\n\"", "\"\r\"", "\t", "\"\t\"", "\r\nb", "\rb", "\r\r\nb", "\n\nb", "\n,,\nb", "\n \nb", "a,b,c", `"`} {
		for before := 54; before < 66; before++ { // at each place around the end of a chunk
			f.Add(strings.Repeat("x", before)+","+odd+",z\r\n\"y\",2,3", before%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, text string, tabs bool) {
		origin := record.Headed("", record.TSV, []byte("a\tb\tc"))
		origin.Delimiter, origin.Use = ',', &schema.Use{All: true}
		if tabs {
			origin.Delimiter, text = '\t', strings.ReplaceAll(text, ",", "\t")
		}
		var quick, general record.Block
		in := blockOf(origin, []byte(text))
		if scanner := (csvScanner{separator: origin.Delimiter}); record.IsRegularCSV(in.Data, origin.Delimiter) && scanner.scan(in.Data, false) {
			t.Fatal("a quote is left open in regular lines")
		}
		if !new(csvConverter).convertRegular(in, &quick) {
			return
		}
		if err := new(csvConverter).convert(in, &general); err != nil || !bytes.Equal(quick.Data, general.Data) || !slices.Equal(quick.ParentRows, general.ParentRows) {
			t.Errorf("got %q, want %q and %v", quick.Data, general.Data, err)
		}
	})
}
