package job

import "mrtools/internal/hint"

// blankLines finds a map that has misread the blank lines in its output of -m. They are records only in a single column.
// In the plain pipeline the first line of all that output settles the number of columns, but a map sees only its own.
type blankLines struct {
	first   *Task // of those with a line that is not blank
	columns int   // in that line

	keptBy, skippedBy *Task // the first of each
}

func (b *blankLines) add(task *Task, result *Result) {
	isBefore := func(other *Task) bool { return other == nil || task.Compare(other) < 0 }
	if result.Columns > 0 && isBefore(b.first) {
		b.first, b.columns = task, result.Columns
	}
	switch {
	case !result.HadBlanks:
	case result.Columns <= 1 && isBefore(b.keptBy):
		b.keptBy = task
	case result.Columns > 1 && isBefore(b.skippedBy):
		b.skippedBy = task
	}
}

func (b *blankLines) check() error {
	const remedy = "to leave out blank lines, end -m with | sed '/^ *$/d'"
	switch {
	case b.columns > 1 && b.keptBy != nil:
		return hint.Errorf(remedy, "%v: blank lines from -m were taken for empty values, but its output starts with %d columns in %v", b.keptBy, b.columns, b.first)
	case b.columns == 1 && b.skippedBy != nil:
		return hint.Errorf(remedy, "%v: blank lines from -m were skipped, but its output starts with a single column in %v, where they are empty values", b.skippedBy, b.first)
	}
	return nil
}
