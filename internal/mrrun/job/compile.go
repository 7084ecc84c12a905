package job

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mrtools/internal/caller"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// The output of some jobs depends on these defaults, so they are the same everywhere.
const (
	defaultBlock = 64 << 20
	defaultParts = 16
)

// Facts are what Compile cannot tell from the options.
type Facts struct {
	// Mapper is the words of the program that gets the stdin of -m. Alone says that -m is nothing else.
	Mapper []string
	Alone  bool
	// Ask returns what one of these tools would do with some arguments, or their fault; for any other program, nil.
	Ask func(args []string) (*caller.Description, error)
	// Here says that a tool which the driver starts could open all inputs, and OneFile that they are one file or stream.
	Here, OneFile bool
}

type compiler struct {
	Job
	Facts
	tool   *caller.Description // of a mapper that reads the stored bytes itself
	headed bool                // map output starts with a header
}

// Compile decides how a job is run. The options have passed Check.
func Compile(o Options, facts Facts) (*Job, error) {
	const defaultRetries = 2
	c := &compiler{Job: Job{Options: o}, Facts: facts, headed: o.MapHeader || o.Input.Header && o.Each == ""}
	c.Spec = Spec{Format: o.Input.Format, Nulls: o.Input.Nulls, Raw: o.Input.Raw, SkipBad: o.has("skip-bad"), Timeout: o.Timeout, Ordered: o.has("ordered")}
	c.Races = o.Where.Launcher != "" && o.Each == "" && !o.has("no-race") && o.Only == ""
	if !o.has("retries") && o.Each == "" {
		c.Retries = defaultRetries
	}
	if c.WritesParts = o.Output != "" && o.Each == "" && !o.has(ranking); c.WritesParts {
		c.Spec.Codec = o.Codec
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
	if c.has("reduce aggregate key") {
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

// read adds a map's stages up to the output of -m, and says how its input is cut.
func (c *compiler) read() error {
	cut := &c.Spec.Cuts[Map]
	*cut = Cut{Input: c.Input, Block: cmp.Or(c.Block, defaultBlock)}
	if c.has("no-split") {
		cut.Block = 0
	}
	if c.Map == "" {
		c.add(Map, Stage{Op: Pass})
		return nil
	}
	tool, err := c.Ask(c.Mapper)
	if err != nil && c.Alone {
		return err
	} else if tool == nil || !tool.Stdin {
		tool = nil
	}
	first := Stage{Op: Read, Input: c.Records(), SharesHead: !c.has(converting + "header raw")}
	switch {
	case tool == nil:
	case c.has(converting+"skip") || c.Input.Header && !tool.Input.Header && !tool.WritesHeader || tool.Input.Raw && !c.Input.Raw:
		// These options of mrrun's own come first, but the cuts must suit the tool too.
		if cut.Input.From == "" && tool.Input.Reads().Quotes {
			cut.Input.Options = tool.Input.Options
		}
		if tool.Numbered || tool.Input.Skip > 0 && !first.SharesHead {
			cut.Block = 0
		}
	default:
		c.tool, first, cut.Input, cut.Numbered = tool, Stage{Op: Pass}, tool.Input, tool.Numbered
	}
	c.add(Map, first, Stage{Op: Run, Option: "-m", Command: c.Map, Unasked: tool == nil && !c.headed})
	cut.Grows = c.Block == 0 && !c.mapsEachRecord()
	if tool != nil {
		c.fitHeader(tool)
	}
	return nil
}

// mapsEachRecord reports whether the mapper's output is the same however the input is cut.
func (c *compiler) mapsEachRecord() bool {
	return c.Map == "" || c.tool != nil && c.Alone && c.tool.PerRecord
}

// fitHeader deals with a tool that is at odds with mrrun about a header in its output.
func (c *compiler) fitHeader(tool *caller.Description) {
	unexpected := tool.WritesHeader && !c.headed
	switch {
	case tool.Whole || unexpected && !c.Alone:
		c.Spec.Cuts[Map].Block = 0
	case !c.Alone:
	case tool.Input.Header && !tool.WritesHeader:
		c.headed = false
	}
	if unexpected && c.Alone {
		c.add(Map, Stage{Op: DropHeader, KeepFirst: true})
	}
}

// compileWhole makes the job the plain pipeline, if nobody can tell. It reports whether it did.
func (c *compiler) compileWhole() bool {
	if !c.Local() || !c.Here || c.has("block no-split parts output only") || !c.mapsEachRecord() ||
		c.Map != "" && c.Input.Encodes() || c.Aggregates == "" && c.Spec.Shuffles() {
		return false
	}
	var stages []Stage
	if c.Map != "" {
		stages = append(stages, Stage{Op: Tool, Option: "-m", Args: slices.Concat([]string{filepath.Base(c.Mapper[0])}, c.Mapper[1:])})
	}
	if c.Aggregates != "" {
		stages = append(stages, c.mrreduce(c.recordArgs(), c.args(ranking)))
	}
	// A lone input can be the tool's stdin. Others must be named, where that gives them their usual meaning.
	first := &stages[0]
	named := !slices.Contains(first.Args, input.Stdin) && !slices.Contains(first.Args, "--") && c.Files == nil &&
		!slices.ContainsFunc(c.Inputs, func(name string) bool { return strings.Contains(name, "/fd/") })
	switch {
	case !named && !c.OneFile:
		return false
	case !named:
		c.Stdin = c.Inputs[0]
	case c.Map == "" && !c.Progress && !c.has("joblog trace timeout skip-bad"):
		c.Becomes = slices.Concat(first.Args, c.args("buffer-size temporary-directory parallel"), []string{"--"}, c.Inputs)
	}
	if named {
		first.Args = slices.Concat(first.Args, []string{"--"}, c.Inputs)
	}
	c.Whole, c.Spec.Parts, c.Spec.Stages[Map] = true, 0, stages
	return true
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
	return Stage{Op: Deliver, Header: header, Output: format.Output{Options: c.Input.Options, Format: c.Spec.Format, Header: header, Nulls: c.Input.Nulls}}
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
	return c.Input.Reads().NamesFields
}
