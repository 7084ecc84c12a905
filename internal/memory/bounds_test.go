//go:build bounds

package memory

import "testing"

func TestBoundsAreChecked(t *testing.T) {
	roomy, tight := make([]byte, 1, 1+Padding), make([]byte, 1, 7)
	Word(ShortSpan(roomy).Bytes(), Padding-7)
	Move32(roomy, 1, roomy, Padding-31)
	for name, overrun := range map[string]func(){
		"Word":             func() { Word(tight, 0) },
		"Word, before":     func() { Word(roomy, -1) },
		"Word, of a span":  func() { Word(ShortSpan(roomy).Bytes(), Padding-6) },
		"Move32, a source": func() { Move32(roomy, 0, tight, 0) },
		"Move32, a target": func() { Move32(tight, 0, roomy, 0) },
		"ShortSpan":        func() { ShortSpan(tight) },
		"Spans.Of":         func() { new(Spans).Of(tight, 0, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			overrun()
		})
	}
}
