package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func TestScripts(t *testing.T) { clitest.Scripts(t) }

type relation struct {
	rows  [][]string
	width int
	keys  []int
}

func (r relation) key(row []string) (fields []string) {
	for _, column := range r.keys {
		fields = append(fields, row[column])
	}
	return fields
}

func (r relation) others(row []string) (fields []string) {
	for column := range r.width {
		if slices.Contains(r.keys, column) || len(r.rows) == 0 {
			continue
		}
		if row == nil {
			fields = append(fields, "NA")
		} else {
			fields = append(fields, row[column])
		}
	}
	return fields
}

func (r relation) list() string {
	var numbers []string
	for _, column := range r.keys {
		numbers = append(numbers, fmt.Sprint(column+1))
	}
	return strings.Join(numbers, ",")
}

func (r relation) sorted() relation {
	r.rows = slices.Clone(r.rows)
	slices.SortStableFunc(r.rows, func(a, b []string) int { return slices.Compare(r.key(a), r.key(b)) })
	return r
}

func text(rows [][]string) string {
	var lines strings.Builder
	for _, row := range rows {
		lines.WriteString(strings.Join(row, "\t") + "\n")
	}
	return lines.String()
}

// naiveJoin returns the rows, and the key of each.
func naiveJoin(left, right relation, kind string, matchEmpty bool) (rows, keys [][]string) {
	byKey, matched := map[string][]int{}, map[int]bool{}
	for i, row := range right.rows {
		if key := right.key(row); matchEmpty || !slices.Contains(key, "") {
			byKey[strings.Join(key, "\t")] = append(byKey[strings.Join(key, "\t")], i)
		}
	}
	pair := func(key, l, r []string) {
		rows, keys = append(rows, slices.Concat(key, left.others(l), right.others(r))), append(keys, key)
	}
	for _, row := range left.rows {
		key := left.key(row)
		matches := byKey[strings.Join(key, "\t")]
		if kind == "--semi" || kind == "--anti" {
			if (len(matches) > 0) == (kind == "--semi") {
				rows, keys = append(rows, row), append(keys, key)
			}
			continue
		}
		for _, i := range matches {
			matched[i] = true
			pair(key, row, right.rows[i])
		}
		if len(matches) == 0 && (kind == "--left" || kind == "--full") {
			pair(key, row, nil)
		}
	}
	for i, row := range right.rows {
		if !matched[i] && (kind == "--right" || kind == "--full") {
			pair(right.key(row), nil, row)
		}
	}
	return rows, keys
}

// randomRelation makes count rows over about as many keys as distinct; the first hot rows share one.
func randomRelation(rng *rand.Rand, keyFields, count, distinct, hot int) relation {
	r := relation{width: keyFields + rng.IntN(3)}
	r.keys = rng.Perm(r.width)[:keyFields]
	if rng.IntN(2) == 0 {
		r.keys = []int{0, 1}[:keyFields]
	}
	for i := range count {
		row := make([]string, r.width)
		for column := range row {
			row[column] = fmt.Sprint(i, strings.Repeat("\xe9\"", rng.IntN(10)))
		}
		row[r.keys[0]] = fmt.Sprint(rng.IntN(distinct), []string{"", "\x01"}[rng.IntN(2)])
		if keyFields > 1 {
			row[r.keys[1]] = []string{"", "a", "a"}[rng.IntN(3)]
		}
		if i < hot {
			row[r.keys[0]], row[r.keys[keyFields-1]] = "hot", "hot"
		} else if i%997 == 3 {
			row[r.keys[0]] = ""
		}
		r.rows = append(r.rows, row)
	}
	rng.Shuffle(count, func(i, j int) { r.rows[i], r.rows[j] = r.rows[j], r.rows[i] })
	return r
}

func expectNaiveJoin(t *testing.T, rng *rand.Rand, left, right relation) {
	t.Helper()
	kind, matchEmpty := []string{"-eNA", "--left", "--right", "--full", "--semi", "--anti"}[rng.IntN(6)], rng.IntN(3) == 0
	args := []string{kind, "-eNA", "-1", left.list(), "-2", right.list()}
	if matchEmpty {
		args = append(args, "--match-empty")
	}
	run := func(want [][]string, left, right relation, tunings ...string) {
		leftText, rightText := text(left.rows), text(right.rows)
		leftFile, rightFile := clitest.TempFile(t, leftText), clitest.TempFile(t, rightText)
		for _, tuning := range tunings {
			way := rng.IntN(3)
			files := [][]string{{leftFile, rightFile}, {"-", rightFile}, {leftFile, "-"}}[way]
			clitest.Expect(t, text(want), []string{"", leftText, rightText}[way], "mrjoin", slices.Concat(args, strings.Fields(tuning), files)...)
		}
	}
	want, _ := naiveJoin(left, right, kind, matchEmpty)
	run(want, left, right, "-P4", "-S64K -P1", "-S3M -P2")

	left, right = left.sorted(), right.sorted()
	rows, keys := naiveJoin(left, right, kind, matchEmpty)
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(keys[a], keys[b]) })
	for i, from := range order {
		want[i] = rows[from]
	}
	run(want, left, right, "--sorted", "--sorted -S64K")
}

