package cli

import (
	"cmp"
	"slices"
	"strings"

	"mrtools/internal/caller"
	"mrtools/internal/delegate"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// There are two rules of inference, and both turn only errors into answers:
//
//   - a column's name that nothing else defines implies -H;
//   - then a file's ending gives its format. Formats that are no text are known by their first bytes, always.
//
// What they imply is set as options, as if the user had typed them.

// Naming is what a tool's own options say of the columns of an input.
type Naming struct {
	Names []string // those that they use and do not define
	All   bool     // they ask for every column by its name, as --describe does
}

// Inference is a tool's part in the rules.
type Inference struct {
	Shared *Shared
	// Naming returns one for all inputs or, if each may have a format of its own, one for each.
	Naming func() []Naming
}

// implied returns the options that follow from the others and from the operands. isSound reports whether the
// arguments pass the tool's checks, for which nobody should have to wait on a pipe.
func (i Inference) implied(operands []string, isSound func() bool) (args []string) {
	s, namings := i.Shared, i.Naming()
	if len(operands) == 0 {
		operands = []string{input.Stdin}
	}
	if len(namings) == 0 || len(namings) > len(operands) {
		return nil
	}
	given, err := s.Input()
	if err != nil {
		return nil
	}
	isNamed := slices.ContainsFunc(namings, func(n Naming) bool { return len(n.Names) > 0 }) || given.Union
	formats, anyFound := make([]string, len(namings)), false
	if s.From == "" && given.From == "" && !s.Raw {
		for side, naming := range namings {
			naming.All = naming.All || given.Union || given.Writes().NeedsNames
			trustsEnding := isNamed || naming.All || given.Names != nil
			mayWait := func() bool { return (side == 0 && len(namings) == 1 || allButStdinAreFiles(operands)) && isSound() }
			found := s.formatOf(operands[side], naming, given, trustsEnding, mayWait)
			formats[side], anyFound = cmp.Or(found, format.Plain), anyFound || found != ""
		}
	}
	if anyFound {
		args = append(args, "--from="+strings.Join(slices.Compact(formats), ","))
	}
	readsNames := isNamed && !given.HasOwnNames()
	// A header in the output must not cost an input that has none its first line.
	if allFound := anyFound && !slices.Contains(formats, format.Plain); !s.Header && (readsNames || allFound) {
		args = append(args, "--header")
	}
	// With anything implied the command was an error, so the ending of its output can change no answer.
	hasOwnLines := s.Separator != "" || s.Blanks || s.Raw
	mayChooseOutput := anyFound || args != nil && !hasOwnLines
	if to := format.OfResult(s.Output); to != "" && s.To == "" && mayChooseOutput {
		args = append(args, "--to="+to)
	}
	return args
}

// allButStdinAreFiles rules out a writer that will give stdin nothing until another input has been opened.
func allButStdinAreFiles(operands []string) bool {
	return !slices.ContainsFunc(operands, func(operand string) bool {
		if operand == input.Stdin || delegate.IsURL(operand) {
			return false
		}
		in, err := source.First(operand)
		_, isFile := in.Size()
		return err != nil || !isFile
	})
}

// formatOf returns the format that the rules give an operand, or "".
func (s *Shared) formatOf(operand string, naming Naming, given input.Options, trustsEnding bool, mayWait func() bool) string {
	in, err := source.First(operand)
	if isOnHost := strings.Contains(operand, ":") && !delegate.IsURL(operand); err != nil && isOnHost { // only its name is known
		in = source.Input{Name: strings.TrimRight(operand, "*"), Path: operand}
		if proved := format.OfOutput(in.Name); proved != "" {
			return proved
		}
	} else if err != nil {
		return ""
	}
	name, isPiece := in.Name, false
	if call, _ := caller.Current(); operand == input.Stdin && given.Pieces != nil && len(call.Shapes) > 0 {
		shape := call.Shapes[0]
		name, isPiece = string(shape.Name), shape.Decoded || shape.Head != nil
	}
	byEnding := format.OfText(name)
	costsRequest := in.Object != nil && (byEnding != "" || format.HasPlainEnding(name))
	if !isPiece && !costsRequest && (!in.IsStdinPipe() || mayWait()) {
		if proved := format.OfSignature(name, in.Signature()); proved != "" {
			return proved
		}
	}
	hasOwnSeparator := s.Separator != "" || s.Blanks
	if byEnding == "" || !trustsEnding || hasOwnSeparator {
		return ""
	}
	if mayHaveWorked := s.Header && given.Names == nil; mayHaveWorked && worksAsPlain(in, naming, given) {
		return ""
	}
	return byEnding
}

// worksAsPlain reports whether a command with -H gives an answer as it stands, which must then stay the same.
func worksAsPlain(in source.Input, naming Naming, given input.Options) bool {
	if len(naming.Names) == 0 {
		return !naming.All
	}
	given.Union, given.Skips, given.Witness = false, new(record.Skips), nil
	var reader *input.Reader
	if _, isFile := in.Size(); in.Path == input.Stdin && given.Pieces.Shapes[0].Head != nil {
		reader = input.FromPieces(strings.NewReader(""), []input.Shape{input.Lead(in.Name, given.Pieces.Shapes[0].Head)}, given)
	} else if isFile && in.Path != input.Stdin {
		reader = input.FromInputs([]source.Input{in.Alone()}, given)
	} else {
		return true // its first line cannot be read twice
	}
	defer reader.Close() //nolint:errcheck // nothing is mapped
	first, err := reader.First()
	return err == nil && (first.IsBlank() || !slices.ContainsFunc(naming.Names, func(name string) bool { return !first.Has(name) }))
}
