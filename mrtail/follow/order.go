package follow

import (
	"cmp"
	"slices"
	"strings"
)

// oldestFirst orders copies. Names decide where they can, since compression may give a file a new time.
// A first run has no reason to doubt the usual order of numbers, and so does not look at times.
func oldestFirst(copies []*file, firstRun bool) []*file {
	slices.SortFunc(copies, func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.series(), b.series()), compareSerials(a.serial, b.serial), cmp.Compare(a.path, b.path))
	})
	var queues [][]*file
	for rest := copies; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].series() == rest[0].series() {
			n++
		}
		orderSeries(rest[:n], firstRun)
		queues, rest = append(queues, rest[:n]), rest[n:]
	}
	ordered := make([]*file, 0, len(copies))
	for len(queues) > 0 {
		next := 0
		for i, queue := range queues {
			if byTime(queue[0], queues[next][0]) < 0 {
				next = i
			}
		}
		ordered, queues[next] = append(ordered, queues[next][0]), queues[next][1:]
		queues = slices.DeleteFunc(queues, func(queue []*file) bool { return len(queue) == 0 })
	}
	return ordered
}

func byTime(a, b *file) int { return compareTimes(a.stamp.Modified, b.stamp.Modified) }

// orderSeries takes files in the rising order of their serials.
func orderSeries(files []*file, firstRun bool) {
	all := func(test func(*file) bool) bool {
		return !slices.ContainsFunc(files, func(f *file) bool { return !test(f) })
	}
	trustNames := func() {
		for _, f := range files {
			f.isOrderedByName = true
		}
	}
	if all(func(f *file) bool { return isChronological(f.serial) }) {
		trustNames()
		return
	}
	usual := all(func(f *file) bool { return f.usual })
	counted := all(func(f *file) bool { return len(f.serial) == 1 && wildcardFor(f.serial) == anyCounter })
	if counted && (usual && firstRun || !countsUp(files)) {
		slices.Reverse(files)
		if usual {
			trustNames()
		}
	}
	// Dates that start with the day, and counters that go round.
	if !counted || !usual && all(func(f *file) bool { return !isNamedCompressed(f.path) }) {
		slices.SortStableFunc(files, byTime)
	}
}

// countsUp reports whether higher numbers are newer, as under log4j 2. Under logrotate they are older.
// Each pair of neighbours has a vote, since one file may have been given a new time.
func countsUp(files []*file) bool {
	if files[len(files)-1].isKnown && !files[0].isKnown {
		return false
	}
	votes := 0
	for i, higher := range files[1:] {
		switch lower := files[i]; {
		case lower.compressed == higher.compressed:
			votes += byTime(higher, lower)
		case higher.compressed: // the oldest are compressed first
			votes--
		case byTime(higher, lower) > 0:
			votes++
		}
	}
	if votes != 0 {
		return votes > 0
	}
	return files[0].wasLive && !files[0].usual && !files[0].compressed
}

// compareSerials goes by value, but for a long first field: 2024010123 is before 20240102.
func compareSerials(a, b []string) int {
	if len(a) > 0 && len(b) > 0 && a[0] != b[0] && min(len(a[0]), len(b[0])) >= 6 {
		return cmp.Compare(a[0], b[0])
	}
	return slices.CompareFunc(a, b, func(x, y string) int {
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		return cmp.Or(len(x)-len(y), cmp.Compare(x, y))
	})
}
