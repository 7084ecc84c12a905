package mrsplit

import (
	"bytes"

	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// encoded is a block in the format of the parts.
type encoded struct {
	data []byte
	// lines is data with no LF but those that end records. CSV has others, inside quotes.
	lines []byte

	block record.Block
}

// eachEncoded passes the blocks of in to use, in order.
func (s *splitter) eachEncoded(in pipeline.Source, use func(*record.Block, *encoded) error) error {
	return pipeline.Run(in, s.Threads, func() pipeline.Work[encoded] {
		if s.encoder.NewStage == nil {
			return func(block *record.Block, e *encoded) error {
				e.data, e.lines = block.Data, block.Data
				return nil
			}
		}
		stage := s.encoder.NewStage()
		return func(block *record.Block, e *encoded) error {
			e.block.Data, e.block.ParentRows = e.block.Data[:0], e.block.ParentRows[:0]
			err := stage(block, &e.block)
			e.data, e.lines = e.block.Data, oneLineEach(e.block.Data, len(e.block.ParentRows))
			return err
		}
	}, use)
}

// oneLineEach returns so many encoded records with no LF but those that end them. Only CSV has others, and as we
// write that, every quote counts.
func oneLineEach(data []byte, records int) []byte {
	if bytes.Count(data, []byte{'\n'}) <= records {
		return data
	}
	lines, quoted := bytes.Clone(data), false
	for i, c := range lines {
		if quoted = quoted != (c == '"'); quoted && c == '\n' {
			lines[i] = ' '
		}
	}
	return lines
}
