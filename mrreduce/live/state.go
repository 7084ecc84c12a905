package live

import (
	"cmp"
	"io"
	"slices"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
	"mrtools/mrreduce/live/lsm"
)

// Identity spells the options that a state was made with.
type Identity struct {
	All      sealed.Text `json:"options"`
	Grouping sealed.Text `json:"grouping"` // those that decide the keys, which --convert cannot change
}

// RunState is --state, for the aggregates as they were written. The function run opens the input and the
// output, and commits the latter.
//
// The rows are committed before the state is, so a crash between the two can repeat them but never lose
// them. Under mrtail both commit together.
func RunState(o *Options, id Identity, written []aggregate.Spec, run func(reduce func(*Job) error) error) error {
	if !o.Batch.UnderTail() {
		unlock, err := lockState(o.State)
		if err != nil {
			return err
		}
		defer unlock()
	}
	s, err := readState(o.State, id)
	if err == nil {
		err = s.check(id, o.Convert)
	}
	if err != nil {
		return store.Named(o.State, err)
	}
	if s.version1 != "" {
		s.Aggregates = storedSpecs(written) // it had no ranges
	}
	files, oldRuns := newRunFiles(o.State), s.Runs
	if !o.Batch.UnderTail() {
		if err := files.setOrphansAside(); err != nil {
			return err
		}
	}
	if err := files.keepOnly(oldRuns); err != nil { // what a run that was killed has left
		return err
	}
	err = store.Produce(o.State, func(saved io.Writer) error {
		err := run(func(j *Job) error { return s.tick(j, id, files, saved) })
		if err != nil {
			_ = files.keepOnly(oldRuns) // the next run tries again
		}
		return err
	})
	if err != nil {
		return err
	}
	_ = files.keepOnly(s.Runs) // likewise: the tick is committed, and must not seem to have failed
	var wake time.Time
	if o.Idle != nil && s.Marks.NextEnd != never {
		wake = time.UnixMilli(min(s.Marks.NextEnd+o.Idle.Milliseconds(), latestWake))
	}
	return o.Batch.WakeAt(o.State, wake)
}

// latestWake is the last time that RFC 3339 can spell.
const latestWake = 253402300799000

// check refuses a state that the options would misread.
func (s *state) check(id Identity, convert bool) error {
	remedy := "give the same options, or another --state"
	switch {
	case s.All == id.All, s.Grouping == id.Grouping && convert:
		return nil
	case s.Grouping == id.Grouping:
		remedy = "give the same options, or add --convert: it keeps what has been counted, and new aggregates count from here on"
	case s.version1 != "":
		remedy += "; after one run with the same, --convert can change -a"
	}
	return hint.Errorf(remedy, "the state was made with other options: %s", s.All)
}

// tick does the work of a run, and writes the new state to saved.
func (s *state) tick(j *Job, id Identity, files *runFiles, saved io.Writer) error {
	tree, err := lsm.Open(s.Runs, files, j.Plan.Compare)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := s.adapt(j, id, tree); err != nil {
		return err
	}
	if err := s.shareKinds(j); err != nil {
		return err
	}
	if s.version1 != "" {
		if err := importVersion1(s.version1, j, tree); err != nil {
			return err
		}
	}
	fresh, policy := collect.NewCollector(j.Plan, j.Own, j.Own.Threads), newPolicy(j, tree, &s.progress)
	defer fresh.Close()
	defer policy.close()
	if err := j.Collect(j.In, fresh, nil); err != nil {
		return err
	}
	policy.begin(moment{clock: j.Batch.Clock, events: j.TakeEvents(), caughtUp: j.Batch.CaughtUp, flush: j.Flush})
	if err := policy.join(fresh); err != nil {
		return err
	}
	if s.Runs, err = tree.Sync(); err != nil {
		return err
	}
	if err := files.sync(); err != nil {
		return err
	}
	return s.write(saved)
}

// adapt makes the state and the job fit each other.
func (s *state) adapt(j *Job, id Identity, tree *lsm.Tree) error {
	old, err := aggregate.NewPlan(s.specs(), j.Plan.Keys)
	switch {
	case err != nil:
		return err
	case j.In.Header && j.Header == nil && s.Aggregates != nil:
		// With no header to go by, neither a range such as 18-24 nor a new column's name can be known.
		j.Header, *j.Plan, j.Aggregates = s.Header, *old, s.specs()
		j.Describe(j.Header, j.Kinds)
		return nil
	case len(s.Runs) == 0 && s.version1 == "" || slices.Equal(s.Aggregates, storedSpecs(j.Aggregates)):
	case s.All == id.All:
		return hint.Errorf("give the input the header that it had", "%s: the state was made when a range in -a stood for other fields", j.State)
	default:
		s.Leaders, s.Kinds = nil, ""
		if err := convert(old, j, tree); err != nil {
			return err
		}
	}
	s.Identity, s.Aggregates = id, storedSpecs(j.Aggregates)
	if j.In.Header {
		s.Header = j.Header
	}
	return nil
}

// shareKinds has a run print the types that the stored values had, if it has no records or goes from JSON to JSON.
func (s *state) shareKinds(j *Job) error {
	first, err := j.In.First()
	if err != nil {
		return err
	}
	hasRecords := first.First != nil
	if len(s.Kinds) == len(j.Kinds) && (!hasRecords || first.KeepsTypes()) {
		for i, stored := range s.kinds() {
			j.Kinds[i] = cmp.Or(stored, j.Kinds[i])
		}
		j.Describe(j.Header, j.Kinds)
	}
	if hasRecords {
		s.Kinds = storedKinds(j.Kinds)
	}
	return nil
}

// convert rewrites every state for the job's aggregates.
func convert(old *aggregate.Plan, j *Job, tree *lsm.Tree) error {
	if j.Plan.Windowed && old.UsesPanes(j.Window) != j.Plan.UsesPanes(j.Window) {
		return hint.Errorf("close its windows with the old options and --flush, and then give another --state",
			"%s: under --slide, a state cannot be converted to or from first, last and collect", j.State)
	}
	converter, merger := aggregate.NewConverter(old, j.Plan), newKeyMerger(j)
	defer merger.close()
	return tree.Rewrite(func(w *lsm.Writer) error {
		held, k := tree.NewReader(), newKeeper(w)
		return held.Each(func(key []byte) error {
			merger.begin(key)
			add := merger.add
			err := held.Get(key, func(stamp int64, piece []byte) error {
				piece, err := converter.Convert(piece)
				k.key, k.stamp, err = key, stamp, cmp.Or(err, add(piece))
				add = merger.addUnsorted
				return err
			})
			if err != nil {
				return err
			}
			return merger.end(k.keep, nil)
		})
	})
}
