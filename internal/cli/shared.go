package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"mrtools/internal/caller"
	"mrtools/internal/decimal"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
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
	From, To  string
	Output    string
	Budget    int64 // 0 if -S was not given
	TempDir   string
	Threads   int // 0 if -P was not given
	Progress  bool

	reading input.Options // those that no tool looks at before Input
	csv     bool
	skips   record.Skips
}

// Options returns the shared options that a tool has, chosen by their shortest spellings: "-t -H --skip".
func (s *Shared) Options(spellings string) []Option {
	readable, writable := format.Names()
	all := map[string]Option{
		"--from":       Choice(&s.From, "--from FORMAT", strings.Join(readable, " "), append(readable, format.Plain)...),
		"--to":         Choice(&s.To, "--to FORMAT", "write "+strings.Join(writable, ", "), append(writable, format.Plain)...),
		"--types":      Func("--types NAME:TYPE,...", "the types of the columns of Parquet output", s.addTypes),
		"--log-format": Name(&s.reading.LogFormat, "--log-format TEXT", "read a layout in the syntax of nginx's log_format"),
		"--null":       Func("--null LIST", "texts such as NA that stand for a missing value", s.addNulls),
		"--comment":    Name(&s.reading.Comment, "--comment PREFIX", "leave out the lines that start with PREFIX"),
		"--pad":        Bool(&s.reading.Pad, "--pad", "give short rows empty fields"),
		"--encoding":   Name(&s.reading.Encoding, "--encoding NAME", "the input's encoding, such as windows-1252"),
		"--sheet":      Name(&s.reading.Sheet, "--sheet NAME", "the sheet of a workbook to read"),
		"--names":      Func("--names LIST", "the names of the columns of an input with no header", s.setNames),
		"--union":      Bool(&s.reading.Union, "--union", "take the columns of all files and records"),
		"--united":     Func("--united LIST", "", s.setUnited),
		"--csv":        Bool(&s.csv, "--csv", "the same as -H --from csv --to csv"),
		"-t":           Func("-t, --field-separator SEP", `separate fields by SEP: one byte, or \t`, s.setSeparator),
		"-w":           Bool(&s.Blanks, "-w, --whitespace", "split fields at runs of blanks"),
		"-H":           Bool(&s.Header, "-H, --header", "each input starts with a header"),
		"--skip":       Int(&s.Skip, 0, "--skip N", "ignore the first N lines of each input"),
		"--skip-bad":   Bool(&s.SkipBad, "--skip-bad", "leave out bad records, and count them"),
		"--raw":        Bool(&s.Raw, "--raw", "no decompression, byte order mark or CR handling"),
		"-o":           Name(&s.Output, "-o, --output FILE", "write FILE, whole or not at all"),
		"-S":           Parsed(&s.Budget, "-S, --buffer-size SIZE", "the memory budget", memory.ParseBudget),
		"-T":           LocalName(&s.TempDir, "-T, --temporary-directory DIR", "where to spill"),
		"-P":           Int(&s.Threads, 1, "-P, --parallel N", "how many threads or processes"),
		"--progress":   Bool(&s.Progress, "--progress", "show a status line on stderr"),
	}
	var options []Option
	for _, spelling := range strings.Fields(spellings) {
		options = append(options, all[spelling])
	}
	return Briefly(options...)
}

// Explained returns one shared option, for a tool whose --help explains it.
func (s *Shared) Explained(spelling string) Option {
	option := s.Options(spelling)[0]
	option.Brief = false
	return option
}

// FormatOptions chooses the options for files that are not plain TSV.
const FormatOptions = "--from --to --types --csv --log-format --null --comment --pad --encoding --sheet --names --union --united "