func TestSmallJoinsEqualTheNaiveOne(t *testing.T) {
	clitest.ForSeeds(t, 60, func(t *testing.T, rng *rand.Rand) {
		keyFields, distinct := 1+rng.IntN(2), 1+rng.IntN(12)
		expectNaiveJoin(t, rng, randomRelation(rng, keyFields, rng.IntN(20), distinct, 0), randomRelation(rng, keyFields, rng.IntN(20), distinct, 0))
	})
}

func TestBlanksSeparateFieldsInInputsOfManyBlocks(t *testing.T) {
	var left, right, want strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&left, "%06d  a%[1]d\n", i)
		fmt.Fprintf(&right, "%06d b%[1]d\n", i)
		fmt.Fprintf(&want, "%06d\ta%[1]d\tb%[1]d\n", i)
	}
	leftFile, rightFile := clitest.TempFile(t, left.String()), clitest.TempFile(t, right.String())
	for _, option := range []string{"--sorted", "-S2M", "-P4"} {
		clitest.Expect(t, want.String(), "", "mrjoin", "-w", option, leftFile, rightFile)
	}
}

// A large RIGHT is mapped. Its long lines, and blocks with a CR or with no last LF, are still copied.
func TestAMappedRightEqualsTheNaiveJoin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	left, right := relation{width: 2, keys: []int{0}}, relation{width: 2, keys: []int{0}}
	for i := range 20_000 {
		left.rows = append(left.rows, []string{fmt.Sprint(rng.IntN(30_000)), fmt.Sprint(i)})
	}
	for i := range 50_000 {
		length := 40 + rng.IntN(300)
		if i%5000 == 1 {
			length = 1<<16 - 16 + i/3000
		}
		right.rows = append(right.rows, []string{fmt.Sprint(rng.IntN(30_000)), fmt.Sprintf("%*d", length, i)})
	}
	rightText := strings.TrimSuffix(strings.Replace(text(right.rows), " 25000\n", " 25000\r\n", 1), "\n")
	leftFile, rightFile := clitest.TempFile(t, text(left.rows)), clitest.TempFile(t, rightText)
	for _, kind := range []string{"--left", "--full"} {
		want, _ := naiveJoin(left, right, kind, false)
		clitest.Expect(t, text(want), "", "mrjoin", kind, "-eNA", "-S1G", "-P3", leftFile, rightFile)
	}
}

func TestAMappedRightThatShrinksIsAnError(t *testing.T) {
	right := clitest.TempFile(t, strings.Repeat("k\t"+strings.Repeat("x", 99)+"\n", 100_000))
	cmd := clitest.Command(t, "mrjoin", "-S1G", clitest.TempFile(t, "k\n"+strings.Repeat("other\n", 10_000)), right)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	_, err = out.Read(make([]byte, 1)) // RIGHT has been read, and most of the output cannot be made yet
	if err := errors.Join(err, os.Truncate(right, 0)); err != nil {
		t.Error(err)
	}
	_, _ = io.Copy(io.Discard, out)
	if err := cmd.Wait(); err == nil || !strings.Contains(stderr.String(), "shrank") {
		t.Errorf("the join gave %v and %q", err, stderr.String())
	}
}

func TestLargeJoinsEqualTheNaiveOne(t *testing.T) {
	for name, shape := range map[string]struct{ left, right, leftHot, rightHot int }{
		"even":        {20_000, 30_000, 0, 0},
		"small left":  {200, 50_000, 0, 0},
		"hot right":   {3000, 30_000, 2, 25_000},
		"large right": {20_000, 100_000, 2, 10_000},
		"hot left":    {20_000, 6000, 15_000, 3},
	} {
		t.Run(name, func(t *testing.T) {
			clitest.ForSeeds(t, 5, func(t *testing.T, rng *rand.Rand) {
				keyFields := 1 + rng.IntN(2)
				expectNaiveJoin(t, rng, randomRelation(rng, keyFields, shape.left, 8000, shape.leftHot), randomRelation(rng, keyFields, shape.right, 8000, shape.rightHot))
			})
		})
	}
}
