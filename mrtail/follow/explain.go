package follow

// Explanation is what the next run would do with one file, and why.
type Explanation struct {
	Source, File   string
	Action, Reason string
	Offset         int64  // of the file's cursor; 0 if it has none
	Original       string // the file that it repeats, if it does
}

// Explain returns the decisions for the files of each source, and changes no file. With no operands it takes all that
// the position knows. The error is a *SourceError if a source would stop. The reader cannot be used afterwards.
func (r *Reader) Explain() ([]Explanation, error) {
	r.explains = true
	if _, err := r.Measure(); err != nil {
		return nil, err
	}
	var all []Explanation
	for _, s := range r.sources {
		if f, ok := s.(*family); ok {
			all = append(all, f.explanation...)
		} else if t := s.state(); t.fault != nil || len(t.Cursors) == 0 {
			all = append(all, Explanation{Source: string(t.Name), File: string(t.Name), Action: string(stop), Reason: "partition"})
		} else {
			all = append(all, Explanation{Source: string(t.Name), File: string(t.Name), Action: string(resume), Reason: "partition", Offset: t.Cursors[0].Offset})
		}
	}
	return all, r.faults()
}

// explain keeps the first scan that runs to its end. A later one in the same poll would find all as that had left it.
func (f *family) explain(decisions []decision) {
	var adopted, rest []Explanation
	for _, d := range decisions {
		e := Explanation{Source: string(f.Name), Action: string(d.action), Reason: d.name}
		if d.cursor != nil {
			e.File, e.Offset = f.shown(string(d.cursor.Path)), d.cursor.Offset
			if !d.cursor.Role.isRead() && d.action == resume {
				e.Action = string(passOver)
			}
		}
		if d.file != nil {
			e.File = f.shown(d.file.path)
		}
		if d.original != nil {
			e.Original = f.shown(d.original.path)
		}
		if d.action == adopt {
			adopted = append(adopted, e)
		} else {
			rest = append(rest, e)
		}
	}
	if adopted != nil {
		rest = adopted
	}
	f.explanation = mergeExplanations(f.explanation, rest)
}

// mergeExplanations adds the rows for files that have none yet, or have only been adopted or ignored.
func mergeExplanations(earlier, later []Explanation) []Explanation {
	decided := map[string]bool{}
	var merged []Explanation
	for _, e := range earlier {
		if e.Action != string(ignore) {
			merged, decided[e.File] = append(merged, e), decided[e.File] || e.Action != string(adopt)
		}
	}
	for _, e := range later {
		if !decided[e.File] {
			merged = append(merged, e)
		}
	}
	return merged
}
