package job

import (
	"cmp"
	"slices"

	"mrtools/internal/input"
	"mrtools/internal/record"
)

func (c *compiler) mrreduce(args ...[]string) Stage {
	common := append([]string{"mrreduce", "-k", c.Key, "-a", c.Aggregates}, c.args(append(c.grouping(), optNull)...)...)
	return Stage{Op: Tool, Args: append(common, slices.Concat(args...)...)}
}

// recordArgs tell mrreduce how to read the records: the input, or else the output of -m.
func (c *compiler) recordArgs() []string {
	if c.Map == "" {
		return c.args(append([]Option{optTo, optSeparator, optWhitespace, optHeader, optSkip, optSkipBad, optRaw}, converting...)...)
	}
	args := append(FormatArgs(c.Spec.Format, c.headed), c.args(optSkipBad, optRaw)...)
	if c.Input.Writes().Nests { // so that it reports the kinds of its columns
		args = append(args, "--to="+c.Input.To)
	}
	return args
}

// aggregate has each map reduce its own records to states, which the reducers merge.
func (c *compiler) aggregate() error {
	lines := FormatArgs(c.Spec.Format, c.headed)
	partial, merge := c.mrreduce(c.recordArgs(), []string{"--partial"}), []string{"--merge", "--raw"}
	last := c.mrreduce(merge, lines, c.args(ranking...))
	deliver := Stage{Op: Deliver, IsEncoded: true}
	if c.WritesParts && c.Input.Writes().Typed { // mrreduce does not know that it writes one part of several
		deliver = c.encoded(c.headed)
	} else if c.Input.Encodes() {
		last = c.mrreduce(merge, c.args(optFrom, optLogFormat, optCSV, optNames, optTo, optTypes, optSeparator, optWhitespace), c.args(ranking...), lines[1:])
	}
	lastsFault := make(chan error, 1)
	go func() { // each answer takes the start of a process
		_, err := c.Ask(last.Args, "")
		lastsFault <- err
	}()
	tool, err := c.Ask(partial.Args, "")
	if err = cmp.Or(err, <-lastsFault); err != nil {
		return err
	}
	if c.Map == "" {
		c.Spec.Cuts[Map].Numbered, c.Spec.Cuts[Map].Filter = tool.Numbered, filterOf(tool.Filter)
	}
	c.Spec.Cuts[Map].Packs = c.mapsEachRecord()
	// Hosts that serve something else are to be asked once, and then left alone: with no shuffle, none listens or reduces.
	// And the states of a few maps are merged sooner than they are shuffled.
	hasFewMaps := c.Size > 0 && c.Size <= 8*defaultBlock && !c.has(optBlock)
	if (c.asksFleet() || hasFewMaps) && !c.has(optParts, optOutput, optOnly) {
		c.Spec.Parts, c.Spec.Ordered = 0, false
		c.HoldsOutput = true
		c.Where.IsBrief = c.asksFleet()
		c.add(Map, partial, Stage{Op: Deliver, Header: c.headed})
		c.add(Final, Stage{Op: Gather}, last, Stage{Op: Deliver, IsEncoded: true})
		return nil
	}
	states := input.Options{Format: record.Format{Separator: c.Spec.Format.Separator, Terminator: '\n'}, Header: c.headed, Raw: true}
	c.add(Map, partial, Stage{Op: Scatter, Input: states, Header: c.headed})
	c.add(Reduce, Stage{Op: Gather, Header: c.headed})
	if c.Local() && c.Parts == 0 && !c.WritesParts { // one mrreduce can use all cores
		c.Spec.Parts = 1
	}
	if c.WritesParts || c.Spec.Parts == 1 {
		c.add(Reduce, last, deliver)
		return nil
	}
	// Only mrreduce can order and rank its rows, so one table comes of one last merge.
	if !c.has(optFill) {
		merge = append(merge, c.args(optTop)...)
	}
	c.add(Reduce, c.mrreduce(merge, lines, []string{"--partial"}), Stage{Op: Deliver, Header: c.headed})
	c.add(Final, Stage{Op: Gather}, last, Stage{Op: Deliver, IsEncoded: true})
	return nil
}

// shuffle partitions and sorts records for -r.
func (c *compiler) shuffle() {
	output := input.Options{Format: c.Spec.Format, Header: c.headed, Raw: true}
	records, named := output, false
	if c.Map == "" { // names that the format gives travel as a header
		records, named = c.Records(), !c.headed && c.Combine == "" && c.namesFields()
	}
	// Records that no command sees can keep their names and types, and those of JSON their bytes.
	typed := c.Map+c.Combine+c.Reduce == "" && c.Input.Writes().Nests && c.namesFields()
	if typed {
		records, c.headed, named = c.Input, true, false
		records.Needs = input.WholeRecords
	}
	var filter Filter
	if c.Map == "" {
		filter = c.ownFilter()
	}
	if c.Combine != "" {
		c.add(Map, Stage{Op: Sort, Filter: filter, Input: records, Header: c.headed, Key: c.Key, Order: c.Sort}, Stage{Op: Run, Option: "--combine", Command: c.Combine})
		records, filter = output, ""
	}
	c.add(Map, Stage{Op: Scatter, Filter: filter, Input: records, Header: c.headed || named, Key: c.Key, Order: c.Sort})
	c.Spec.Cuts[Map].Packs = c.mapsEachRecord() && c.Combine == "" && c.HotFile == ""
	gather := func(side Kind, key string, order []string, named bool) {
		c.add(Reduce, Stage{Op: Gather, Side: side, Key: key, Order: order, Header: c.headed || named})
		if named {
			c.add(Reduce, Stage{Op: DropHeader})
		}
	}
	if c.With != nil {
		cut, key := &c.Spec.Cuts[With], cmp.Or(c.WithKey, c.Key)
		*cut = Cut{Input: c.Records(), Block: c.Spec.Cuts[Map].Block, Packs: true}
		cut.Input.Header = c.headed
		c.add(With, Stage{Op: Pass}, Stage{Op: Scatter, Input: cut.Input, Header: c.headed || c.namesFields(), Key: key})
		gather(With, key, nil, !c.headed && c.namesFields())
		c.add(Reduce, Stage{Op: Save})
	}
	gather(Map, c.Key, c.Sort, named)
	if c.Reduce != "" {
		c.add(Reduce, Stage{Op: Run, Option: "-r", Command: c.Reduce})
	}
	if typed {
		c.add(Reduce, c.encoded(true))
	} else {
		c.deliver(Reduce, c.headed)
	}
}
