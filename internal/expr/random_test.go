package expr

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/record"
)

// generator makes expressions over the fields of numberNames and textNames, and those that have been set.
type generator struct {
	*rand.Rand
	set []term
}

var (
	numberNames = []string{"a", "b", "c"}
	textNames   = []string{"s", "t"}
	texts       = []string{"", "a", "ab", "Ab é", "a,b,,c", " a ", "x12y3", "fifteen bytes..", "fifteen bytes...", "fifteen bytes....", "a\x00", "世界"}
)

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// numberText gives values of a style, so that some batches take the fast paths and others overflow.
func (g *generator) numberText(style int) string {
	switch roll := g.IntN(40); {
	case style == 0:
		return fmt.Sprint(g.IntN(12))
	case style == 1:
		return fmt.Sprintf("%d.%02d", g.IntN(100000), g.IntN(100))
	case roll < 3:
		return ""
	case style == 2 || roll > 20:
		return big.NewRat(g.Int64N(2001)-1000, 8).FloatString(g.IntN(4))
	case style == 3:
		return big.NewRat(g.Int64()>>g.IntN(63)*oneOf[int64](g, 1, -1), 1000).FloatString(oneOf(g, 0, 3))
	}
	return oneOf(g, "NA", " ", "1e3", "-2E-20", " +007 ", ".5", "5.", "-", ".", "1.2.3", "-0", "9223372036854775807", "-9223372036854775808",
		"4611686018427387904", "999999999999999999", "0.000000000000000001", "123456789012345678901234567890.5")
}

func field(name string, column int) term {
	return term{source: name, eval: func(row []string) cell { return cell{text: row[column]} }}
}

func (g *generator) literal() term {
	text := oneOf(g, "0", "1", "2", "3", "7", "10", "0.5", "1.25", "100", "1024", "1e9", "0.001", "4611686018427387904", "1e-19")
	return term{source: text, isNumber: true, eval: func([]string) cell { return calculated(readRat(text)) }}
}

func (g *generator) quoted() term {
	text := oneOf(g, texts...)
	return term{source: quote(text), isQuoted: true, eval: func([]string) cell { return cell{text: text} }}
}

func calculation(source string, f func(row []string) *big.Rat) term {
	return term{source: source, isNumber: true, eval: func(row []string) cell { return calculated(f(row)) }}
}

func (g *generator) number(depth int) term {
	if depth <= 0 {
		column := g.IntN(len(numberNames))
		return oneOf(g, append([]term{g.literal(), field(numberNames[column], column), field(fmt.Sprint("$", column+1), column)}, g.set...)...)
	}
	a, b := g.number(depth-1), g.number(g.IntN(depth))
	switch g.IntN(12) {
	case 0:
		return g.test(depth - 1)
	case 1:
		return g.choice(g.test(depth-1), a, b)
	case 2:
		return coalesce(a, b)
	case 3:
		decimals := g.IntN(13) - 2
		return term{source: fmt.Sprintf("round(%s,%d)", a.source, decimals), isNumber: true, eval: func(row []string) (c cell) {
			if r := a.rat(row); r != nil {
				c = calculated(roundRat(r, decimals, false))
				c.text = c.exact.FloatString(max(decimals, 0))
			}
			return c
		}}
	case 4:
		name := oneOf(g, "abs", "floor", "ceil", "-")
		return calculation(name+"("+a.source+")", func(row []string) *big.Rat {
			r := a.rat(row)
			if r == nil {
				return nil
			}
			negated := new(big.Rat).Neg(r)
			return map[string]*big.Rat{"abs": new(big.Rat).Abs(r), "floor": floorRat(r), "ceil": new(big.Rat).Neg(floorRat(negated)), "-": negated}[name]
		})
	case 5:
		s := g.text(depth - 1)
		return calculation("len("+s.source+")", func(row []string) *big.Rat { return big.NewRat(int64(len([]rune(s.eval(row).text))), 1) })
	}
	operator := oneOf(g, "+", "-", "*", "*", "/", "/", "%", "min", "max")
	if operator == "/" { // quotients that are used further have a test of their own
		return calculation("(round("+a.source+"/"+b.source+",9)+0)", func(row []string) *big.Rat {
			if r := naiveArithmetic(operator, a.rat(row), b.rat(row)); r != nil {
				return roundRat(r, 9, false)
			}
			return nil
		})
	}
	source := "(" + a.source + operator + b.source + ")"
	if len(operator) > 1 {
		source = operator + "(" + a.source + "," + b.source + ")"
	}
	return calculation(source, func(row []string) *big.Rat { return naiveArithmetic(operator, a.rat(row), b.rat(row)) })
}

