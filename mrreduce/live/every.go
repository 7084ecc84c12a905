package live

import (
	"io/fs"
	"os"
	"time"

	"mrtools/internal/collect"
	"mrtools/internal/temp"
	"mrtools/mrreduce/live/lsm"
)

// tempFiles keeps runs in nameless files in a directory.
type tempFiles string

func (dir tempFiles) Create() (name string, file *os.File, err error) {
	file, err = temp.File(string(dir))
	return "nameless", file, err
}

func (tempFiles) Open(string) (*os.File, error) { return nil, fs.ErrNotExist }

func (dir tempFiles) Error(_ string, err error) error { return temp.Error(string(dir), err) }

// RunEvery is --every.
func RunEvery(j *Job) error {
	tree, err := lsm.Open(nil, tempFiles(j.Own.TempDir), j.Plan.Compare)
	if err != nil {
		return err
	}
	defer tree.Close()
	fresh := collect.NewCollector(j.Plan, j.Own, j.Own.Threads)
	policy := newPolicy(j, tree, new(progress))
	defer policy.close()
	tick := func(arrived, last bool) error {
		if j.PrintPartials != nil {
			return j.PrintPartials(fresh)
		}
		if due := policy.begin(moment{clock: time.Now(), events: j.TakeEvents(), caughtUp: true, flush: last}); !due && !arrived {
			return nil
		}
		return policy.join(fresh)
	}

	g, ended := newGate(j.In), make(chan struct{})
	var readErr error
	go func() {
		defer close(ended)
		readErr = j.Collect(g, fresh, g.loaded)
		g.update(func() { g.ended = true })
	}()
	closesWindows, ticks := j.Plan.Windowed && j.PrintPartials == nil, time.Tick(j.Every)
	if closesWindows && !j.In.Live() { // files are a backlog to their end, however slowly they decompress
		ticks = nil
	}
	for {
		select {
		case <-ended:
			defer fresh.Close()
			if readErr != nil {
				return readErr
			}
			return tick(g.arrived, true)
		case <-ticks:
		}
		if closesWindows {
			g.awaitCaughtUp(ended)
		}
		if err := g.pause(func(arrived bool) error { return tick(arrived, false) }); err != nil {
			return err
		}
	}
}
