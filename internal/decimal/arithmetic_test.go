package decimal

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestAppendDecimals(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 50000 {
		n, least := New((r.Int64()>>r.IntN(63)/powers[r.IntN(19)]*powers[r.IntN(2)*r.IntN(9)])*int64(1-2*r.IntN(2)), r.IntN(20)), r.IntN(2)*r.IntN(11)
		exact := rat(n.String())
		decimals, _ := exact.FloatPrec()
		if got, want := string(n.AppendDecimals([]byte("="), least)), "="+exact.FloatString(max(decimals, least)); got != want {
			t.Fatalf("%v with %d decimals is %s, want %s", n, least, got, want)
		}
	}
}

const oracleBits = 512

func float(n Number) *big.Float { return new(big.Float).SetPrec(oracleBits).SetRat(rat(n.String())) }

// slowExp halves its argument, sums the series, and squares.
func slowExp(x *big.Float) *big.Float {
	const halvings = 40
	small, total, term := new(big.Float).SetMantExp(x, -halvings), float(New(0, 0)), float(New(1, 0))
	for n := 1.0; n < 20; n++ {
		total.Add(total, term)
		term.Quo(term.Mul(term, small), big.NewFloat(n))
	}
	for range halvings {
		total.Mul(total, total)
	}
	return total
}

// slowLog improves a guess by Newton's method.
func slowLog(x *big.Float, guess Number) *big.Float {
	y := float(guess)
	for range 3 {
		step := slowExp(new(big.Float).Neg(y))
		y.Add(y, step.Sub(step.Mul(step, x), big.NewFloat(1)))
	}
	return y
}

func TestRealFunctionsAreRoundedRightly(t *testing.T) {
	check := func(what string, got Number, err error, want *big.Float) {
		t.Helper()
		if err != nil {
			t.Fatal(what, err)
		}
		checkEqual(t, what, got, rat(want.Text('e', Precision-1)))
	}
	r := rand.New(rand.NewPCG(9, 10))
	for i := range 400 {
		x, y := mustParse(t, randomText(r)), New(r.Int64N(2e6)-1e6, 3+r.IntN(20))
		if x = x.Mul(New(int64(x.Sign()), 0)); i%4 == 0 || x.Sign() == 0 {
			x = New(1, 0).Add(New(r.Int64N(2e4)-1e4, 5+r.IntN(40)))
		}
		root, err := x.Sqrt()
		check("sqrt "+x.String(), root, err, new(big.Float).Sqrt(float(x)))
		power, err := y.Exp()
		check("exp "+y.String(), power, err, slowExp(float(y)))
		log, err := x.Log()
		exact := slowLog(float(x), log)
		check("log "+x.String(), log, err, exact)
		binary, err := new(Logarithms).Of(x, New(2, 0))
		check("log2 "+x.String(), binary, err, new(big.Float).Quo(exact, slowLog(float(New(2, 0)), New(693147180559945, 15))))
		if power, err = x.Pow(y); !errors.Is(err, ErrRange) {
			check(x.String()+" to the "+y.String(), power, err, slowExp(exact.Mul(exact, float(y))))
		}
	}
}

func TestPowersAtTheEdges(t *testing.T) {
	for _, test := range [][3]string{
		{"0", "0", "1"}, {"0", "2.5", "0"}, {"4", "0.5", "2"}, {"-2", "3", "-8"}, {"-1", "1e30", "1"}, {"10", "-20", "0.00000000000000000001"},
		{"2", "64", "18446744073709600000"}, {"1.5", "13", "194.619506835938"}, {"1", "1e399", "1"},
		{"0", "-1", ErrDivision.Error()}, {"-8", "0.5", ErrDomain.Error()}, {"2", "1e9", ErrRange.Error()},
	} {
		power, err := mustParse(t, test[0]).Pow(mustParse(t, test[1]))
		if got := power.String(); err == nil && got != test[2] || err != nil && err.Error() != test[2] {
			t.Errorf("%s to the %s is %s, %v; want %s", test[0], test[1], got, err, test[2])
		}
	}
}

func TestLogarithmsOfWholePowersAreExact(t *testing.T) {
	var logarithms Logarithms
	for _, base := range []Number{New(2, 0), New(3, 0), New(10, 0), New(5, 1), New(1024, 0)} {
		for exponent, power := int64(0), New(1, 0); exponent < 130; exponent, power = exponent+1, power.Mul(base) {
			if got, err := logarithms.Of(power, base); err != nil || got.Compare(New(exponent, 0)) != 0 {
				t.Fatalf("the logarithm of %v to the base %v is %v, %v", power, base, got, err)
			}
		}
	}
}