func (g *generator) choice(test, a, b term) term {
	pick := func(row []string) term { return map[bool]term{true: a, false: b}[test.holds(row)] }
	return term{
		source: fmt.Sprintf("if(%s,%s,%s)", test.source, a.source, b.source), isNumber: a.isNumber && b.isNumber,
		eval: func(row []string) cell { return pick(row).eval(row) }, number: func(row []string) *big.Rat { return pick(row).rat(row) },
	}
}

func coalesce(a, b term) term {
	pick := func(row []string) term {
		return map[bool]term{true: a, false: b}[strings.Trim(a.eval(row).text, " ") != ""]
	}
	return term{
		source: "coalesce(" + a.source + "," + b.source + ")", isNumber: a.isNumber && b.isNumber,
		eval: func(row []string) cell { return pick(row).eval(row) }, number: func(row []string) *big.Rat { return pick(row).rat(row) },
	}
}

func (g *generator) test(depth int) term {
	made := func(source string, holds func(row []string) bool) term {
		return term{source: "(" + source + ")", isNumber: true, eval: func(row []string) cell { return truth(holds(row)) }}
	}
	a, b, roll := g.number(depth-1), g.number(depth-2), g.IntN(9)
	switch {
	case roll < 2 && depth > 0:
		a, b := g.test(depth-1), g.test(depth-1)
		if roll == 0 {
			return made(a.source+" and not "+b.source, func(row []string) bool { return a.holds(row) && !b.holds(row) })
		}
		return made(a.source+" || "+b.source, func(row []string) bool { return a.holds(row) || b.holds(row) })
	case roll == 2:
		s, pattern := g.text(depth-1), regexp.MustCompile(oneOf(g, `\d`, `^a`, `b.*c$`))
		return made(s.source+"~"+quote(pattern.String()), func(row []string) bool { return pattern.MatchString(s.eval(row).text) })
	case roll == 3:
		item := oneOf(g, g.literal, g.quoted, func() term { return g.number(0) })
		var items []term
		var sources []string
		for range 1 + g.IntN(11) {
			items = append(items, item())
			sources = append(sources, items[len(items)-1].source)
		}
		if items[0].isQuoted {
			a = g.text(depth - 1)
		}
		return made(a.source+" in ("+strings.Join(sources, ",")+")", func(row []string) bool {
			return slices.ContainsFunc(items, func(item term) bool { return naiveCompare(a, "==", item, row) })
		})
	case roll < 6:
		a, b = g.text(depth-1), oneOf(g, g.quoted(), g.text(0))
	}
	operator := oneOf(g, "==", "!=", "<", "<=", ">", ">=")
	return made(a.source+operator+b.source+" or 0", func(row []string) bool { return naiveCompare(a, operator, b, row) })
}

func (g *generator) text(depth int) term {
	if depth <= 0 {
		column := g.IntN(len(textNames))
		return field(textNames[column], len(numberNames)+column)
	}
	a, b := g.text(depth-1), oneOf(g, g.quoted(), g.text(depth-1), g.number(depth-1))
	made := func(format string, f func(a, b string) string) term {
		source, usesBoth := strings.NewReplacer("A", a.source, "B", b.source).Replace(format), strings.Contains(format, "B")
		return term{source: source, eval: func(row []string) cell {
			if usesBoth {
				return cell{text: f(a.eval(row).text, b.eval(row).text)}
			}
			return cell{text: f(a.eval(row).text, "")}
		}}
	}
	position, count := oneOf(g, 1, 2, 3, -1, -3, 20), g.IntN(5)
	pattern := regexp.MustCompile(oneOf(g, `[0-9]+`, `(b)|,`, `\b(\w)`, `x*`))
	return oneOf(g,
		g.choice(g.test(depth-1), a, b), coalesce(a, b),
		made("concat(A,B)", func(a, b string) string { return a + b }),
		made("upper(A)", func(a, _ string) string { return strings.ToUpper(a) }),
		made("lower(trim(A))", func(a, _ string) string { return strings.ToLower(strings.TrimSpace(a)) }),
		made(`replace(A,"a",B)`, func(a, b string) string { return strings.ReplaceAll(a, "a", b) }),
		made(fmt.Sprintf("substr(A,%d,%d)", position, count), func(a, _ string) string { return naiveSubstring(a, position, count) }),
		made(fmt.Sprintf(`split(A,",",%d)`, count+1), func(a, _ string) string { return strings.Split(a+",,,,,", ",")[count] }),
		made(`gsub(A,`+quote(pattern.String())+`,"<\0>")`, func(a, _ string) string { return pattern.ReplaceAllString(a, "<$0>") }),
	)
}

