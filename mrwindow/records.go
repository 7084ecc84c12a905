package mrwindow

import (
	"cmp"
	"encoding/binary"

	"mrtools/internal/expr"
	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/record"
)

// keyedBlock is the records of a block that go on to the stages, with their sort keys.
type keyedBlock struct {
	extsort.Batch
	keys  []byte
	chunk *chunk // under --sorted

	// For the sieve.
	groups      []expr.Span // in keys
	orderStarts []orderStart
}

// keyMaker checks records, takes the steps before the first window function, and makes the sort keys of the records
// that are kept. Each thread needs its own.
type keyMaker struct {
	*job
	table     record.Table
	evaluator *expr.Evaluator // nil if there are no such steps
	encoder   *key.Encoder

	accepted, kept, chosen []uint32
	encoded                []byte   // the keys without their places
	starts                 []uint32 // of those, by row
	ends                   []uint32 // of the whole keys, by row
}

func (j *job) newKeyMaker() *keyMaker {
	return &keyMaker{job: j, evaluator: j.program.NewLeadingEvaluator(), encoder: key.NewEncoder(j.keys.parts, true)}
}

func (m *keyMaker) fill(block *record.Block, result *keyedBlock) error {
	rows, badRecord := m.choose(block)
	m.chosen = rows
	lines := m.encoder.Scan(block)
	if err := cmp.Or(m.encode(rows, lines.Len()), badRecord); err != nil { // the rows come before a bad record
		return err
	}
	keys, file := result.keys[:0], m.files.start(block)
	m.ends = resize(m.ends, lines.Len())
	for row := range m.ends {
		if len(rows) > 0 && int(rows[0]) == row {
			rows = rows[1:]
			encoded := m.encoded[m.starts[row]:m.starts[row+1]]
			if ok, err := m.accept(encoded, row); err != nil {
				return err
			} else if ok {
				_, line := block.Place(row)
				keys = binary.BigEndian.AppendUint64(append(keys, encoded...), uint64(file)|uint64(line))
			}
		}
		m.ends[row] = uint32(len(keys))
	}
	result.keys = result.FillLines(lines, block.Mapped, keys, m.ends)
	return nil
}

// choose returns the rows that are kept, up to the first bad record.
func (m *keyMaker) choose(block *record.Block) (rows []uint32, badRecord error) {
	m.table.ScanAll(block, max(m.program.Need(), m.keys.need()))
	m.accepted, badRecord = m.table.AppendAccepted(m.accepted[:0])
	if m.evaluator == nil {
		return m.accepted, badRecord
	}
	m.kept = m.kept[:0]
	for rest := m.accepted; len(rest) > 0; {
		kept, later, err := m.evaluator.Run(&m.table, rest)
		m.kept = append(m.kept, kept...)
		rest = later
		badRecord = cmp.Or(err, badRecord)
	}
	return m.kept, badRecord
}

// encode makes the keys of some rows, of a block that has so many. That of a record which is skipped is empty.
func (m *keyMaker) encode(rows []uint32, all int) (err error) {
	if len(rows) == all {
		m.encoded, m.starts, err = m.encoder.AppendAll(m.encoded[:0], append(m.starts[:0], 0))
		return err
	}
	m.encoded, m.starts = m.encoded[:0], resize(m.starts, all+1)
	for _, row := range rows {
		m.starts[row] = uint32(len(m.encoded))
		if m.encoded, _, err = m.encoder.Append(m.encoded, int(row)); err != nil {
			return err
		}
		m.starts[row+1] = uint32(len(m.encoded))
	}
	return nil
}

var missingTime = key.AppendMissing(nil)

// accept reports whether a record with such a key goes on.
func (m *keyMaker) accept(encoded []byte, row int) (bool, error) {
	if len(encoded) == 0 {
		return len(m.keys.parts) == 0, nil
	}
	if !m.binder.usesTimes || encoded[m.keys.groupLength(encoded)] != missingTime[0] {
		return true, nil
	}
	field := m.first.FieldName(m.keys.parts[m.keys.groups].StartField)
	return false, m.table.Block.Reject(row, hint.Errorf("a record with no time is in no frame; leave such records out with --skip-bad", "%s has no time", field))
}
