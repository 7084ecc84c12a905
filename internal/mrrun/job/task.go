package job

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/delegate"
	"mrtools/internal/input"
	"mrtools/internal/parquet"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// Kind is what a task does.
type Kind uint8

// The kinds. The first two are the sides of a shuffle, and index what a reducer has of each.
const (
	Map  Kind = iota
	With      // partitions the second input
	Reduce
	Each
	Final // is the driver's: it makes the job's output of the tasks', joined
	Kinds // is their number
)

func (k Kind) String() string { return [...]string{"map", "with", "reduce", "task", "final"}[k] }

// Task is a unit of work that can be attempted any number of times, anywhere.
type Task struct {
	Kind   Kind
	Number int // among those of its kind, from 0
	Part   int // $MR_PART

	Pieces []Piece      // of a map; none if it is the whole job
	Lead   *input.Shape // the first input, if that is not the first piece's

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

func (t *Task) String() string {
	if t.Kind == Each {
		return fmt.Sprintf("task %s (%s)", t.Name(), record.Excerpt(t.Line))
	}
	return fmt.Sprintf("%s (%s)", t.Name(), t.Input())
}

// Input describes what the task reads.
func (t *Task) Input() string {
	switch {
	case t.Kind == Each:
		return string(t.Line)
	case t.Kind == Reduce:
		return "part " + strconv.Itoa(t.Number)
	case t.Pieces == nil:
		return "all input"
	case len(t.Pieces) > 1:
		return fmt.Sprintf("%v and %d more, up to %s", t.Pieces[0], len(t.Pieces)-1, t.Pieces[len(t.Pieces)-1].Name)
	}
	return t.Pieces[0].String()
}

// Size is that of a map's input, as it is stored.
func (t *Task) Size() (size int64) {
	for _, piece := range t.Pieces {
		size += piece.To - piece.From
	}
	return size
}

// Piece is a split, and the way to its bytes.
type Piece struct {
	Name      string // as the user knows it
	From, To  int64  // of the stored bytes
	Whole     bool   // these are all of them
	Continues bool   // it follows another piece of its input
	File      int    // by which the driver serves them

	Part *store.Part // what its manifest says, if it has one

	Head         []byte      // these four as in a Shape
	Directive    sealed.Text `json:",omitempty"`
	Offset, Line int64
	Partition    source.Partition

	// Of a Parquet file. From and To then count bytes before compression, and none of them are passed.
	Groups  *input.RowGroups
	Columns []parquet.Column // only for AsLead

	// A worker reads Path itself if the file lives on its Host, or if it finds the driver's Stamp there.
	Host, Path string
	Stamp      Stamp
	Mark       uint64           // if not 0, the file is a log, and is known by this sum of its content
	Object     *delegate.Object // if not nil, each host reads that instead
	// Descriptor, if not 0, is where the driver's own worker has the file open.
	Descriptor int
}

func (p Piece) String() string {
	if p.Groups != nil {
		return fmt.Sprintf("%s row groups %d-%d", p.Name, p.Groups.From, p.Groups.To)
	}
	return fmt.Sprintf("%s bytes %d-%d", p.Name, p.From, p.To)
}

// AsLead returns what later inputs need to know of the one that the piece starts, or nil if that is empty.
func (p Piece) AsLead() *input.Shape {
	if p.Columns != nil {
		return &input.Shape{Name: sealed.Text(p.Name), Parquet: &input.RowGroups{Columns: p.Columns}, Partition: p.Partition}
	} else if len(p.Head) > 0 {
		lead := input.Lead(p.Name, p.Head)
		lead.Partition = p.Partition
		return &lead
	}
	return nil
}

// Shape describes the stored bytes to the tool that reads them.
func (p Piece) Shape() input.Shape {
	if p.Groups != nil {
		groups := &input.RowGroups{Path: sealed.Text(p.Path), Object: p.Object, From: p.Groups.From, To: p.Groups.To}
		return input.Shape{Name: sealed.Text(p.Name), Line: p.Line, Parquet: groups, Partition: p.Partition}
	}
	shape := input.Shape{Name: sealed.Text(p.Name), Size: p.To - p.From, Decoded: p.From > 0 || p.To == 0 && !p.Whole, Head: p.Head, Offset: p.Offset, Line: p.Line}
	shape.Directive, shape.Partition = p.Directive, p.Partition
	if p.Stamp.Modified != 0 {
		shape.Changed = time.Unix(0, p.Stamp.Modified)
	}
	return shape
}

// Place returns that of a line, which is counted from the input's start if the piece knows its own, and else from the piece's.
func (p *Piece) Place(line int64) *Place {
	if p.From > 0 && p.Line == 0 && p.Groups == nil {
		return &Place{Name: p.Name, Line: line, Piece: p}
	}
	return &Place{Name: p.Name, Line: line}
}

// Stamp tells one version of one file from all others, on any host that mounts it.
type Stamp struct {
	Inode                   uint64
	Size, Modified, Changed int64
}

// Attempt is one try at a task.
type Attempt struct {
	Task
	ID    uint64    // names the attempt's output on its host
	Count int       // earlier attempts
	Share int       // how many tasks are expected to share the host
	Clock time.Time // of the job

	File string // if set, the worker writes the output to this path or URL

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
	Headers [2][]byte
	Kinds   []schema.Type // of the columns, for JSON
	Bounds  [][]byte      // under --ordered
}

// Add takes in the result of a map. Headers that agree may still differ in case, so maps are added in order.
func (s *Shuffled) Add(side Kind, result *Result) {
	if s.Headers[side] == nil {
		s.Headers[side] = result.Header
	}
	if s.Kinds == nil {
		s.Kinds = result.Kinds
	}
}

// Result is how an attempt ended.
type Result struct {
	Fault *Fault `json:"-"` // nil for success

	Read     int64
	Output   store.Summer
	Header   []byte
	Kinds    []schema.Type `json:",omitempty"`
	Findings input.Findings
	Assumed  map[string][]byte `json:",omitempty"` // as caller.Assumptions returns it

	Widths map[string]input.Widths `json:",omitempty"` // as caller.WidthsOf returns it, for a piece that is cut from its input

	// Of the output of -m, if it has no header and goes on to -a or the shuffle:
	Columns   int  `json:",omitempty"` // in its first line that is not blank
	HadBlanks bool `json:",omitempty"`

	Samples  []Sample      `json:",omitempty"` // under --ordered
	CPU      time.Duration // of its commands and tools
	Counters map[string]int64

	Skipped      int64
	FirstSkipped *Fault
}
