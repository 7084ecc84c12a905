package shell

import (
	"bytes"
	"sync"
)

// Tail keeps the end of what a program writes. It is safe for concurrent use.
type Tail struct {
	Most int

	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-t.Most):]
	return len(p), nil
}

// Bytes returns what is kept.
func (t *Tail) Bytes() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(t.text)
}

// Line returns what is kept as one line, for a message.
func (t *Tail) Line() string {
	return string(bytes.Join(bytes.FieldsFunc(t.Bytes(), func(r rune) bool { return r == '\n' || r == '\r' }), []byte("; ")))
}
