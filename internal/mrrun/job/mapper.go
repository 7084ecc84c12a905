package job

import (
	"cmp"
	"slices"
	"strings"

	"mrtools/internal/caller"
	"mrtools/internal/input"
)

// read adds a map's stages up to the output of -m, and says how its input is cut. Every mapper gets the same lines.
// What is known of a tool in it only fits the cuts to that tool; where nothing is, the task checks them afterwards.
func (c *compiler) read() error {
	cut := &c.Spec.Cuts[Map]
	*cut = Cut{Input: c.Input, Block: cmp.Or(c.Block, defaultBlock), Filter: c.ownFilter()}
	if c.has(optNoSplit) {
		cut.Block = 0
	}
	if c.Map == "" {
		c.add(Map, Stage{Op: Pass})
		return nil
	}
	tool, err := c.Ask(c.Mapper, c.sample())
	if err != nil && c.Alone {
		return err
	} else if tool != nil && !tool.Stdin {
		tool = nil
	}
	read := Stage{Op: Read, Input: c.Records(), Filter: cut.Filter}
	read.SharesHead = !c.has(converting...) && !c.Input.Header && !c.Input.Raw && read.Filter == ""
	read.Awaited = read.Filter == "" && caller.Offer{Reading: read.Input}.Suits(tool)
	if read.Awaited {
		c.tool, cut.Input, cut.Numbered = tool, tool.Input, tool.Numbered
		if c.Alone {
			cut.Filter = filterOf(tool.Filter)
		}
	} else if tool != nil { // mrrun's own options for reading come first, but the cuts must suit the tool too
		if cut.Input.From == "" && tool.Input.Reads().Quotes {
			cut.Input.Options = tool.Input.Options
		}
		if tool.Numbered || tool.Input.Skip > 0 && !read.SharesHead {
			cut.Block = 0
		}
	}
	cut.Grows = c.Block == 0 && !c.mapsEachRecord()
	dropsHeader := tool != nil && c.fitHeader(tool)
	c.add(Map, read, c.mapper(c.headed || dropsHeader))
	if dropsHeader {
		c.add(Map, Stage{Op: DropHeader, KeepFirst: true})
	}
	return nil
}

// sample returns the input from which a tool in -m is to infer its format, or "" if that can be read only once.
func (c *compiler) sample() string {
	if first := c.Inputs[0]; first != input.Stdin && !strings.Contains(first, "/fd/") && first != "/dev/stdin" {
		return first
	}
	return ""
}

func (c *compiler) mapper(header bool) Stage {
	stage := Stage{Op: Run, Option: MapOption, Command: c.Map, Header: header, Alone: c.tool != nil && c.Alone}
	stage.Output.To = c.Input.To
	if c.tool != nil {
		stage.Awaited, stage.Inferred = true, c.tool.Inferred
	}
	return stage
}

// mapsEachRecord reports whether the mapper's output is the same however the input is cut.
func (c *compiler) mapsEachRecord() bool {
	return c.Map == "" || c.tool != nil && c.Alone && c.tool.PerRecord
}

// fitHeader deals with a tool that is at odds with mrrun about a header in its output. It reports whether
// each task but the first is to drop one.
func (c *compiler) fitHeader(tool *caller.Description) (drops bool) {
	unexpected := tool.WritesHeader && !c.headed
	if tool.Whole || unexpected && !c.Alone {
		c.Spec.Cuts[Map].Block = 0
	}
	if c.Alone && tool.Input.Header && !tool.WritesHeader {
		c.headed = false
	}
	return unexpected && c.Alone
}

// compileWhole makes the job the plain pipeline, if nobody can tell. It reports whether it did.
func (c *compiler) compileWhole() bool {
	asksForTasks := c.has(optBlock, optNoSplit, optParts, optOutput, optOnly) || c.KeepGoing
	needsStages := c.Map != "" && c.Input.Encodes() || c.Aggregates == "" && c.Spec.Shuffles()
	runsHere := c.Local() && c.Here
	if !runsHere || !c.mapsEachRecord() || asksForTasks || needsStages {
		return false
	}
	// A lone input can be the tool's stdin. Others must be named, where that gives them their usual meaning.
	named := !slices.Contains(c.Mapper, input.Stdin) && c.Files == nil &&
		!slices.ContainsFunc(c.Inputs, func(name string) bool { return strings.Contains(name, "/fd/") })
	if !named && !c.OneFile {
		return false
	}
	var stages []Stage
	if c.Map != "" {
		stages = append(stages, c.mapper(c.headed))
		stages[0].Input = c.Records()
	}
	if c.Aggregates != "" {
		stages = append(stages, c.mrreduce(c.recordArgs(), c.args(ranking...)))
	}
	switch first := &stages[0]; {
	case !named:
		c.Stdin = c.Inputs[0]
	case c.Map != "":
		first.Args = c.Inputs
	default:
		if !c.Progress && !c.has(optJobLog, optTrace, optTimeout, optSkipBad) {
			c.Becomes = slices.Concat(first.Args, c.args(optBufferSize, optTempDir, optParallel), []string{"--"}, c.Inputs)
		}
		first.Args = slices.Concat(first.Args, []string{"--"}, c.Inputs)
	}
	c.Whole, c.Spec.Parts, c.Spec.Stages[Map] = true, 0, stages
	return true
}
