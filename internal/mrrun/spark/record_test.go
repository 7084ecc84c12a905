package spark

import (
	"bufio"
	"bytes"
	"errors"
	"testing"
)

func readOutput(stored []byte) (output []byte, ended bool, err error) {
	var out bytes.Buffer
	r := reader{in: bufio.NewReader(bytes.NewReader(stored))}
	if err = r.next(); err == nil {
		err = r.copy(&out, tagOutput)
	}
	return out.Bytes(), r.tag == 0, err
}

func FuzzRecordsAreWholeOrCut(f *testing.F) {
	f.Add([]byte("a\r\n\xff\x00"), uint(5))
	f.Add(bytes.Repeat([]byte("x"), 2*maxData+1), uint(maxData+17))
	f.Add([]byte("\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff\xff\xffo"), uint(0))
	f.Fuzz(func(t *testing.T, data []byte, cut uint) {
		var stored bytes.Buffer
		w := writer{bufio.NewWriter(&stored)}
		if err := errors.Join(w.data(0, 0, tagOutput, data), w.end()); err != nil {
			t.Fatal(err)
		}
		if got, ended, err := readOutput(stored.Bytes()); err != nil || !ended || !bytes.Equal(got, data) {
			t.Fatalf("%d bytes became %d: %v", len(data), len(got), err)
		}
		if _, _, err := readOutput(stored.Bytes()[:cut%uint(stored.Len())]); !errors.Is(err, errCut) {
			t.Fatalf("cut records gave the error %v", err)
		}
		if got, _, _ := readOutput(data); len(got) > len(data) {
			t.Fatalf("%d bytes of junk became %d", len(data), len(got))
		}
	})
}
