// Package job says what mrrun is to do: Compile turns the options into stages, and the Scheduler decides which task
// runs where and when. It does no I/O.
package job

import (
	"fmt"
	"strings"
	"time"

	"mrtools/internal/codec"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/launch"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// Job is all that has been decided before the input is looked at.
type Job struct {
	Options
	Spec   Spec
	Policy Policy

	// Whole makes the job one task of the driver's own, which reads all input and writes stdout: the plain
	// pipeline. On one machine that needs neither splits nor a shuffle to use all cores.
	Whole bool
	Stdin string // the input that is that task's stdin, unless its first tool has them as operands
	// Becomes is the tool that mrrun is to be replaced by, with its arguments, if that leaves mrrun nothing to do.
	Becomes []string
	// WritesParts says that each final task makes a part. Otherwise their output is joined.
	WritesParts bool
	// HoldsOutput says that nothing is written until all tasks have finished.
	HoldsOutput bool
	// Races says that a slow task may get a second attempt beside the first.
	Races bool
}

// Spec is what the hosts are told of a job.
type Spec struct {
	ID     string
	Clock  string // the driver's, in RFC 3339
	Home   string // the name of the driver's machine
	Stages [Kinds][]Stage
	Cuts   [2]Cut // of each side's inputs
	Parts  int    // 0 unless there is a shuffle
	Hot    []string

	// Ordered makes parts ranges of the key. A map's output then stays undivided until the reducers bring the bounds,
	// unless those are Known beforehand.
	Ordered bool
	Known   *Shuffled

	Format       record.Format // of the lines between stages
	Nulls        record.Nulls
	Zone         string // of --tz
	Raw, SkipBad bool
	Codec        codec.Codec // of the tasks' output
	Timeout      time.Duration
}

// NameOf returns what host() gives for the inputs of a host, or for those of none.
func (s *Spec) NameOf(host string) string {
	if host == "" || host == launch.Local {
		return s.Home
	}
	return host
}

// Shuffles reports whether map output is partitioned for reducers.
func (s *Spec) Shuffles() bool { return s.Parts > 0 }

// IsLast reports whether tasks of a kind write the job's output, rather than map output.
func (s *Spec) IsLast(kind Kind) bool { return kind == Reduce || !s.Shuffles() }

// Reducers returns the tasks that follow the maps.
func (s *Spec) Reducers() (tasks []Task) {
	for part := range s.Parts {
		tasks = append(tasks, Task{Kind: Reduce, Number: part, Part: part})
	}
	return tasks
}

// Cut says how inputs become tasks.
type Cut struct {
	Input    input.Options // how the first to read them will
	Block    int64         // 0 for one split per file
	Grows    bool          // splits start small, so that a slow mapper uses every slot on a small input too
	Packs    bool          // small files share a task, since nothing can tell
	Filter   Filter        // what it rules out need not be read
	Numbered bool          // each split must know the number of its first line
}

// Op is what a stage does.
type Op uint8

// The ops. A task's stages run side by side, each reading what the one before writes.
const (
	Pass       Op = iota // writes the task's pieces as they are stored
	Read                 // writes their records, as Input reads them
	Gather               // writes a reducer's part of one side's map output, sorted if there is a Key
	Run                  // runs a user's Command
	Tool                 // runs one of these tools
	DropHeader           // leaves out the first line, but with KeepFirst not at the start of the input
	Sort                 // checks records as Input reads them, and sorts them
	Scatter              // deals such records to the parts by Key; with none, by all fields but the last
	Save                 // keeps its input for $MR_WITH; the stages after it are a pipeline of their own
	Deliver              // passes on the task's output
)

// MapOption is the Option of the stage that runs the mapper.
const MapOption = "-m"

// Stage is one step of a task. Its Op says which of the other fields count.
type Stage struct {
	Op Op

	Option, Command string   // such as -m, and its value
	Args            []string // of a Tool, from its name on; for -m in a Whole job, the inputs that its tool is to open
	Side            Kind
	Key             string
	Order           []string // further keys, as mrsort spells them
	Input           input.Options
	Header          bool          // what is read or delivered, or what -m writes, starts with one
	Filter          Filter        // of what is read
	Output          format.Output // how it is delivered
	IsEncoded       bool          // what is delivered is in its format already, which may not be lines

	Inferred []string // by the tool that is Awaited, as options

	KeepFirst  bool
	Awaited    bool // a tool is expected to take the stored bytes in place of what is read
	Alone      bool // the job relies on the Command being only that tool
	SharesHead bool // what is read differs so little from what is stored that a tool may go by the input's Head
}

func (s Stage) String() string {
	order := "by " + strings.Join(append([]string{s.Key}, s.Order...), ", then ")
	switch s.Op {
	case Pass:
		return "pass the stored bytes"
	case Read:
		if s.Awaited {
			return "pass the stored bytes"
		}
		return strings.TrimSpace("read " + s.Input.From)
	case Gather:
		if s.Key == "" {
			return "gather"
		}
		return fmt.Sprintf("gather %v output, and sort %s", s.Side, order)
	case Run:
		return "run " + s.Command
	case Tool:
		return "run " + CommandLine(s.Args)
	case DropHeader:
		return "drop the header"
	case Sort:
		return "sort " + order
	case Scatter:
		return strings.TrimSuffix("scatter "+order, " by ")
	case Save:
		return "save as $MR_WITH"
	}
	return strings.TrimSpace("write " + s.Output.To)
}

// CommandLine quotes words for a shell.
func CommandLine(words []string) string {
	var quoted []string
	for _, word := range words {
		if name, value, found := strings.Cut(word, "="); found && strings.HasPrefix(name, "--") {
			quoted = append(quoted, hint.Quote(name)+"="+hint.Quote(value))
		} else {
			quoted = append(quoted, hint.Quote(word))
		}
	}
	return strings.Join(quoted, " ")
}

// PartName returns the name of a part of the output. Other programs find Parquet by its ending.
func (j *Job) PartName(number int) string {
	if j.Input.Writes().Typed {
		return store.PartName(number, "."+j.Input.To, j.Codec)
	}
	return store.PartName(number, "", j.Codec)
}
