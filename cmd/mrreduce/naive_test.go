package main

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// query is a job that both mrreduce and the naive version here can do. Columns count from 1.
type query struct {
	keys        []int
	aggregates  []string
	top         int   // or -1
	size, slide int64 // of the windows, in seconds; the time is column 1
}

func (q query) args() (args []string) {
	for _, column := range q.keys {
		args = append(args, "-k", strconv.Itoa(column))
	}
	if q.size > 0 {
		args = append(args, "--time=1", "--window", strconv.FormatInt(q.size, 10), "--slide", strconv.FormatInt(q.slide, 10))
	}
	return append(args, "-a", strings.Join(q.aggregates, ","))
}

func (q query) topArgs() []string {
	if q.top < 0 {
		return nil
	}
	return []string{"--top", strconv.Itoa(q.top)}
}

func (q query) keyOf(record []string) (key []string) {
	for _, column := range q.keys {
		key = append(key, record[column-1])
	}
	return key
}

// windowsOf returns the starts of a record's windows, or a single 0 if there are none.
func (q query) windowsOf(record []string) (starts []int64) {
	if q.size == 0 {
		return []int64{0}
	}
	t, _ := strconv.ParseInt(record[0], 10, 64)
	for start := t - q.size + 1; start <= t; start++ {
		if start%q.slide == 0 {
			starts = append(starts, start)
		}
	}
	return starts
}

func (q query) naive(records [][]string) string {
	windows := map[int64][][]string{}
	if q.size == 0 {
		windows[0] = nil
	}
	for _, record := range records {
		for _, start := range q.windowsOf(record) {
			windows[start] = append(windows[start], record)
		}
	}
	var out strings.Builder
	for _, start := range slices.Sorted(maps.Keys(windows)) {
		prefix := ""
		if q.size > 0 {
			prefix = stamp(start)
		}
		out.WriteString(q.table(prefix, windows[start], "\n"))
	}
	return out.String()
}

func stamp(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) + "\t" }

// table returns the rows of one window.
func (q query) table(prefix string, records [][]string, ending string) string {
	groups := map[string][][]string{}
	if len(q.keys) == 0 {
		groups[""] = nil
	}
	for _, record := range records {
		key := strings.Join(q.keyOf(record), "\t")
		groups[key] = append(groups[key], record)
	}
	var rows [][]string
	for _, group := range groups {
		var row []string
		if len(group) > 0 {
			row = q.keyOf(group[0])
		}
		for _, aggregate := range q.aggregates {
			row = append(row, naiveAggregate(aggregate, group))
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, slices.Compare)
	if q.top >= 0 {
		slices.SortStableFunc(rows, func(a, b []string) int { return compareRanks(b[len(q.keys)], a[len(q.keys)]) })
		rows = rows[:min(q.top, len(rows))]
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(prefix + strings.Join(row, "\t") + ending)
	}
	return out.String()
}

func number(text string) *big.Rat {
	n, _ := new(big.Rat).SetString(strings.TrimSpace(text))
	return n
}

func compareRanks(a, b string) int {
	switch x, y := number(a), number(b); {
	case x != nil && y != nil:
		return x.Cmp(y)
	case x != nil:
		return 1
	case y != nil:
		return -1
	}
	return cmp.Compare(a, b)
}

func naiveAggregate(aggregate string, group [][]string) string {
	op, field, _ := strings.Cut(aggregate, ":")
	if op == "count" {
		return strconv.Itoa(len(group))
	}
	column, _ := strconv.Atoi(field)
	var texts []string
	for _, record := range group {
		texts = append(texts, record[column-1])
	}
	unique := slices.Compact(slices.Sorted(slices.Values(texts)))
	switch op {
	case "distinct":
		return strconv.Itoa(len(unique))
	case "collect":
		return strings.Join(texts, ",")
	case "unique":
		return strings.Join(unique, ",")
	case "first":
		return strings.Join(texts[:min(1, len(texts))], "")
	case "last":
		return strings.Join(texts[max(0, len(texts)-1):], "")
	case "mintext":
		return strings.Join(unique[:min(1, len(unique))], "")
	case "maxtext":
		return strings.Join(unique[max(0, len(unique)-1):], "")
	}
	var values []*big.Rat
	for _, text := range texts {
		if value := number(text); value != nil {
			values = append(values, value)
		}
	}
	if len(values) == 0 || op == "stddev" && len(values) == 1 {
		return ""
	}
	result := naiveNumber(op, values)
	digits, _ := result.FloatPrec()
	return result.FloatString(digits)
}

func naiveNumber(op string, values []*big.Rat) *big.Rat {
	n, sum := int64(len(values)), new(big.Rat)
	switch op {
	case "min":
		return slices.MinFunc(values, (*big.Rat).Cmp)
	case "max":
		return slices.MaxFunc(values, (*big.Rat).Cmp)
	case "sum":
		for _, value := range values {
			sum.Add(sum, value)
		}
		return sum
	case "mean":
		return round(sum.Quo(naiveNumber("sum", values), big.NewRat(n, 1)), false)
	case "stddev":
		mean := new(big.Rat).Quo(naiveNumber("sum", values), big.NewRat(n, 1))
		for _, value := range values {
			distance := new(big.Rat).Sub(value, mean)
			sum.Add(sum, distance.Mul(distance, distance))
		}
		return round(sum.Quo(sum, big.NewRat(n-1, 1)), true)
	}
	slices.SortFunc(values, (*big.Rat).Cmp)
	place := new(big.Rat).Mul(number(strings.TrimPrefix(strings.Replace(op, "median", "50", 1), "p")), big.NewRat(n-1, 100))
	index := new(big.Int).Quo(place.Num(), place.Denom()).Int64()
	step := new(big.Rat).Sub(values[min(index+1, n-1)], values[index])
	return sum.Add(values[index], step.Mul(step, place.Sub(place, big.NewRat(index, 1))))
}

// round keeps 15 digits of a number, or of its square root. Ties go to even.
func round(exact *big.Rat, root bool) *big.Rat {
	value := new(big.Float).SetPrec(400).SetRat(exact)
	if root {
		value.Sqrt(value)
	}
	mantissa, exponent, _ := strings.Cut(value.Text('e', 90), "e")
	cut := strings.IndexByte(mantissa, '.') + 15
	kept, rest := number(mantissa[:cut]), strings.TrimRight(mantissa[cut:], "0")
	if rest > "5" || rest == "5" && mantissa[cut-1]%2 == 1 {
		kept.Add(kept, big.NewRat(int64(exact.Sign()), 1e14))
	}
	return kept.Mul(kept, number("1e"+exponent))
}
