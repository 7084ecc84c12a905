// Package cli turns a tool's option table into its command line, and its result into an exit status.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"mrtools/internal/caller"
	"mrtools/internal/cleanup"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
)

// Version is set by the release build.
var Version = "devel"

// Tool is one command.
type Tool struct {
	Name     string
	Usage    []string // the forms, without the name
	Summary  string
	Options  []Option
	Examples []string
	Run      func(operands []string) error

	Inference Inference // zero if the tool infers nothing

	// Describe checks the arguments as Run would, and says what Run would do with them. It may be nil.
	// In a command of mrrun or mrtail it is called before Run.
	Describe func(operands []string) (caller.Description, error)
	// HintForOption says what to do about an option that the tool lacks, or returns "". It may be nil.
	HintForOption func(option string) string
}

// Finding is a result that is no failure but exits with status 1. A nil Err prints nothing.
type Finding struct{ Err error }

func (f Finding) Error() string { return fmt.Sprint(f.Err) }

type usageError struct{ error }

func (u usageError) Unwrap() error { return u.error }

// Usagef returns an error in the command line. Its hint points to --help.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the tool and exits. It is the only exit, apart from death by a signal.
func Main(tool *Tool) {
	pipe.MarkStdout()
	call, err := caller.Current()
	if err == nil {
		err = tool.run(os.Args[1:], call)
	}
	cleanup.Run()
	if call != nil {
		err = tool.answer(call, err)
	}
	finding, isFinding := errors.AsType[Finding](err)
	switch {
	case err == nil:
		pipe.UnmarkStdout()
		os.Exit(0)
	case errors.Is(err, store.ErrClosedStdout):
		_, _ = os.Stdout.WriteString("\n") // Go answers a broken descriptor 1 by dying of SIGPIPE
		os.Exit(141)
	case isFinding:
		pipe.UnmarkStdout()
		Warn(finding.Err)
		os.Exit(1)
	}
	Warn(err)
	os.Exit(2)
}

// errRelayed is a failure that the tool's caller will show.
var errRelayed = errors.New("the caller has the fault")

// answer reports to the tool's caller, and returns what is left for the user.
func (t *Tool) answer(call *caller.Received, err error) error {
	_, isFinding := errors.AsType[Finding](err)
	failed := err != nil && !isFinding && !errors.Is(err, store.ErrClosedStdout)
	call.Report.Tool = t.Name
	if failed {
		call.Report.Fault = caller.FaultOf(err)
		call.Report.Fault.Final = call.Report.Fault.Final || errors.As(err, new(usageError))
	}
	if unsent := call.Send(); unsent != nil {
		return cmp.Or(err, unsent)
	} else if failed && call.Relay {
		return errRelayed
	}
	return err
}

// Warn prints an error with its hint. It prints nothing for nil.
func Warn(err error) {
	if err == nil || errors.Is(err, errRelayed) {
		return
	}
	if hint.Of(err) == "" && errors.As(err, new(usageError)) {
		err = hint.With(err, "see "+filepath.Base(os.Args[0])+" --help")
	}
	hint.Say(err)
}

func (t *Tool) run(args []string, call *caller.Received) error {
	var wantsHelp, wantsVersion bool
	var shell string
	options := append(slices.Clip(t.Options),
		Bool(&wantsHelp, "--help", ""),
		Bool(&wantsVersion, "--version", ""),
		Choice(&shell, "--completion SHELL", "", "bash", "zsh", "fish"))
	if !slices.ContainsFunc(options, func(o Option) bool { return o.Short == 'h' }) {
		options[len(t.Options)].Short = 'h'
	}
	operands, err := Parse(options, args)
	readsStdin = len(operands) == 0 || slices.Contains(operands, "-")
	if option, isUnknown := errors.AsType[unknownOption](err); isUnknown && t.HintForOption != nil {
		err = hint.With(err, t.HintForOption(string(option)))
	}
	var implied []string
	if runs := err == nil && !wantsHelp && !wantsVersion && shell == ""; runs && t.Inference.Shared != nil {
		if implied = t.infer(operands, call); implied != nil {
			_, err = Parse(options, implied)
		}
	}
	switch {
	case err != nil:
		return usageError{err}
	case call != nil && call.Ask:
		call.Report.Description = new(caller.Description)
		if t.Describe != nil && !wantsHelp && !wantsVersion && shell == "" {
			*call.Report.Description, err = t.Describe(operands)
			call.Report.Description.Inferred = implied
		}
		return err
	case wantsHelp:
		return printText(t.help())
	case wantsVersion:
		return printText(t.Name + " (mrtools) " + Version + "\n")
	case shell != "":
		return printText(completion(shell, t.Name, options))
	}
	if call != nil && call.InCommand && t.Describe != nil {
		description, err := t.Describe(operands)
		if err == nil {
			operands, err = call.Begin(&description, operands)
		}
		if err != nil {
			return err
		}
	}
	return t.Run(operands)
}

// infer returns the options that follow from the others and from the input, or from what the caller knows of that.
func (t *Tool) infer(operands []string, call *caller.Received) []string {
	if call != nil && call.Inferred != nil {
		return *call.Inferred
	}
	inputs := operands
	if call != nil && call.Sample != "" {
		if inputs = slices.Clone(operands); len(inputs) == 0 {
			inputs = []string{input.Stdin}
		}
		if at := slices.Index(inputs, input.Stdin); at >= 0 {
			inputs[at] = string(call.Sample)
		}
	}
	return t.Inference.implied(inputs, func() bool { return t.accepts(operands) })
}

func (t *Tool) accepts(operands []string) bool {
	if t.Describe == nil {
		return true
	}
	_, err := t.Describe(operands)
	return err == nil
}

func printText(text string) error {
	out, err := store.Stdout()
	if err != nil {
		return err
	}
	return out.Fill(func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// Parse sets the options from args, and returns the operands.
func Parse(options []Option, args []string) (operands []string, err error) {
	if args, err = canonical(options, args); err != nil {
		return nil, err
	}
	var refusal error
	app := &urfave.App{
		Name: "mrtools", HideHelp: true, HideHelpCommand: true, HideVersion: true,
		OnUsageError:   func(_ *urfave.Context, err error, _ bool) error { return err },
		ExitErrHandler: func(*urfave.Context, error) {},
		Action: func(ctx *urfave.Context) error {
			operands = ctx.Args().Slice()
			return nil
		},
	}
	for i := range options {
		// Setting up a flag takes a noticeable share of a short run, so only those that are given get one.
		name := flagName(options[i].Long)
		if slices.ContainsFunc(args[:slices.Index(args, "--")], func(arg string) bool { return strings.HasPrefix(arg[2:], name+"=") }) {
			app.Flags = append(app.Flags, &urfave.GenericFlag{Name: name, Value: &flagValue{&options[i], &refusal}})
		}
	}
	if err := app.Run(append([]string{app.Name}, args...)); refusal == nil {
		return operands, err
	}
	return nil, refusal
}

// flagName keeps our options apart from those that urfave/cli acts on by itself, such as help.
func flagName(long string) string { return "mr-" + long }

// flagValue keeps an option's own error, which package flag would reword.
type flagValue struct {
	option  *Option
	refusal *error
}

func (v *flagValue) String() string { return "" }

func (v *flagValue) Set(value string) error {
	err := v.option.Set(value)
	if err != nil && v.option.Value == "" {
		*v.refusal = fmt.Errorf("--%s: %w", v.option.Long, err)
	} else if err != nil {
		*v.refusal = fmt.Errorf("bad value %q for --%s: %w", value, v.option.Long, err)
	}
	return err
}
