package expr

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/record"
)

// exact is a calculation on fields, and its value by math/big, which is nil if it is empty.
type exact struct {
	source string
	value  func(row []string) *big.Rat
}

// exactGenerator makes calculations that divide. Some of their parts become fields of --set.
type exactGenerator struct {
	generator
	args []string
	sets []exact
}

func (g *exactGenerator) calculation(depth int) exact {
	if depth == 0 {
		column := g.IntN(len(numberNames))
		leaf := oneOf(&g.generator, g.literal(), field(numberNames[column], column), field(numberNames[column], column))
		return exact{leaf.source, leaf.rat}
	}
	a, b := g.calculation(depth-1), g.calculation(g.IntN(depth))
	var e exact
	switch operator := oneOf(&g.generator, "/", "/", "/", "*", "*", "+", "-", "%", "min", "max", "abs", "if"); operator {
	case "abs":
		e = exact{"abs(" + a.source + ")", func(row []string) *big.Rat {
			return naiveArithmetic("max", a.value(row), naiveArithmetic("-", new(big.Rat), a.value(row)))
		}}
	case "if":
		e = exact{`if(s=="1",` + a.source + "," + b.source + ")", func(row []string) *big.Rat {
			return map[bool]exact{true: a, false: b}[row[len(numberNames)] == "1"].value(row)
		}}
	default:
		e = exact{"(" + a.source + operator + b.source + ")", func(row []string) *big.Rat { return naiveArithmetic(operator, a.value(row), b.value(row)) }}
		if len(operator) > 1 {
			e.source = operator + "(" + a.source + "," + b.source + ")"
		}
	}
	if g.IntN(4) == 0 {
		name := fmt.Sprint("f", len(g.sets))
		g.args, g.sets, e.source = append(g.args, "--set", name+"="+e.source), append(g.sets, e), name
	}
	return e
}

// use returns what is done with a calculation, and the texts that may come of its value.
func (g *exactGenerator) use(source string) (used string, texts func(*big.Rat) []string) {
	whole := func(r *big.Rat) []string { return []string{r.FloatString(0)} }
	switch decimals := g.IntN(6); g.IntN(5) {
	case 0:
		return "floor(" + source + ")", func(r *big.Rat) []string { return whole(floorRat(r)) }
	case 1:
		return "-ceil(" + source + ")", func(r *big.Rat) []string { return whole(floorRat(new(big.Rat).Neg(r))) }
	case 2:
		return fmt.Sprintf("round(%s,%d)", source, decimals), func(r *big.Rat) []string { return []string{roundRat(r, decimals, false).FloatString(decimals)} }
	case 3:
		return fmt.Sprintf("(%s>=2/3)+(%[1]s>2/3)+%[1]s*0", source), func(r *big.Rat) []string { return []string{fmt.Sprint(1 + r.Cmp(big.NewRat(2, 3)))} }
	}
	return source + "+0", func(r *big.Rat) []string { // it is not cut if nothing divides but a power of ten
		decimals, ends := r.FloatPrec()
		return []string{calculated(cutRat(r)).text, r.FloatString(decimals)}[:1+bit(ends)]
	}
}

func (g *exactGenerator) expect(e exact, row []string) (value *big.Rat, isBad bool) {
	defer func() { isBad = recover() != nil }()
	for _, set := range g.sets {
		set.value(row)
	}
	return e.value(row), false
}

func TestQuotientsAgreeWithBigRat(t *testing.T) {
	for seed := range uint64(1500) {
		g := &exactGenerator{generator: generator{Rand: rand.New(rand.NewPCG(seed, 17))}}
		e := g.calculation(1 + g.IntN(4))
		used, texts := g.use(e.source)
		rows, input := make([][]string, 20), "a\tb\tc\ts\n"
		styles := []int{g.IntN(4), g.IntN(3), g.IntN(2)}
		for i := range rows {
			rows[i] = []string{g.numberText(styles[0]), g.numberText(styles[1]), g.numberText(styles[2]), fmt.Sprint(g.IntN(2))}
			input += strings.Join(rows[i], "\t") + "\n"
		}
		block, args := blockOf(input), slices.Concat(g.args, []string{"--set", "x=" + used})
		block.Origin.Skips = new(record.Skips)
		got, err := evaluate(block, options(args...))
		if err != nil {
			t.Fatalf("seed %d: %q: %v", seed, args, err)
		}
		for i, row := range rows {
			value, isBad := g.expect(e, row)
			want := []string{""}
			if value != nil {
				want = texts(value)
			}
			if text, kept := got[i]; kept == isBad || kept && text != want[0] && text != want[len(want)-1] {
				t.Fatalf("seed %d: %q on %q gives %q (kept: %v); want %q (bad: %v)", seed, args, row, text, kept, want, isBad)
			}
		}
	}
}

// slowRows returns how many rows of some lines leave the fast paths.
func slowRows(t *testing.T, lines string, args ...string) (count int) {
	t.Helper()
	block := blockOf(lines)
	p, err := Compile(options(args...), block.Origin)
	if err != nil {
		t.Fatal(err)
	}
	count = -1
	if err := run(p, block, func(e *Evaluator, _, _ int) { count = e.slowRows }); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestDivisionsStayOnTheVectorPath(t *testing.T) {
	for _, test := range []string{"round(a*b*(1-c/100),2)>0", "floor(a/b)>0", "round(a/60*b,2)>1/3", "a/b+c/7>1", "a/100>0"} {
		if count := slowRows(t, "a\tb\tc\n19.99\t3\t5\n100\t-7\t0\n", "--if", test); count != 0 {
			t.Errorf("%s: %d rows were worked out one by one", test, count)
		}
	}
}
