package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"

	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// Shared holds the options that mean the same in every tool.
type Shared struct {
	Tool      string
	Separator string // as given to -t: one byte, or "" if it was not
	Blanks    bool
	Header    bool
	Skip      int
	SkipBad   bool
	Raw       bool
	Output    string
	Budget    int64 // 0 if -S was not given
	TempDir   string
	Threads   int // 0 if -P was not given
	Progress  bool

	skips record.Skips
}

// Options returns the shared options that a tool has, chosen by their shortest spellings: "-t -H --skip".
func (s *Shared) Options(spellings string) []Option {
	all := map[string]Option{
		"-t":         Func("-t, --field-separator SEP", `separate fields by SEP: one byte, or \t`, s.setSeparator),
		"-w":         Bool(&s.Blanks, "-w, --whitespace", "split fields at runs of blanks"),
		"-H":         Bool(&s.Header, "-H, --header", "each input starts with a header"),
		"--skip":     Int(&s.Skip, 0, "--skip N", "ignore the first N lines of each input"),
		"--skip-bad": Bool(&s.SkipBad, "--skip-bad", "leave out bad records, and count them"),
		"--raw":      Bool(&s.Raw, "--raw", "no decompression, byte order mark or CR handling"),
		"-o":         Name(&s.Output, "-o, --output FILE", "write FILE, whole or not at all"),
		"-S":         Parsed(&s.Budget, "-S, --buffer-size SIZE", "the memory budget", memory.ParseBudget),
		"-T":         Name(&s.TempDir, "-T, --temporary-directory DIR", "where to spill"),
		"-P":         Int(&s.Threads, 1, "-P, --parallel N", "how many threads or processes"),
		"--progress": Bool(&s.Progress, "--progress", "show a status line on stderr"),
	}
	var options []Option
	for _, spelling := range strings.Fields(spellings) {
		options = append(options, all[spelling])
	}
	return Briefly(options...)
}

// AllShared chooses every shared option.
const AllShared = "-t -w -H --skip --skip-bad --raw -o -S -T -P --progress"

func (s *Shared) setSeparator(value string) error {
	value = cmp.Or(map[string]string{`\t`: "\t", `\0`: "\x00"}[value], value)
	switch {
	case len(value) != 1:
		return errors.New(`want one byte, or \t`)
	case s.Separator != "" && s.Separator != value:
		return fmt.Errorf("the option was already given as %q", s.Separator)
	}
	s.Separator = value
	return nil
}

// Input returns how to read the inputs.
func (s *Shared) Input() (input.Options, error) { return s.InputEndingIn('\n') }

// InputEndingIn is Input for lines with another terminator.
func (s *Shared) InputEndingIn(terminator byte) (input.Options, error) {
	options := input.Options{Format: record.TSV, Header: s.Header, Skip: s.Skip, Raw: s.Raw}
	options.Format.Blanks, options.Format.Terminator = s.Blanks, terminator
	if s.SkipBad {
		options.Skips = &s.skips
	}
	switch {
	case s.Separator == "":
	case s.Blanks:
		return options, Usagef("-t and -w cannot be used together")
	case s.Separator[0] == terminator:
		return options, Usagef("the separator cannot be the end of a line")
	default:
		options.Format.Separator = s.Separator[0]
	}
	return options, nil
}

// Parallel returns the value of -P, or its default.
func (s *Shared) Parallel() int {
	const most = 1 << 16
	inherited, _ := strconv.Atoi(os.Getenv(memory.ThreadsVariable))
	return min(cmp.Or(s.Threads, max(inherited, 0), runtime.GOMAXPROCS(0)), most)
}

// Resources returns what the tool's own data may use, with the threads' buffers already deducted.
func (s *Shared) Resources() memory.Resources {
	if s.Budget == 0 {
		s.Budget, _ = memory.ParseBudget(os.Getenv(memory.BudgetVariable))
	}
	if s.Budget == 0 {
		s.Budget = memory.DefaultBudget()
	}
	memory.Restrain(s.Budget)
	return memory.Resources{Budget: s.Budget, Threads: s.Parallel(), TempDir: s.TempDir}.Fit()
}

// Write runs work on the output: stdout, or the file of -o, which appears only if work succeeds.
func (s *Shared) Write(work func(out io.Writer) error) error {
	toFile := s.Output != "" && s.Output != "-"
	return s.Watch(toFile, func() error {
		open := store.Stdout
		if toFile {
			open = func() (*store.Output, error) { return store.Create(s.Output) }
		}
		out, err := open()
		if err != nil {
			return err
		}
		return out.Fill(func(w io.Writer) error {
			compression := codec.OfName(s.Output)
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
	stop := func() {}
	if s.Progress || toFile && progress.OnTerminal() {
		stop = progress.Show(progress.Reading(s.Tool))
	}
	err := work()
	stop()
	if s.skips.Count > 0 && !errors.Is(err, store.ErrClosedStdout) {
		fmt.Fprintf(os.Stderr, "%s: %v\n", s.Tool, &s.skips)
	}
	return err
}
