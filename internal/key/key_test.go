package key

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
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
		first, _, _ := strings.Cut(a, "\t")
		if length := TextLength(encode(a), 1); length != len(encode(first)) {
			t.Fatalf("the first field has %d bytes", length)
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
		origin := record.Headed("", record.TSV, []byte("k\tv\tw"))
		parts, err := Parse([]string{spec}, Flags{}, origin)
		if err != nil {
			return
		}
		compare := func() int {
			encoder := NewEncoder(parts, false)
			encoder.Scan(&record.Block{Origin: origin, Data: []byte(a + "\n" + b + "\n")})
			first, firstOK, _ := encoder.Append(nil, 0)
			second, secondOK, _ := encoder.Append(nil, 1)
			if !firstOK || !secondOK {
				t.Skip("a refused row has no key")
			}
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

func FuzzShortNumbersEncodeAsLongOnes(f *testing.F) {
	for _, number := range strings.Fields("0 -0.0 . - 7. -.25 1.2.3 12345678 123456789012345 1234567890123456 1234567.12345678 1234567.123456789 123456789012345.6 1:2 1/2 9\xb9") {
		f.Add(number, "9999999999999999")
		f.Add(number, ".5")
	}
	f.Fuzz(func(t *testing.T, text, beyond string) {
		negative, rest := strings.HasPrefix(text, "-"), []byte(strings.TrimPrefix(text, "-"))
		written := decimal.Digits{Negative: negative}
		if written.Whole, rest = decimal.CutDigits(rest); len(rest) > 0 && rest[0] == '.' {
			written.Fraction, rest = decimal.CutDigits(rest[1:])
		}
		encoded, used := appendShort(nil, []byte(text + beyond)[:len(text)])
		if used > 0 && (used != len(text)-len(rest) || !bytes.Equal(encoded, appendDigits(nil, written))) || used == 0 && len(encoded) > 0 {
			t.Fatalf("%d bytes gave %x", used, encoded)
		}
	})
}

func FuzzBlocksEncodeAsTheirRows(f *testing.F) {
	for _, spec := range []string{"1,1", "2,2r 1,1n", "2nr 3,3", "1n", "3,3 2,2nr"} {
		f.Add(spec, "12\t-0.50\tjust sixteen long\n\n1x\t\x01\t\x02\n\t 3\teight \x00 and more\n7\t1e3\t12345678", true)
		f.Add(spec, "5\n1234567890123456\t.\t\xff\n-\t-7\tabc", false)
	}
	f.Fuzz(func(t *testing.T, specs, lines string, exact bool) {
		origin := &record.Origin{Format: record.TSV, Skips: new(record.Skips)}
		parts, err := Parse(strings.Fields(specs), Flags{}, origin)
		if err != nil {
			return
		}
		encoder := NewEncoder(parts, exact)
		table := encoder.Scan(&record.Block{Origin: origin, Data: slices.Grow([]byte(lines+"\n"), memory.Padding)})
		keys, ends, err := encoder.AppendAll(nil, []uint32{0})
		for row := range table.Len() {
			if want, _, _ := encoder.Append(nil, row); err != nil || !bytes.Equal(keys[ends[row]:ends[row+1]], want) {
				t.Fatalf("row %d is not %x in %x: %v", row, want, keys, err)
			}
		}
	})
}
