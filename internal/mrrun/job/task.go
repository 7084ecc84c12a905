package job

import (
	"fmt"
	"strconv"
	"strings"

	"mrtools/internal/input"
	"mrtools/internal/record"
)

// Kind is what a task does.
type Kind uint8

// The kinds. The first two are the sides of a shuffle, and index what a reducer has of each.
const (
	Map  Kind = iota
	With      // partitions the second input
	Reduce
	Each
)

func (k Kind) String() string { return [...]string{"map", "with", "reduce", "task"}[k] }

// Task is a unit of work that can be attempted any number of times, anywhere.
type Task struct {
	Kind   Kind
	Number int // among those of its kind, from 0
	Part   int // $MR_PART

	Pieces   []Piece  // of a map
	Operands []string // of a map that is the whole job: the tools read these themselves

	Line    []byte // of a task list
	Lineage []int  // the line's number in the list, and then among each parent's subtasks
}

// Name is how the task appears in messages and logs: map-3, or 2.1 in a task list.
func (t *Task) Name() string {
	if t.Kind != Each {
		return t.Kind.String() + "-" + strconv.Itoa(t.Number)
	}
	var numbers []string
	for _, n := range t.Lineage {
		numbers = append(numbers, strconv.Itoa(n))
	}
	return strings.Join(numbers, ".")
}

// Input describes what the task reads.
func (t *Task) Input() string {
	switch {
	case t.Kind == Each:
		return string(t.Line)
	case t.Kind == Reduce:
		return "part " + strconv.Itoa(t.Number)
	case t.Operands != nil:
		return "all input"
	case len(t.Pieces) > 1:
		return fmt.Sprintf("%v and %d more, up to %s", t.Pieces[0], len(t.Pieces)-1, t.Pieces[len(t.Pieces)-1].Name)
	}
	return t.Pieces[0].String()
}

// Piece is a split, and the way to its bytes.
type Piece struct {
	input.Split
	Name string // as the user knows it
	File int    // by which the driver serves it

	// A worker reads Path itself if the file lives on its Host, or if it finds the driver's Stamp there.
	Host, Path string
	Stamp      Stamp
	// Descriptor, if not 0, is where the driver's own worker has the file open.
	Descriptor int
}

func (p Piece) String() string { return fmt.Sprintf("%s bytes %d-%d", p.Name, p.From, p.To) }

// Stamp tells one version of one file from all others, on any host that mounts it.
type Stamp struct {
	Inode                   uint64
	Size, Modified, Changed int64
}

// Attempt is one try at a task.
type Attempt struct {
	Task
	ID    uint64 // names the attempt's output on its host
	Count int    // earlier attempts
	Share int    // how many tasks are expected to share the host

	File string // if set, the worker writes the output here

	// For a reducer:
	Shuffled Shuffled
	Sources  [2][]Held // map outputs, in input order
	Peers    []string  // the hosts' addresses, by index; "" for one that is reached through the driver
}

// Held is an attempt's output, on the host that made it.
type Held struct {
	Host int
	ID   uint64
}

// Shuffled is what reducers know of the map output besides its lines.
type Shuffled struct {
	Headers   [2][]byte
	KeyFields int // of partial aggregates
}

// Add takes in the result of a map. Headers that agree may still differ in case, so maps are added in order.
func (s *Shuffled) Add(side Kind, result *Result) {
	if s.Headers[side] == nil {
		s.Headers[side] = result.Header
	}
	s.KeyFields = max(s.KeyFields, result.KeyFields)
}

// Sum identifies some bytes.
type Sum struct {
	Size int64
	Hash uint64
}

// Result is how an attempt ended.
type Result struct {
	Fault *Fault `json:"-"` // nil for success

	Read                int64
	Output              Sum
	InputHeader, Header []byte
	KeyFields           int
	Spawned             []byte // lines
	Counters            map[string]int64

	Skipped      int64
	FirstSkipped *Fault
}

// Header is a header line and its source. The zero value agrees with any other.
type Header struct {
	Line []byte
	From string
}

// Agree adopts the first header, and refuses a later one that names other columns.
func (h *Header) Agree(other Header, format record.Format) error {
	if h.Line == nil {
		*h = other
	}
	ours := record.Origin{Header: h.Line, Format: format}
	if other.Line == nil || ours.SameHeader(&record.Origin{Header: other.Line, Format: format}) {
		return nil
	}
	return &Fault{
		Message: fmt.Sprintf("%s: the header %s differs from that of %s, %s", other.From, record.Excerpt(other.Line), h.From, record.Excerpt(h.Line)),
		Final:   true,
	}
}