// option is a --set of a field, or else an --if.
type option struct {
	term
	isSet bool
}

// naiveRun returns the value of the last option, which is a --set.
func naiveRun(steps []option, row []string, asNumber bool) (text string, kept, isBad bool) {
	defer func() {
		if fault := recover(); fault != nil {
			_, isBad = fault.(badRecord)
			if !isBad {
				panic(fault)
			}
		}
	}()
	for _, step := range steps {
		if step.isSet {
			text = step.eval(row).text
			row = append(slices.Clip(row), text)
		} else if !step.holds(row) {
			return "", false, false
		}
	}
	if asNumber {
		text = calculated(readRat(text)).text
	}
	return text, true, false
}

func (g *generator) program() (steps []option, args []string) {
	for column := len(numberNames) + len(textNames); g.IntN(2) == 0; {
		if g.IntN(2) == 0 {
			steps = append(steps, option{g.test(2), false})
			args = append(args, "--if", steps[len(steps)-1].source)
			continue
		}
		t := g.number(2)
		steps, args = append(steps, option{t, true}), append(args, "--set", fmt.Sprint("f", column, "=", t.source))
		set := field(fmt.Sprint("f", column), column)
		set.isNumber = t.isNumber
		g.set, column = append(g.set, set), column+1
	}
	last := oneOf(g, g.number, g.number, g.text)(1 + g.IntN(4))
	return append(steps, option{last, true}), append(args, "--set", "x="+last.source)
}

func TestRandomExpressionsAgreeWithANaiveEvaluator(t *testing.T) {
	rounds := uint64(1500)
	if testing.Short() {
		rounds /= 10
	}
	for seed := range rounds {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 13))}
		steps, args := g.program()
		rows := make([][]string, oneOf(g, 1, 3, 9, 20, 20, 40, 40, 70, 70, BatchRows+30))
		styles := []int{g.IntN(5), g.IntN(5), g.IntN(3)}
		input := strings.Join(slices.Concat(numberNames, textNames), "\t") + "\n"
		for i := range rows {
			rows[i] = []string{g.numberText(styles[0]), g.numberText(styles[1]), g.numberText(styles[2]), oneOf(g, texts...), oneOf(g, texts...)}
			input += strings.Join(rows[i], "\t") + "\n"
		}
		block := blockOf(input)
		block.Origin.Skips = new(record.Skips)
		asNumber := steps[len(steps)-1].isNumber && seed%2 == 0
		got, err := evaluateAs(block, args, asNumber)
		if err != nil {
			t.Fatalf("seed %d: %q: %v", seed, args, err)
		}
		var bad int64
		for i, row := range rows {
			want, wantKept, isBad := naiveRun(steps, row, asNumber)
			if text, kept := got[i]; kept != wantKept || kept && text != want {
				t.Fatalf("seed %d: %q on %q gives %q (kept: %v); want %q (kept: %v, bad: %v)", seed, args, row, text, kept, want, wantKept, isBad)
			}
			bad += int64(bit(isBad))
		}
		if block.Origin.Skips.Count != bad {
			t.Fatalf("seed %d: %q: %v; want %d", seed, args, block.Origin.Skips, bad)
		}
	}
}

// evaluateAs is evaluate, but can take the numbers unprinted, and then checks their bound.
func evaluateAs(block *record.Block, args []string, asNumber bool) (map[int]string, error) {
	if !asNumber {
		return evaluate(block, options(args...))
	}
	p, err := Compile(options(args...), block.Origin)
	if err != nil {
		return nil, err
	}
	handle, got := p.Numbers(FirstAdded+p.added-1), map[int]string{}
	return got, run(p, block, func(e *Evaluator, i, row int) {
		switch n := e.Numbers(handle); {
		case n.Wide == nil && magnitude(n.Units[i]) > n.Bound:
			got[row] = "beyond its bound"
		case n.IsEmpty(i) && n.At(i).Sign() == 0:
			got[row] = ""
		default:
			got[row] = n.At(i).String()
		}
	})
}
