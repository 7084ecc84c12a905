package job

import (
	"cmp"
	"strings"

	"mrtools/internal/caller"
	"mrtools/internal/format"
	"mrtools/internal/record"
)

// The output of some jobs depends on these defaults, so they are the same everywhere.
const (
	defaultBlock = 64 << 20
	defaultParts = 16
)

// Facts are what Compile cannot tell from the options.
type Facts struct {
	// Mapper is the words of the tool that is seen to get the stdin of -m, if any. Alone says that -m is nothing else.
	Mapper []string
	Alone  bool
	// Ask returns what one of these tools would do with some arguments, or their fault; for no words, nil.
	Ask func(args []string, sample string) (*caller.Description, error)
	// Here says that a tool which the driver starts could open all inputs, and OneFile that they are one file or stream.
	Here, OneFile bool
	// Size is that of all inputs together, if they are files of the driver's that hosts are to read, and otherwise 0.
	Size int64
}

type compiler struct {
	Job
	Facts
	tool   *caller.Description // of a mapper that will take the stored bytes
	headed bool                // map output starts with a header
}

// Compile decides how a job is run. The options have passed Check.
func Compile(o Options, facts Facts) (*Job, error) {
	const defaultRetries = 2
	c := &compiler{Job: Job{Options: o}, Facts: facts, headed: o.MapHeader || o.Input.Header && o.Each == ""}
	c.Spec = Spec{Format: o.Input.Format, Nulls: o.Input.Nulls, Zone: o.Zone, Raw: o.Input.Raw, SkipBad: o.has(optSkipBad), Timeout: o.Timeout, Ordered: o.has(optOrdered)}
	c.Races = o.Where.Launcher != "" && o.Each == "" && !o.has(optNoRace) && o.Only == ""
	c.HoldsOutput = o.KeepGoing && o.Each == ""
	if !o.has(optRetries) && o.Each == "" {
		c.Retries = defaultRetries
	}
	if c.WritesParts = o.Output != "" && o.Each == "" && !o.has(ranking...); c.WritesParts {
		c.Spec.Codec = o.Codec
	}
	if c.WritesParts && o.Input.Writes().Typed && o.Input.Types == "" {
		return &c.Job, format.ErrPartsNeedTypes
	}
	err := c.compileStages()
	if err == nil && o.Only != "" {
		err = c.narrow()
	}
	c.Policy = Policy{Retries: c.Retries, Even: o.Dispatch == "even", Shuffles: c.Spec.Shuffles(), Leaves: c.Leave != ""}
	return &c.Job, err
}

func (c *compiler) add(kind Kind, stages ...Stage) {
	c.Spec.Stages[kind] = append(c.Spec.Stages[kind], stages...)
}

func (c *compiler) compileStages() error {
	if c.Each != "" {
		c.add(Each, Stage{Op: Run, Option: "--each", Command: c.Each})
		c.deliver(Each, c.headed)
		return nil
	}
	if c.has(optReduce, optAggregate, optKey) {
		c.Key, c.Spec.Parts = cmp.Or(c.Key, "1"), cmp.Or(c.Parts, defaultParts)
	}
	// One table is in key order anyway, and --top in none.
	c.Spec.Ordered = c.Spec.Ordered && (c.Aggregates == "" || c.WritesParts)
	if err := c.read(); err != nil {
		return err
	}
	switch {
	case c.compileWhole():
	case c.Aggregates != "":
		return c.aggregate()
	case c.Spec.Shuffles():
		c.shuffle()
	default:
		c.deliver(Map, c.headed)
	}
	return nil
}

// deliver ends the final tasks. Each part is written in the output's format; joined output is converted as a whole.
func (c *compiler) deliver(kind Kind, header bool) {
	if c.WritesParts {
		c.add(kind, c.encoded(header))
		return
	}
	c.add(kind, Stage{Op: Deliver, Header: header})
	if c.Input.Encodes() {
		c.add(Final, Stage{Op: Gather}, c.encoded(header))
	}
}

// encoded delivers in the output's format.
func (c *compiler) encoded(header bool) Stage {
	return Stage{Op: Deliver, Header: header, Output: format.Output{Options: c.Input.Options, Format: c.Spec.Format, Header: header, Nulls: c.Input.Nulls, IsPart: c.WritesParts}}
}

// FormatArgs are the options with which a tool splits lines in some format. The first is about their fields.
func FormatArgs(lines record.Format, header bool) []string {
	args := []string{"--field-separator=" + strings.NewReplacer("\x00", `\0`, "\t", `\t`).Replace(string([]byte{lines.Separator}))}
	if lines.Blanks {
		args = []string{"-w"}
	}
	if header {
		args = append(args, "-H")
	}
	return args
}

// namesFields reports whether the input's format has names of its own for its fields.
func (c *compiler) namesFields() bool {
	return c.Input.HasOwnNames()
}