// AllShared chooses every other shared option.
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
func (s *Shared) InputEndingIn(terminator byte) (options input.Options, err error) {
	options = s.reading
	if options.Options, err = s.formats(); err != nil {
		return options, err
	}
	options.Format = record.Format{Separator: '\t', Blanks: s.Blanks, Terminator: terminator}
	options.Header, options.Skip, options.Raw = s.Header, s.Skip, s.Raw
	options.Threads = s.Parallel()
	options.TempDir = s.TempDir
	options.ColumnarBudget = s.statedBudget() / 4
	if s.SkipBad {
		options.Skips = &s.skips
	}
	call, _ := caller.Current() // Main has dealt with the error
	options.Pieces, options.Witness = call.Pieces(), call.Witness()
	switch {
	case terminator != '\n' && options.From+options.To != "":
		return options, Usagef("-z cannot be used with --from or --to")
	case options.Pad && (s.Blanks || terminator != '\n'):
		return options, Usagef("--pad cannot be used with -w or -z")
	case options.Reads().Binary && (s.Skip > 0 || options.Comment+options.Encoding != ""):
		return options, Usagef("--from %s has no lines for --skip, --comment or --encoding", options.From)
	case options.Names != nil && options.Reads().NamesFields:
		return options, Usagef("--names cannot be used with --from %s, which names the fields itself", options.From)
	case options.Encoding != "" && s.Raw:
		return options, Usagef("--encoding cannot be used with --raw")
	case s.Separator == "" || options.Separator != "":
	case s.Blanks:
		return options, Usagef("-t and -w cannot be used together")
	case s.Separator[0] == terminator:
		return options, Usagef("the separator cannot be the end of a line")
	default:
		options.Format.Separator = s.Separator[0]
	}
	return options, nil
}

func (s *Shared) formats() (format.Options, error) {
	s.Header = s.Header || s.csv
	o, err := format.Given{From: s.From, To: s.To, LogFormat: s.reading.LogFormat, Types: s.reading.Types, CSV: s.csv, Separator: s.Separator, Output: s.Output}.Options()
	if call, _ := caller.Current(); o.Reads().Quotes && o.To == o.From && s.Output == "" && call.TakesOverFormat(o.To) {
		o.To = ""
	}
	switch {
	case err != nil:
		return o, usageError{err}
	case o.From != "" && s.Blanks:
		return o, Usagef("--from cannot be used with -w")
	}
	_, err = o.NewReader()
	return o, err
}

func (s *Shared) setNames(list string) error {
	s.reading.Names = append(s.reading.Names, schema.SplitList(list)...)
	if list == "" || strings.ContainsAny(list, "\t\r\n") {
		return errors.New("want names between commas, with no TAB or line break")
	}
	return nil
}

// setUnited is for mrrun, which finds the columns of --union once for all of its tasks.
func (s *Shared) setUnited(list string) error {
	s.reading.United = schema.SplitList(list)
	return nil
}

func (s *Shared) addTypes(list string) error {
	s.reading.Types = strings.TrimPrefix(s.reading.Types+","+list, ",")
	return format.CheckTypes(s.reading.Types)
}

func (s *Shared) addNulls(list string) error {
	nulls := &s.reading.Nulls
	for _, text := range schema.SplitList(list) {
		_, notNumber := decimal.Split([]byte(text))
		nulls.Texts = append(nulls.Texts, strings.Trim(text, " "))
		nulls.HasNumber = nulls.HasNumber || notNumber == nil
	}
	return nil
}

// Formatted returns how to write lines of fields.
func (s *Shared) Formatted() (format.Output, error) {
	in, err := s.Input()
	return in.Output(), err
}

// Parallel returns the value of -P, or its default.
func (s *Shared) Parallel() int {
	const most = 1 << 16
	inherited, _ := strconv.Atoi(os.Getenv(memory.ThreadsVariable))
	return min(cmp.Or(s.Threads, max(inherited, 0), runtime.GOMAXPROCS(0)), most)
}

// statedBudget returns that of -S or of the environment, or 0.
func (s *Shared) statedBudget() int64 {
	inherited, _ := memory.ParseBudget(os.Getenv(memory.BudgetVariable))
	return cmp.Or(s.Budget, inherited)
}

// Resources returns what the tool's own data may use, with the threads' buffers already deducted.
func (s *Shared) Resources() memory.Resources {
	if s.Budget = s.statedBudget(); s.Budget == 0 {
		s.Budget = s.defaultBudget()
	}
	memory.Restrain(s.Budget)
	return memory.Resources{Budget: s.Budget, Threads: s.Parallel(), TempDir: s.TempDir}.Fit()
}

// Describe is Tool.Describe for a tool that reads its operands as the shared options say, and needs them all at once.
func (s *Shared) Describe(operands []string) (caller.Description, error) {
	in, err := s.Input()
	return caller.Description{Input: in, Stdin: OnlyStdin(operands), WritesHeader: in.Header && !in.Writes().Keyed}, err
}

// OnlyStdin reports whether operands stand for stdin alone.
func OnlyStdin(operands []string) bool {
	return len(operands) == 0 || len(operands) == 1 && operands[0] == input.Stdin
}
