package task

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/caller"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// This file refuses the output of a mapper in which a tool took a split for something else than it is. The cuts are fitted
// to a tool that is plain to see in the command. Any other is known only by its report, and only once it has run.

func refusal(remedy, message string, tool caller.Report) error {
	return (&job.Fault{Message: fmt.Sprintf("%s in -m %s", tool.Tool, message), Hint: remedy, Final: true}).Err()
}

// judge returns nil if each tool has read and written what it would have, had it been all of -m. If -m has failed, it
// returns only what explains that better than the tool could.
func (a *attempt) judge(mapper job.Stage, reports []caller.Report, failed bool) error {
	readers := caller.Readers(reports)
	for _, tool := range readers {
		if err := cmp.Or(a.checkFormat(tool, reports, failed), a.checkCut(tool, failed), a.checkMarks(tool)); err != nil {
			return err
		}
	}
	if failed {
		return nil
	}
	a.noteNames(readers)
	return cmp.Or(checkAlone(mapper, reports), a.checkWidths(readers), a.checkHeader(mapper, readers, reports))
}

// noteNames has the driver compare what the tools that were told nothing of the input took its fields to be.
func (a *attempt) noteNames(readers []caller.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result.Assumed = caller.Assumptions(readers)
}

// noteColumns has the driver compare how the outputs of -m were read.
func (a *attempt) noteColumns(seen input.Seen) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result.HadBlanks = seen.Width.Blanks
	if len(seen.First) > 0 {
		a.result.Columns = seen.Width.Most
	}
}

