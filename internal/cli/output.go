package cli

import (
	"errors"
	"io"

	"mrtools/internal/caller"
	"mrtools/internal/codec"
	"mrtools/internal/format"
	"mrtools/internal/memory"
	"mrtools/internal/pipe"
	"mrtools/internal/progress"
	"mrtools/internal/store"
	"mrtools/internal/terminal"
)

// Write runs work on the output, which takes lines of fields and has them written as --to says.
func (s *Shared) Write(work func(*format.Sink) error) error {
	formatted, err := s.Formatted()
	if err != nil && formatted.Encodes() {
		return err
	}
	return s.WriteBytes(func(out io.Writer) error { return formatted.Write(out, work) })
}

// WriteBytes runs work on the output: stdout, or the file of -o, which appears only if work succeeds.
func (s *Shared) WriteBytes(work func(out io.Writer) error) error {
	toFile := s.Output != "" && s.Output != "-"
	return s.Watch(toFile && s.Output != "/dev/stdout", func() error {
		compression, err := codec.ForOutput(s.Output)
		if named := format.OfOutput(s.Output); err != nil && (named == "" || s.To != "" && s.To != named) {
			return err
		}
		open := store.Stdout
		if toFile {
			open = func() (*store.Output, error) { return store.Create(s.Output) }
		}
		out, err := open()
		if err != nil {
			return err
		}
		return out.Fill(func(w io.Writer) error {
			if call, _ := caller.Current(); !toFile { // Main has dealt with the error
				w = call.Stdout(w)
			}
			if compression == codec.Plain {
				return work(w)
			}
			const compressorCost = 16 * memory.MiB
			threads := min(s.Parallel(), 2+int(s.Resources().Budget/8/compressorCost))
			return compression.Compress(w, threads, work)
		})
	})
}

// Watch runs work under the status line, and then reports any skipped records.
// toFile says that the output will not disturb a terminal.
func (s *Shared) Watch(toFile bool, work func() error) error {
	if toFile {
		pipe.UnmarkStdout() // a failure leaves nothing there unfinished
	}
	stop := func() {}
	if s.Progress || toFile && progress.OnTerminal() {
		stop = progress.Show(progress.Reading(s.Tool))
	}
	err := work()
	stop()
	call, _ := caller.Current() // Main has dealt with the error
	if call != nil {
		call.Report.Skipped, call.Report.FirstSkipped = s.skips.Count, caller.FaultOf(s.skips.First)
	}
	if s.skips.Count > 0 && (call == nil || !call.Relay) && !errors.Is(err, store.ErrClosedStdout) {
		terminal.Say(s.Tool + ": " + s.skips.String())
	}
	return err
}
