// Package regex matches as package regexp does, but at a table look-up for each byte.
//
// Package regexp follows a list of threads through a compiled program, in order of priority. Here each such
// list is a state, and each step from it is worked out once and remembered. A step also remembers which
// thread came from which, and what groups it passed, so a walk back along the steps taken finds the groups.
//
// Parsing and compiling are those of regexp/syntax. The tests and a fuzz target compare every result with
// package regexp's, which also takes over for what is too large to remember.
//
// There are two departures, both since a text is a field: the picture of a TAB, LF or CR is that character, and a dot
// matches an LF too.
package regex

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mrtools/internal/record"
)

// Pattern is a compiled regular expression. Threads may share it.
type Pattern struct {
	plain    *regexp.Regexp // for what is too large to remember
	resumed  *regexp.Regexp // plain as a group, after one character that only gives it context
	program  *syntax.Prog
	sieve    func() *sieve // gives nil if the pattern has none
	required []byte        // is in every match

	canStart [256]bool // the bytes at which a match may start
	runClass []rune    // the ranges of a pattern such as [0-9a-f]+, or nil

	// Characters that the program cannot tell apart form a class. The first two classes stand for a byte
	// that must be decoded and for the end of the text.
	samples     []rune // a character of each class
	byteClass   [256]int32
	rangeStarts []rune
	rangeClass  []int32
}

const undecodedClass, endClass = 0, 1

// Compile reads an expression in the syntax of package regexp.
func Compile(expression string) (*Pattern, error) {
	tree, err := syntax.Parse(record.Value(expression), syntax.Perl|syntax.DotNL)
	if err != nil {
		return nil, err
	}
	source := tree.String()
	plain, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	p := &Pattern{plain: plain, required: requiredText(tree)}
	if p.resumed, err = regexp.Compile(`\A(?s:..*?)(` + source + `)`); err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	if p.program, err = syntax.Compile(&syntax.Regexp{Op: syntax.OpCapture, Sub: []*syntax.Regexp{tree}}); err != nil { // group 0
		return nil, err
	}
	p.findClasses()
	p.findStarts()
	p.runClass = runClassOf(tree)
	p.sieve = sync.OnceValue(func() *sieve { return newSieve(tree) })
	return p, nil
}

// Names returns the name of each group, or "" for one that has none.
func (p *Pattern) Names() []string { return p.plain.SubexpNames()[1:] }

// spelledInSeveralWays are the characters that have a picture, and the one that any invalid byte matches.
const spelledInSeveralWays = "\t\n\r\uFFFD"

// requiredText returns the longest literal that every match of tree must hold.
func requiredText(tree *syntax.Regexp) (longest []byte) {
	var run []byte // literals join across the ends of groups
	var visit func(*syntax.Regexp)
	visit = func(tree *syntax.Regexp) {
		switch {
		case tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 && !strings.ContainsAny(string(tree.Rune), spelledInSeveralWays):
			if run = append(run, string(tree.Rune)...); len(run) > len(longest) {
				longest = run
			}
		case tree.Op == syntax.OpConcat, tree.Op == syntax.OpCapture:
			for _, sub := range tree.Sub {
				visit(sub)
			}
		case tree.Op == syntax.OpPlus, tree.Op == syntax.OpRepeat && tree.Min > 0:
			run = nil
			visit(tree.Sub[0])
			run = nil
		default:
			run = nil
		}
	}
	visit(tree)
	return longest
}

func (p *Pattern) findClasses() {
	readers := p.distinctReaders()
	p.rangeStarts, p.samples = rangeStarts(readers), []rune{undecodedClass: -1, endClass: -1}
	classes := map[string]int32{}
	for _, r := range p.rangeStarts {
		behaviour := []byte{byte(context(r))}
		for _, reader := range readers {
			behaviour = append(behaviour, 0)
			if reader.MatchRune(r) {
				behaviour[len(behaviour)-1] = 1
			}
		}
		if classes[string(behaviour)] == 0 {
			classes[string(behaviour)] = int32(len(p.samples))
			p.samples = append(p.samples, r)
		}
		p.rangeClass = append(p.rangeClass, classes[string(behaviour)])
	}
	for c := range rune(utf8.RuneSelf) {
		p.byteClass[c] = p.classOf(c)
	}
}

// distinctReaders returns the instructions that read a character, less the copies that x{1000} makes.
func (p *Pattern) distinctReaders() (readers []*syntax.Inst) {
	seen := map[*rune]bool{}
	for i := range p.program.Inst {
		if inst := &p.program.Inst[i]; len(inst.Rune) > 0 && !seen[&inst.Rune[0]] {
			seen[&inst.Rune[0]] = true
			readers = append(readers, inst)
		}
	}
	return readers
}

// rangeStarts returns each character that a reader or an assertion may treat unlike the one before.
func rangeStarts(readers []*syntax.Inst) []rune {
	starts := []rune{0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	for _, reader := range readers {
		for i, r := range reader.Rune { // pairs of first and last, or a single character
			starts = append(starts, r+rune(i%2))
		}
		if r := reader.Rune[0]; len(reader.Rune) == 1 {
			starts = append(starts, r+1)
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				starts = append(starts, other, other+1)
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

func (p *Pattern) classOf(r rune) int32 {
	i, isStart := slices.BinarySearch(p.rangeStarts, r)
	if !isStart {
		i--
	}
	return p.rangeClass[i]
}

// context returns a character that is like r to the assertions ^, $ and \b.
func context(r rune) rune {
	switch {
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}
