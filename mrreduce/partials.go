package mrreduce

import (
	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/record"
	"mrtools/mrreduce/live"
)

// newPartialLoader returns the loader for --merge.
func newPartialLoader(l *loader, table *collect.Table) blockLoader {
	reader := l.partials.NewReader()
	var lines record.Table
	return func(block *record.Block, summary *blockSummary) error {
		keys := &summary.keys
		keys.reset()
		summary.events = live.EventTimes{}
		horizon := l.Horizon()
		lines.Index(block.Data, '\n', '\n')
		for row := range lines.Len() {
			line := lines.Line(row)
			key, piece, err := reader.Parse(line)
			switch {
			case err != nil && record.IsBlank(line):
				continue
			case err != nil:
				if err := block.Reject(row, err); err != nil {
					return err
				}
				continue
			case l.Sorted:
				if err := keys.extend(l, block, row, key); err != nil {
					return err
				}
			}
			if l.followsEvents() && piece[0] == aggregate.HeadTag {
				if t := aggregate.LastTime(piece); t <= horizon {
					summary.events.Note(t)
				}
			}
			if err := table.Absorb(key, piece, baseOrdinal(block)+uint64(row)); err != nil {
				return err
			}
		}
		return table.Settle()
	}
}
