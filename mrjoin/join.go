// Package mrjoin relates the rows of two inputs by key.
//
// RIGHT is copied or mapped into a hash table, past which LEFT streams (hash.go, stream.go). If it does not fit,
// both sides are cut by hash into parts that do (partitioned.go, reread.go). Sorted inputs need neither (merge.go).
// A join on the nearest value has its own way (asof.go).
package mrjoin

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/memory"
)

// Kind says which rows a join keeps.
type Kind string

// The kinds of join, by their options' names.
const (
	Inner Kind = ""
	Left  Kind = "left"
	Right Kind = "right"
	Full  Kind = "full"
	Semi  Kind = "semi"
	Anti  Kind = "anti"
)

// Config is what to join on, and with what.
type Config struct {
	Input                       input.Options
	LeftFrom, RightFrom         string // in place of Input's
	LeftEncoding, RightEncoding string // likewise
	SeparatorGiven              bool
	LeftKey, RightKey           string // "" only with LeftAsof
	LeftAsof, RightAsof         string
	AsofType                    AsofType
	Zone                        *time.Location // of times that name none; nil if --tz was not given
	Kind                        Kind
	Fill                        string
	MatchEmpty                  bool
	Sorted                      bool
	Resources                   memory.Resources
}

type join struct {
	Config
	left, right *side
	leftAgain   *side // nil unless LEFT can be read twice

	missing missingKeys

	filters             bool // only LEFT's lines are written
	keepsLeft           bool // rows with no match
	keepsRight          bool
	leftFill, rightFill []byte // stand in for a side's other fields
}

// Run writes the join of two inputs to out.
func Run(config Config, leftPath, rightPath string, out *format.Sink) error {
	if leftPath == input.Stdin && rightPath == input.Stdin {
		return errors.New("only one of the inputs can be stdin")
	}
	if strings.ContainsAny(config.Fill, string([]byte{config.Input.Format.Separator, '\n'})) {
		return fmt.Errorf("the fill %q would add a field or a line", config.Fill)
	}
	j := &join{
		Config:     config,
		filters:    config.Kind == Semi || config.Kind == Anti,
		keepsLeft:  config.Kind == Left || config.Kind == Full || config.Kind == Anti,
		keepsRight: config.Kind == Right || config.Kind == Full,
	}
	left, right := config.Input, config.Input
	left.From, right.From = config.LeftFrom, config.RightFrom
	left.Encoding, right.Encoding = config.LeftEncoding, config.RightEncoding
	left.Copies, right.Copies = true, true
	if j.filters {
		left.Needs, right.Needs = input.WholeRecords, input.ChosenFields
	}
	var err error
	if j.left, err = openSide(leftPath, left); err != nil {
		return err
	}
	defer j.left.Close() //nolint:errcheck // only mapped files can fail here
	if j.right, err = openSide(rightPath, right); err != nil {
		return err
	}
	defer j.right.Close() //nolint:errcheck // only mapped files can fail here
	j.Resources = j.right.AffordFilesAhead(j.left.AffordFilesAhead(j.Resources))
	if err := j.explainSeparators(j.prepare()); err != nil {
		return err
	}
	out.Begin(j.columns())
	switch {
	case config.LeftAsof != "":
		return j.asof(out)
	case config.Sorted:
		return j.merge(out)
	}
	if j.leftAgain = j.reopenLeft(); j.leftAgain != nil {
		defer j.leftAgain.Close() //nolint:errcheck // only mapped files can fail here
	}
	if mapped := j.mapRight(); mapped != nil {
		j.right, j.Resources.Budget = mapped, j.Resources.Budget-mapped.Mapped()
		err := memory.Guard(func() error { return j.hash(out) })
		return cmp.Or(mapped.Close(), err) // a file that has changed is the cause of any other failure
	}
	return j.hash(out)
}

func (j *join) prepare() error {
	if err := cmp.Or(j.right.describe(j.RightKey, j.RightAsof), j.left.describe(j.LeftKey, j.LeftAsof)); err != nil {
		return err
	}
	if left, right := len(j.left.keys), len(j.right.keys); left != right && j.left.width > 0 && j.right.width > 0 {
		return fmt.Errorf("the key has %d fields in %s, but %d in %s", left, j.left.first.Name, right, j.right.first.Name)
	}
	if j.filters {
		j.left.keepsLine, j.right.others = true, nil
	}
	if j.keepsRight {
		j.right.addSpellings()
	}
	if !j.filters {
		j.left.addSpellings()
	}
	j.leftFill, j.rightFill = j.fill(j.left), j.fill(j.right)
	j.missing = newMissingKeys(j)
	return cmp.Or(j.checkSeparated(), j.left.checkKeyIsSplit(j.right), j.right.checkKeyIsSplit(j.left), j.checkKeyNames())
}

// appendPair appends the line for a row of LEFT and the other fields of its match.
func (j *join) appendPair(out []byte, left *row, others []byte) []byte {
	if j.filters {
		return append(append(out, left.rest()...), '\n')
	}
	return append(append(append(out, left.text...), others...), '\n')
}

// appendUnmatchedRight appends the line for a row of RIGHT alone.
func (j *join) appendUnmatchedRight(out []byte, right *row) []byte {
	return append(append(append(append(out, right.key()...), j.leftFill...), right.rest()...), '\n')
}
