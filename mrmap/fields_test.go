package mrmap

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mrtools/internal/clitest"
	"mrtools/internal/expr/spec"
)

// randomList returns a list of ranges over so many fields, and the positions that it chooses.
func randomList(r *rand.Rand, width int) (list string, positions []int) {
	for range 1 + r.IntN(3) {
		first := r.IntN(width)
		last := first + r.IntN(width-first)
		list += fmt.Sprintf(",%d-%d", first+1, last+1)
		if last == width-1 && r.IntN(2) == 0 {
			list = strings.TrimSuffix(list, fmt.Sprint(width))
		}
		for ; first <= last; first++ {
			positions = append(positions, first)
		}
	}
	return list[1:], positions
}

func TestSetChooseAndDropByPosition(t *testing.T) {
	clitest.ForSeeds(t, 200, func(t *testing.T, r *rand.Rand) {
		names, row := []string{"a", "b", "c", "d"}, []string{"A", "B", "C", "D"}
		text := strings.Join(row, "\t") + "\n"
		var c Config
		if c.Input.Header = r.IntN(2) == 0; c.Input.Header {
			text = strings.Join(names, "\t") + "\n" + text
		}
		for i := range r.IntN(4) {
			from, to := r.IntN(len(row)), r.IntN(len(row)+2)
			value, target := row[from]+"+", fmt.Sprint(to+1)
			if to >= len(row) {
				target = fmt.Sprint("new", i)
				names, row = append(names, target), append(row, value)
			} else {
				row[to] = value
			}
			c.Expressions.Steps = append(c.Expressions.Steps, spec.Step{Text: fmt.Sprintf(`%s=concat($%d,"+")`, target, from+1)})
		}
		chosen := []int{0, 1, 2, 3, 4, 5, 6}[:len(row)]
		if r.IntN(2) == 0 {
			c.Fields, chosen = randomList(r, len(row))
		}
		if drop, dropped := randomList(r, len(row)); r.IntN(2) == 0 {
			if rest := slices.DeleteFunc(slices.Clone(chosen), func(i int) bool { return slices.Contains(dropped, i) }); len(rest) > 0 {
				c.Drop, chosen = drop, rest
			}
		}
		line := func(all []string) (line string) {
			for _, i := range chosen {
				line += "\t" + all[i]
			}
			return line[1:] + "\n"
		}
		want := line(row)
		if c.Input.Header {
			want = line(names) + want
		}
		if got, err := mapText(t, c, text); err != nil || got != want {
			t.Errorf("%q -f %q --drop %q: got %q and %v, want %q", c.Expressions.Args(), c.Fields, c.Drop, got, err, want)
		}
	})
}

// object keeps its values as they are spelled.
type object = map[string]json.RawMessage

func FuzzExplodeAgreesWithPackageJSON(f *testing.F) {
	for _, seed := range []string{
		`{"k":1,"a":[1,"x",{"b":[]},null],"z":{"a":[2]}}`, ` { "a" : [ [ 1 ] , 2 ] , "k" : "," } `, `{"a":[1],"\u0061":[2,3]}`, `{"a":[1],"a":null}`,
		`{"a":[]}`, `{}`, `{"a":"x"}`, `{"a":[1,]}`, `{"a":[1]}}`, `[1]`, `{"":0,"a.b":[1],"a":[2]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "\n") || strings.TrimSpace(line) == "" || !utf8.ValidString(line) {
			return
		}
		c := through("json", "json", "")
		c.Explode = []string{"a"}
		got, err := mapText(t, c, `{"a":[]}`+"\n"+line+"\n")
		var whole object
		var elements []json.RawMessage
		valid := json.Unmarshal([]byte(line), &whole) == nil && whole != nil && (whole["a"] == nil || json.Unmarshal(whole["a"], &elements) == nil)
		if valid != (err == nil) || strings.Count(got, "\n") != len(elements) {
			t.Fatalf("got %q and %v; valid is %v, with %d elements", got, err, valid, len(elements))
		}
		for i, made := range slices.Collect(strings.Lines(got)) {
			var own object
			whole["a"] = elements[i]
			if json.Unmarshal([]byte(made), &own) != nil || !reflect.DeepEqual(own, whole) {
				t.Errorf("got %s, want %s", made, whole)
			}
		}
	})
}
