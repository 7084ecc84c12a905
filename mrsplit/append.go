package mrsplit

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mrtools/internal/batch"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/partition"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/sealed"
	"mrtools/internal/seglog"
)

// Append adds the inputs' records to the partitioned log in c.Dir, which it makes if need be.
// In a batch of mrtail --state they go to the batch's outbox, from which mrtail delivers them once it has committed.
func Append(c Config, retention seglog.Retention, paths []string) error {
	// On a full disk, nothing else can be done until this has made room.
	if log, err := seglog.Open(c.Dir); err == nil && log.Partitions == c.Parts {
		if err := log.Expire(retention); err != nil {
			return err
		}
	}
	c.Input.WholeStdin, c.Input.Needs = true, input.WholeRecords
	in, err := input.Open(paths, c.Input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	first, err := in.First()
	if err != nil {
		return err
	}
	// The log keeps a format's own names too, so that producers cannot differ in their columns.
	// With neither names nor records there is no telling what the log is.
	mayLackNames := c.Input.Header || c.Input.From != "" && first.First == nil
	if !first.IsNamed() && mayLackNames {
		return nil
	}
	key, err := first.ParseList(cmp.Or(c.Key, "1"))
	if err != nil {
		return err
	}
	log, err := c.openLog(first, key)
	if err != nil {
		return err
	}
	if outbox := batch.Outbox(); outbox != "" {
		stager, err := log.NewStager(outbox, retention)
		if err != nil {
			return err
		}
		if err := c.scatterTo(stager.Append, in, key); err != nil {
			return err
		}
		return stager.Commit()
	}
	w := log.NewWriter(retention)
	err = c.scatterTo(w.Append, in, key)
	if errors.Is(err, input.ErrUnterminated) {
		err = hint.With(err, "the lines before it were appended; if it is whole, end it with LF, as echo does")
	}
	return cmp.Or(err, w.Close())
}

func (c Config) scatterTo(appendLines func(partition int, lines []byte) error, in *input.Reader, key schema.List) error {
	return c.scatter(in, key, nil, func(block *partition.Scattered) error {
		for number, lines := range block.All() {
			if err := appendLines(number, lines); err != nil {
				return err
			}
		}
		return nil
	})
}

// openLog refuses a log that others fill differently: one key's lines would no longer share a partition.
func (c Config) openLog(first *record.Origin, key schema.List) (*seglog.Log, error) {
	ours := seglog.Description{Partitions: c.Parts, Header: sealed.Text(first.Heading())}
	if c.Parts > 1 {
		ours.Key = sealed.Text(spellKey(key, first.Format))
	}
	log, err := seglog.Create(c.Dir, ours)
	switch {
	case err != nil:
		return nil, err
	case log.Partitions != ours.Partitions || log.Key != ours.Key:
		return nil, hint.Errorf("give the same options, or start another log",
			"%s: the log was made with %s", c.Dir, strings.TrimSpace(fmt.Sprintf("-n %d %s", log.Partitions, log.Key)))
	case log.Header == "" && first.IsNamed() && !c.Input.Header:
		return nil, hint.Errorf("choose the log's columns with mrmap -f first", "%s: the log's columns have no names", c.Dir)
	case log.Header == "" && first.IsNamed():
		return nil, hint.Errorf("leave the header out with --skip 1 in place of -H", "%s: the log was made without -H", c.Dir)
	case log.Header != "" && !first.IsNamed():
		return nil, hint.Errorf("give the input that header, and -H", "%s: the log has the header %s", c.Dir, record.Excerpt([]byte(log.Header)))
	case first.IsNamed() && !first.SameHeader(record.Headed("", first.Format, []byte(log.Header))):
		return nil, first.AtHeader(hint.Errorf("bring the columns into one order with mrmap -H -f",
			"the header %s differs from that of %s, %s", first.Excerpt(first.Heading()), c.Dir, first.Excerpt([]byte(log.Header))))
	}
	return log, nil
}

// spellKey returns the options that choose a partition, in one spelling. Logs store it, so it cannot change.
func spellKey(key schema.List, format record.Format) string {
	var fields []string
	for _, r := range key {
		if r.End == schema.Open {
			fields = append(fields, fmt.Sprintf("%d-", r.First+1))
		}
		for column := r.First; column < r.End; column++ {
			fields = append(fields, strconv.Itoa(column+1))
		}
	}
	options := "-k " + strings.Join(fields, ",")
	if format.Blanks {
		options += " -w"
	} else if format.Separator != '\t' {
		options += " -t '" + string([]byte{format.Separator}) + "'"
	}
	return options
}
