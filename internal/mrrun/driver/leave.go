package driver

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/mrrun/wire"
	"mrtools/internal/store"
)

// finishHosts puts the parts of --leave in their place, and drops what was kept for --resume.
func (d *driver) finishHosts() error {
	if d.Leave == "" && !d.Resume {
		return nil
	}
	left := make([][]wire.LeftPart, len(d.hosts))
	if d.Leave != "" {
		for _, w := range d.parts {
			left[w.Held.Host] = append(left[w.Held.Host], wire.LeftPart{ID: w.Held.ID, Name: store.PartName(w.Number, d.Codec)})
		}
		if err := d.tellHosts(wire.OpClear, left); err != nil {
			return err
		}
	}
	return d.tellHosts(wire.OpFinish, left)
}

// tellHosts sends each host its parts. One that has none may fail.
func (d *driver) tellHosts(op wire.Op, left [][]wire.LeftPart) error {
	var telling errgroup.Group
	for i, h := range d.hosts {
		if h.link != nil && !h.Lost() {
			telling.Go(func() error {
				if _, err := wire.Ask[bool](d.ctx, h.link, op, left[i]); err != nil && left[i] != nil {
					return taskFailure{fmt.Errorf("leaving parts on %v: %w", h, err)}
				}
				return nil
			})
		}
	}
	return telling.Wait()
}
