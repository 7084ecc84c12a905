package live

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/aggregate"
	"mrtools/internal/hint"
	"mrtools/internal/schema"
	"mrtools/internal/sealed"
	"mrtools/mrreduce/live/lsm"
)

// A state file is a line with stateMagic and the XXH64 of the rest, a line with a state as JSON, and then
// the newest run, if that has no file of its own. Users store this format: it must never change.
const (
	stateKind  = "mrreduce state "
	stateMagic = stateKind + "2 "
)

const damageRemedy = "restore it from a backup, or remove it to start from nothing"

var errDamaged = hint.With(lsm.ErrDamaged, damageRemedy)

// state is what a run leaves for the next.
type state struct {
	Identity
	Aggregates []storedSpec `json:"aggregates"`       // with their ranges expanded
	Header     []byte       `json:"header,omitempty"` // of the output, for a run whose input has none
	Kinds      string       `json:"kinds,omitempty"`  // likewise, in kindLetters
	progress
	Runs []*lsm.Run `json:"runs"`

	version1 string // the path of a state whose keys are yet to be imported
}

type storedSpec struct {
	Op    string      `json:"op"`
	Field sealed.Text `json:"field,omitempty"`
}

func storedSpecs(specs []aggregate.Spec) (stored []storedSpec) {
	for _, spec := range specs {
		stored = append(stored, storedSpec{spec.Op, sealed.Text(spec.Field)})
	}
	return stored
}

func (s *state) specs() (specs []aggregate.Spec) {
	for _, stored := range s.Aggregates {
		specs = append(specs, aggregate.Spec{Op: stored.Op, Field: string(stored.Field)})
	}
	return specs
}

// kindLetters spells each schema.Type, at its index.
const kindLetters = "utljrnd"

func storedKinds(kinds []schema.Type) (letters string) {
	for _, kind := range kinds {
		letters += kindLetters[kind : kind+1]
	}
	return letters
}

func (s *state) kinds() (kinds []schema.Type) {
	for _, letter := range s.Kinds {
		kinds = append(kinds, schema.Type(max(strings.IndexRune(kindLetters, letter), 0)))
	}
	return kinds
}

func firstLine(body []byte) string { return fmt.Sprintf("%s%016x\n", stateMagic, xxhash.Sum64(body)) }

func (s *state) write(w io.Writer) error {
	body, err := json.Marshal(s)
	if err != nil {
		return err
	}
	body = append(body, '\n')
	if len(s.Runs) > 0 {
		body = append(body, s.Runs[len(s.Runs)-1].Data...)
	}
	_, err = w.Write(append([]byte(firstLine(body)), body...))
	return err
}

// readState returns the state at path or, if there is none, an empty one with the given identity.
func readState(path string, id Identity) (*state, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &state{Identity: id}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	content := bufio.NewReader(file)
	start, err := content.ReadSlice('\n')
	switch line := string(start); {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return nil, err
	case !strings.HasPrefix(line, stateKind):
		return nil, hint.Errorf("choose another name, or remove the file to start from nothing", "the file is no state of mrreduce, or is damaged")
	case line == version1Magic:
		return readVersion1(path, content)
	case err != nil:
		return nil, errDamaged
	case !strings.HasPrefix(line, stateMagic):
		return nil, hint.Errorf("upgrade mrtools", "the state has an unknown version")
	default:
		return readBody(line, content)
	}
}

func readBody(first string, content io.Reader) (*state, error) {
	body, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	s := new(state)
	text, inline, _ := bytes.Cut(body, []byte{'\n'})
	if first != firstLine(body) || json.Unmarshal(text, s) != nil {
		return nil, errDamaged
	}
	if len(s.Runs) > 0 {
		s.Runs[len(s.Runs)-1].Data = inline
	}
	return s, nil
}
