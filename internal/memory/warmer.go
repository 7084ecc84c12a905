package memory

import "sync"

// Warmer has the pages of a region made on other threads, just before one thread fills them. Making a
// page costs more than filling it: on a virtual machine that hands idle memory back, 20 times more.
type Warmer struct {
	bottom, top int // how much of each end has been asked for
	working     sync.WaitGroup
}

// warmAhead is how far the pages are made in advance. Smaller jobs are left alone.
const warmAhead = 4 * HugePage

// Reach says how many bytes at the bottom and at the top of the region are in use.
func (w *Warmer) Reach(region []byte, bottom, top int) {
	for ; bottom > warmAhead && w.bottom < bottom+warmAhead && w.bottom+w.top+HugePage <= len(region); w.bottom += HugePage {
		w.warm(region[w.bottom:][:HugePage])
	}
	for ; top > warmAhead && w.top < top+warmAhead && w.bottom+w.top+HugePage <= len(region); w.top += HugePage {
		w.warm(region[len(region)-w.top-HugePage:][:HugePage])
	}
}

func (w *Warmer) warm(page []byte) { w.working.Go(func() { populate(page) }) }

// Release waits for the warmer, and frees the region.
func (w *Warmer) Release(region []byte) {
	w.working.Wait()
	w.bottom, w.top = 0, 0
	Release(region)
}
