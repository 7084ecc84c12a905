package job

import (
	"maps"
	"slices"

	"mrtools/internal/caller"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// Agreement makes the checks that need the results of all tasks.
type Agreement struct {
	headers [Kinds]*record.Origin
	fields  [2]input.Findings
	assumed map[string][]byte
	widths  map[string]map[string]input.Widths // by input
	blanks  blankLines
}

// Add takes in a result. It refuses a header that names other columns than an earlier one.
func (a *Agreement) Add(task *Task, result *Result, lines record.Format) error {
	if found := result.Findings; found.AnyRecord && !a.fields[task.Kind].AnyRecord {
		a.fields[task.Kind] = found
	} else if found.AnyRecord {
		unseen := &a.fields[task.Kind].Unseen
		*unseen = slices.DeleteFunc(slices.Clone(*unseen), func(name string) bool { return !slices.Contains(found.Unseen, name) })
	}
	if err := caller.CheckAssumptions(a.assumed, result.Assumed); err != nil {
		return hint.Errorf("name the fields with -f, give mrrun -H for a header, or let that tool be the first to read the stdin of -m", "%v: in -m, %w", task, err)
	}
	if a.assumed == nil {
		a.assumed = map[string][]byte{}
	}
	maps.Copy(a.assumed, result.Assumed)
	if err := a.addWidths(task, result.Widths); err != nil {
		return hint.Errorf("give mrrun --no-split, or let that tool be the first to read the stdin of -m", "%v: in -m, %w", task, err)
	}
	a.blanks.add(task, result)
	if result.Header == nil {
		return nil
	}
	origin := record.Headed(task.String(), lines, result.Header)
	if first := a.headers[task.Kind]; first == nil {
		a.headers[task.Kind] = origin
	} else if !first.SameHeader(origin) {
		return hint.Errorf("under -H or --map-header each command must write the same header first",
			"%s: the header %s differs from that of %s, %s", origin.Name, record.Excerpt(origin.HeaderLine), first.Name, record.Excerpt(first.HeaderLine))
	}
	return nil
}

func (a *Agreement) addWidths(task *Task, widths map[string]input.Widths) error {
	if len(widths) == 0 {
		return nil
	}
	if a.widths == nil {
		a.widths = map[string]map[string]input.Widths{}
	}
	name := task.Pieces[0].Name
	earlier := a.widths[name]
	if earlier == nil {
		earlier = map[string]input.Widths{}
		a.widths[name] = earlier
	}
	for command, now := range widths {
		earlier[command] = earlier[command].With(now)
	}
	return caller.CheckWidths(nil, earlier)
}

// CheckFields refuses, once all maps have been added, a field that no record of any had, and blank lines that some misread.
func (a *Agreement) CheckFields() error {
	for _, found := range a.fields {
		if len(found.Unseen) > 0 {
			return format.UnseenError(found.Unseen[0], found.FirstKeys)
		}
	}
	return a.blanks.check()
}
