// Package sealed stores small values in files that show any damage.
package sealed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// Format is a file format: a line with the format's name, its version and the XXH64 of the rest,
// and then a T as JSON.
type Format[T any] struct {
	Name    string
	Version int
	Oldest  int // the lowest version that is also read into a T; 0 if there is none
}

// Encode returns the content of a file that holds value.
func (s Format[T]) Encode(value *T) ([]byte, error) {
	body, err := json.Marshal(value)
	return s.Seal(body), err
}

// Seal is Encode for a value's JSON, which may be in pieces.
func (s Format[T]) Seal(body ...[]byte) []byte {
	body = append(body, []byte{'\n'})
	sum := xxhash.New()
	for _, piece := range body {
		_, _ = sum.Write(piece)
	}
	return bytes.Join(slices.Insert(body, 0, fmt.Appendf(nil, "%s %d %016x\n", s.Name, s.Version, sum.Sum64())), nil)
}

// Write replaces the file at path, atomically and durably.
func (s Format[T]) Write(path string, value *T) error {
	data, err := s.Encode(value)
	if err != nil {
		return err
	}
	return store.WriteFile(path, data)
}

// Read reads the file at path. A damaged one is an error.
func (s Format[T]) Read(path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, store.Named(path, err)
	}
	value, err := s.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// Decode is the inverse of Encode.
func (s Format[T]) Decode(data []byte) (*T, error) {
	seal, body, _ := bytes.Cut(data, []byte{'\n'})
	words := strings.Split(string(seal), " ")
	version, _ := strconv.Atoi(words[min(1, len(words)-1)])
	switch {
	case len(words) != 3 || words[0] != s.Name:
		return nil, fmt.Errorf("damaged: it does not start with %q", s.Name)
	case version > s.Version || version < cmp.Or(s.Oldest, s.Version):
		return nil, hint.Errorf("upgrade mrtools", "unknown %s version %q", s.Name, words[1])
	case words[2] != fmt.Sprintf("%016x", xxhash.Sum64(body)):
		return nil, ErrChecksum
	}
	value := new(T)
	if err := json.Unmarshal(body, value); err != nil {
		return nil, fmt.Errorf("damaged: %w", err)
	}
	return value, nil
}

// ErrChecksum is the damage that a checksum shows.
var ErrChecksum = errors.New("damaged: the checksum is wrong")

// Text is a string that keeps its bytes in JSON, which would replace those that are not UTF-8.
type Text string

// MarshalText implements encoding.TextMarshaler.
func (t Text) MarshalText() ([]byte, error) {
	if !strings.ContainsFunc(string(t), func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return []byte(t), nil // which is several times faster
	}
	quoted := strconv.QuoteToASCII(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Text) UnmarshalText(escaped []byte) error {
	plain, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = Text(plain)
	return err
}
