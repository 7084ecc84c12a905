package key

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/decimal"
	"mrtools/internal/record"
)

func FuzzTextKeepsKeyOrder(f *testing.F) {
	f.Add("a\tb", "a\x01\ta")
	f.Add("\x00\x01 and more than a word\t", "\x00\t\x02")
	f.Fuzz(func(t *testing.T, a, b string) {
		encode := func(line string) (encoded []byte) {
			for field := range strings.SplitSeq(line, "\t") {
				encoded = AppendText(encoded, []byte(field))
			}
			return encoded
		}
		want := slices.Compare(strings.Split(a, "\t"), strings.Split(b, "\t"))
		if encoded, joined := bytes.Compare(encode(a), encode(b)), CompareJoined([]byte(a), []byte(b), '\t'); encoded != want || joined != want {
			t.Fatalf("encoded %d, joined %d, want %d", encoded, joined, want)
		}
		first, others, _ := strings.Cut(a+"\t", "\t")
		if text, rest := CutText(nil, encode(a+"\t")); string(text) != first || !bytes.Equal(rest, encode(others)) {
			t.Fatalf("cut into %q and %q", text, rest)
		}
	})
}

func FuzzNumbersKeepTheirOrder(f *testing.F) {
	numbers := strings.Fields("-1e400 -10 -9.99 -1e-31 -0 0.00 1e-32 1e-30 .5 +0.50 1 1.000000000000000001 10 1e1 100000000000000 999999999999999 1e15 1e80 1e81 1e399 x")
	for _, a := range numbers {
		for _, b := range numbers {
			f.Add(a, b)
		}
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		aNumber, aErr := decimal.Parse([]byte(a))
		bNumber, bErr := decimal.Parse([]byte(b))
		aKey, keyErr := AppendNumber(nil, []byte(a))
		bKey, _ := AppendNumber(nil, []byte(b))
		if (keyErr == nil) != (aErr == nil || strings.Trim(a, " ") == "") {
			t.Fatalf("the key's error is %v, the number's %v", keyErr, aErr)
		}
		// What follows a key must not affect its order.
		if aErr == nil && bErr == nil && aNumber.Compare(bNumber) != 0 {
			aKey, bKey = append(aKey, 0xff), append(bKey, 0)
		}
		if aErr == nil && bErr == nil && bytes.Compare(aKey, bKey) != aNumber.Compare(bNumber) {
			t.Fatalf("keys %x and %x", aKey, bKey)
		}
	})
}

// FuzzReversedKeysReverse holds for any key whose encoding ends itself.
func FuzzReversedKeysReverse(f *testing.F) {
	f.Add("2.2b,3.1n", "a\t 1.5\tx", "b\t -2")
	f.Add("v:g,k:V", "1.0~rc1.tar\t0x1p-16400", "1.0\t1.00000000000000000001e4932")
	f.Add("99999999999999999999.99999999999999999999", "", "\t")
	f.Fuzz(func(t *testing.T, spec, a, b string) {
		origin := &record.Origin{Format: record.TSV, Header: []byte("k\tv\tw"), Columns: 3}
		parts, err := Parse([]string{spec}, Flags{}, origin)
		if err != nil {
			return
		}
		compare := func() int {
			encoder := NewEncoder(parts, false)
			encoder.Scan(&record.Block{Origin: origin, Data: []byte(a + "\n" + b + "\n")})
			first, _, _ := encoder.Append(nil, 0)
			second, _, _ := encoder.Append(nil, 1)
			return bytes.Compare(first, second)
		}
		forward := compare()
		for i := range parts {
			parts[i].Reverse = !parts[i].Reverse
		}
		if backward := compare(); backward != -forward {
			t.Fatalf("forward %d, backward %d", forward, backward)
		}
	})
}
