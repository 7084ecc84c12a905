package parquet

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// Query is what a job wants of each of its files. It keeps the readers, and so their buffers, from file to file.
type Query struct {
	Conditions []record.Condition
	Best       *Best // nil unless only the first rows of an order are wanted
	Threads    int
	Budget     int64 // for lines; 0 sets no limit
	// OnlyExtremes says that the job wants only each column's least and greatest value, as vectors. Two rows that
	// hold those may then stand for a row group.
	OnlyExtremes bool

	mu   sync.Mutex
	idle []*reader
}

// Field is where a file has one of a job's columns.
type Field struct {
	Column     int    // in the footer; if it is negative, the field is Constant in every row
	Constant   string // as it stands in a line
	Decimals   int    // that its numbers are printed with, at least
	MarksEmpty bool   // the field is "", with the quotes, for an empty text, and empty for any other value
}

// Scan is a query on some row groups of one file. It is read either by Vectors or by Lines.
type Scan struct {
	query  *Query
	file   *File
	origin *record.Origin
	fields []*node   // for each of the job's columns
	limits []*limits // for each of its conditions

	cutoff   int64   // the rank that a row must reach, if the query has a Best
	greatest []int64 // the rank that none in each row group exceeds; nil if that is not known

	group, endGroup int     // those that have not been planned
	planned         []*task // and not yet taken
	lines           *printers
	ctx             context.Context // ends at Close
	stop            context.CancelFunc
}

// A task is a run of rows in one row group. It is a vector.Source, which holds a reader from its first batch to its last.
type task struct {
	scan     *Scan
	group    int
	from, to int64
	ruledOut bool
	extremes [][2]int64 // for each field; if not nil, they stand for the rows

	starting sync.Once
	*reader
	err  error
	done func()
}

// The sizes of tasks, in rows. A thread that starts within a row group reads its dictionaries again.
const (
	sharedRows = 256 << 10
	mostRows   = 1 << 20
)

// Scan prepares to read the row groups from one up to another.
func (q *Query) Scan(f *File, origin *record.Origin, fields []Field, from, to int) (*Scan, error) {
	if from < 0 || to > len(f.groups) || slices.ContainsFunc(fields, func(field Field) bool { return field.Column >= len(f.fields) }) {
		return nil, errors.New("the file lacks the chosen columns or row groups, so it may have changed")
	}
	s := &Scan{query: q, file: f, origin: origin, group: from, endGroup: to}
	s.ctx, s.stop = context.WithCancel(context.Background())
	for _, chosen := range fields {
		if chosen.MarksEmpty {
			s.fields = append(s.fields, s.marksOfEmpty(chosen.Column))
			continue
		} else if chosen.Column < 0 {
			s.fields = append(s.fields, &node{shape: constant, text: chosen.Constant})
			continue
		}
		field := f.fields[chosen.Column]
		if err := field.unreadable(); err != nil {
			return nil, hint.Errorf("choose only other columns", "column %q: %w", field.name, err)
		}
		s.fields = append(s.fields, field.withDecimals(chosen.Decimals))
	}
	for _, c := range q.Conditions {
		var m *limits
		if len(c.Columns) == 1 {
			m = limitsOfAny(c.AnyOf, s.fields[c.Columns[0]])
		}
		s.limits = append(s.limits, m)
	}
	if q.Best != nil {
		s.readAhead(q.Best)
	}
	return s, nil
}

// marksOfEmpty returns the field for MarksEmpty. Mostly the statistics show that it need not be read.
func (s *Scan) marksOfEmpty(column int) *node {
	none := &node{shape: constant}
	if column < 0 || s.file.fields[column].shape != scalar || !s.file.fields[column].leaves[0].isVerbatim() {
		return none
	}
	field := *s.file.fields[column]
	marks := *field.leaves[0]
	marks.printBytes = func(dst, value []byte) []byte {
		if len(value) > 0 {
			return dst
		}
		return append(dst, `""`...)
	}
	field.leaves = []*leaf{&marks}
	for group := s.group; group < s.endGroup; group++ {
		if least, _, known := s.file.boundsOf(&marks, group); !known || len(least) == 0 {
			return &field
		}
	}
	return none
}