// checkWidths compares the files within a task, and leaves the splits of one file to the driver.
func (a *attempt) checkWidths(readers []caller.Report) error {
	widths := caller.WidthsOf(readers, len(a.Pieces) > 1)
	if err := caller.CheckWidths(nil, widths); err != nil {
		return (&job.Fault{Message: "in -m, " + err.Error(), Hint: "let that tool be the first to read the stdin of -m", Final: true}).Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.Pieces[0].Whole {
		a.result.Widths = widths
	}
	return nil
}

// checkMarks refuses a tool that took text for a byte order mark, or did not get the one that overrules its --encoding.
func (a *attempt) checkMarks(tool caller.Report) error {
	remedy := "let " + tool.Tool + " be the first to read the stdin of -m"
	own := a.Spec.Stages[job.Map][0].Input
	getsOwnMark := own.Raw && a.Pieces[0].From == 0
	isMarked := a.witness.Report().Marked || followsMark(a.Pieces[0])
	getsLines := tool.HasStdin && !tool.TookOffer
	isReadAsUTF8 := !isMarked && !own.Raw && own.Encoding == ""
	switch {
	case getsLines && converts(tool) && isReadAsUTF8:
		return refusal("give --encoding to mrrun", "cannot apply --encoding to the lines that mrrun has read", tool)
	case tool.HasStdin:
	case tool.Seen.Marked && a.fedMark.Load() && !getsOwnMark:
		return refusal(remedy, "took the start of a line within the input for a byte order mark", tool)
	case !tool.Seen.Marked && converts(tool) && isMarked:
		return refusal(remedy, "would apply --encoding to an input whose byte order mark overrules it", tool)
	}
	return nil
}

func converts(tool caller.Report) bool {
	return source.NeedsConverting(tool.Description.Input.Encoding)
}

// followsMark reports whether a piece is cut from an input that starts with a byte order mark. Under --raw that is in the Head.
func followsMark(piece job.Piece) bool {
	return piece.Head != nil && piece.From > piece.Offset || bytes.HasPrefix(piece.Head, []byte("\ufeff"))
}

// checkAlone makes sure that bash has started the tool which the job was planned for.
func checkAlone(mapper job.Stage, reports []caller.Report) error {
	if !mapper.Alone || slices.ContainsFunc(reports, func(r caller.Report) bool { return r.TookOffer }) {
		return nil
	}
	return (&job.Fault{Message: "-m did not start the tool that it names on this machine", Hint: "end -m with | cat", Final: true}).Err()
}

// checkFormat looks at what mrrun's own options for reading and writing have done to a tool's input and output.
func (a *attempt) checkFormat(tool caller.Report, reports []caller.Report, failed bool) error {
	own, theirs := a.Spec.Stages[job.Map][0].Input, tool.Description.Input
	a.mu.Lock()
	header := a.givenHeader
	a.mu.Unlock()
	sameFormat := own.From != "" && own.From == theirs.From
	switch {
	case tool.TookOffer:
		leftEncoding := slices.ContainsFunc(reports, func(r caller.Report) bool { return r.LeftTo })
		if encodes := a.Spec.Stages[job.Map][1].Output.To; sameFormat && encodes != "" && theirs.To == encodes && !leftEncoding && !failed {
			return refusal("commands write TSV: add --to tsv (in -m)", "writes "+encodes+", which mrrun would take for TSV", tool)
		}
	case sameFormat && (tool.HasStdin || failed || theirs.Reads().Quotes):
		return refusal("commands read and write TSV: leave the options for "+own.From+" to mrrun, and give both it and the tool -H",
			"reads "+own.From+", but mrrun has turned that into TSV already", tool)
	case tool.Seen.LineBreaks && a.witness.Report().DroppedCRs:
		return refusal("give mrrun --raw, or let "+tool.Tool+" be the first to read the stdin of -m",
			"reads values with line breaks, from which mrrun may have dropped a CR", tool)
	case header != nil && own.From == "" && !a.isFirst() && !failed && isRecord(header, theirs):
		return refusal("give mrrun --map-header in place of -H if -m writes a header, and else neither",
			"reads "+theirs.From+", which has no header, but -H gives the first line to every task", tool)
	}
	return nil
}

// isRecord reports whether a line is a good record of a format that names its own fields.
func isRecord(line []byte, tool input.Options) bool {
	if !tool.Reads().NamesFields {
		return false
	}
	options := input.Options{Options: format.Options{From: tool.From, LogFormat: tool.LogFormat}, Format: record.TSV}
	reader := input.FromStream("header", bytes.NewReader(line), options)
	defer reader.Close() //nolint:errcheck // it fails only for mapped files
	return pipeline.Each(reader, 1, func(*record.Block) error { return nil }) == nil
}

func (a *attempt) isFirst() bool { return a.Lead == nil && !a.Pieces[0].Continues }

// checkCut refuses a tool that needed more of the input than its split, or to know where that lies.
func (a *attempt) checkCut(tool caller.Report, failed bool) error {
	const remedy = "give mrrun --no-split"
	piece, needs := a.Pieces[0], tool.Description
	knowsPlace := tool.TookOffer || tool.HasStdin && a.sharesHead()
	switch {
	case piece.Whole || failed:
	case needs.Whole && (piece.Continues || a.Spec.Cuts[job.Map].Block > 0):
		return refusal(remedy, "joins lines into records, which a split may cut", tool)
	case piece.From == 0:
	case needs.Numbered && (!knowsPlace || piece.Line == 0):
		return refusal(remedy, "numbers lines, but is not told where its split starts", tool)
	case tool.HasStdin && converts(tool) && !followsMark(piece):
		return refusal(remedy, "would apply --encoding only to the first split", tool)
	case needs.Input.Skip > 0 && !knowsPlace:
		return refusal(remedy, "would apply --skip to each split", tool)
	}
	return nil
}

// remedyForCut returns "", unless a tool's fault may be that of a cut within a CSV value.
func (a *attempt) remedyForCut(tool caller.Report) string {
	cutAtLines := a.Pieces != nil && !a.Pieces[0].Whole && !a.Spec.Cuts[job.Map].Input.Reads().Quotes
	if !cutAtLines || tool.Description == nil || !tool.Description.Input.Reads().Quotes || !strings.Contains(string(tool.Fault.Message), "never closed") {
		return ""
	}
	return "mrrun cannot see that -m reads CSV, and may have cut its input within quotes: give it --no-split"
}

// checkHeader refuses a header that would end up among the records, and a record that would be taken for one.
func (a *attempt) checkHeader(mapper job.Stage, readers, reports []caller.Report) error {
	writers := slices.DeleteFunc(slices.Clone(reports), func(r caller.Report) bool { return !r.HasStdout || r.Description == nil })
	if len(writers) == 0 { // it may be passed on, unless it is the header of what an earlier program has made
		writers = slices.DeleteFunc(slices.Clone(readers), func(r caller.Report) bool { return !r.HasStdin && !r.Description.Input.Reads().NamesFields })
	}
	for _, tool := range writers {
		// A command with more than the tool in it may have one header for each file, and deal with that itself.
		repeats := a.Pieces[0].Continues || !a.isFirst() && len(reports) == 1 && tool.HasStdout
		switch writes := tool.Description; {
		case writes.WritesHeader && !mapper.Header && repeats:
			return refusal("give mrrun -H too, or --map-header if the input has no header", "writes a header, which each task would repeat", tool)
		case !writes.WritesHeader && mapper.Header && tool.HasStdout && writes.Input.Header && writes.Input.To != "":
			return refusal("give --to to mrrun, and not in -m", "writes "+writes.Input.To+", which lacks the header that mrrun expects", tool)
		}
	}
	for _, tool := range readers {
		startsAtRecord := a.givenHeader == nil && a.Pieces[0].From > 0 && !a.sharesHead()
		if getsLines := tool.HasStdin && !tool.TookOffer; getsLines && tool.TookHeader && startsAtRecord {
			return refusal("give mrrun -H too, or --no-split", "reads a header, which only the first split has", tool)
		}
	}
	return nil
}