// nextTask returns nil at the end.
func (s *Scan) nextTask() *task {
	const remoteAhead = 4 // they mostly wait
	for s.group < s.endGroup && (len(s.planned) == 0 || s.file.remote && len(s.planned) < remoteAhead) {
		s.plan(s.group)
		s.group++
	}
	if len(s.planned) == 0 {
		return nil
	}
	t := s.planned[0]
	s.planned = s.planned[1:]
	return t
}

// plan cuts a row group into tasks. Rows that are ruled out make tasks too, so that all are counted.
func (s *Scan) plan(group int) {
	if rows := s.file.groups[group].rows; s.query.OnlyExtremes && s.lines == nil && rows > 1 {
		if extremes := s.extremesOf(group); extremes != nil {
			s.planned = append(s.planned, &task{scan: s, group: group, to: rows, extremes: extremes})
			return
		}
	}
	row := int64(0)
	add := func(end int64, ruledOut bool) {
		if end <= row {
			return
		}
		t := &task{scan: s, group: group, from: row, to: end, ruledOut: ruledOut}
		s.planned, row = append(s.planned, t), end
		if s.file.remote && !ruledOut && t.from == 0 {
			go t.start()
		}
	}
	for _, rows := range s.candidates(group) {
		add(rows.from, true)
		for step := s.taskRows(group); row < rows.to; {
			add(row+min(step, rows.to-row), false)
		}
	}
	add(s.file.groups[group].rows, true)
}

// taskRows returns how many rows of a group make a task. To find its rows, a thread reads the headers of all
// earlier pages, which is slow in a remote file, and decodes all of them where values repeat.
func (s *Scan) taskRows(group int) int64 {
	g, size := &s.file.groups[group], int64(0)
	for _, field := range s.fields {
		for _, l := range field.leaves {
			if l.rep > 0 || s.file.remote {
				return mostRows
			}
			const usualWidth = 8 // of a value's text, beyond its stored size
			size += g.chunkOf(l).MetaData.TotalUncompressedSize + usualWidth*g.rows
		}
	}
	tasks := 1 + g.rows/(2*sharedRows)
	if s.lines != nil && s.lines.threads > 1 { // a task's text should fit what a thread may be ahead
		tasks = max(tasks, size/int64(s.lines.blocksAhead*record.BlockSize/2))
	}
	return max(g.rows/tasks+1, windowSize)
}

// Vectors makes block the next run of rows, with no text, or returns io.EOF. Reading starts with the block's first
// batch, on the thread that asks for it, and done is called after the last.
func (s *Scan) Vectors(block *record.Block, done func()) (err error) {
	defer contain(&err)
	t := s.nextTask()
	if t == nil {
		return io.EOF
	}
	t.done = done
	block.Origin = s.origin
	block.Data = nil
	block.Lines = int(t.to - t.from)
	block.Vectors = &blockRows{t, block}
	return nil
}

// blockRows is a task with the block on which it reports bad rows.
type blockRows struct {
	*task
	block *record.Block
}

var _ vector.Source = blockRows{}

func (b blockRows) Next() (rows []uint32, err error) {
	t := b.task
	if !t.ruledOut {
		t.start()
		if t.err != nil {
			return nil, t.err
		}
		t.block = b.block
		if rows, err = t.Next(); len(rows) > 0 || err != nil { // after a fault, a reader is in no known state
			return rows, err
		}
		t.scan.query.release(t.reader)
	}
	t.done()
	return nil, nil
}

func (t *task) start() {
	t.starting.Do(func() {
		t.reader = t.scan.query.acquire(t)
		t.err = t.begin(t)
	})
}

// acquire returns the idle reader that is nearest before a task, or else the one that was used last.
func (q *Query) acquire(t *task) *reader {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.idle) == 0 {
		return newReader(len(t.scan.fields), q)
	}
	best := len(q.idle) - 1
	for i, r := range q.idle {
		if r.canGoOnTo(t) && (!q.idle[best].canGoOnTo(t) || r.base > q.idle[best].base) {
			best = i
		}
	}
	r := q.idle[best]
	q.idle = slices.Delete(q.idle, best, best+1)
	return r
}

func (q *Query) release(r *reader) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idle = append(q.idle, r)
}
