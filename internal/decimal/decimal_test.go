package decimal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/memory"
)

func mustParse(t *testing.T, text string) Number {
	t.Helper()
	n, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q %v", text, err)
	}
	return n
}

func rat(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(strings.TrimSpace(text))
	return r
}

var canonical = regexp.MustCompile(`^(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])$`)

func checkEqual(t *testing.T, what string, got Number, want *big.Rat) {
	t.Helper()
	if text := got.String(); !canonical.MatchString(text) || rat(text).Cmp(want) != 0 {
		t.Fatalf("%s = %s, want %s", what, text, want.FloatString(40))
	}
}

// randomText favours the lengths and values at which an int64 overflows.
func randomText(r *rand.Rand) string {
	digits := []string{"9223372036854775807", "9223372036854775808", "999999999999999999", "1000000000000000000", "0", "1", "5"}[r.IntN(7)]
	if r.IntN(3) > 0 {
		digits = fmt.Sprintf("%019d%019d", r.Int64(), r.Int64())[:1+r.IntN([]int{4, 20, 38}[r.IntN(3)])]
	}
	if at := r.IntN(2 * len(digits)); at <= len(digits) {
		digits = digits[:at] + "." + digits[at:]
	}
	if r.IntN(4) == 0 {
		digits += fmt.Sprintf("e%d", (r.IntN(41)-20)*[]int{1, 17}[r.IntN(2)])
	}
	return []string{"", "", "-", "+"}[r.IntN(4)] + digits
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"007": "7", "+1.50": "1.5", "9e-05": "0.00009", "  12": "12", "-0": "0", "-0.0": "0", ".5": "0.5", "5.": "5",
		"1E3": "1000", "0e999999999": "0", "1e399": "1" + strings.Repeat("0", 399), "-9223372036854775808": "-9223372036854775808",
	} {
		if got := mustParse(t, text).String(); got != want {
			t.Errorf("%q reads as %s, want %s", text, got, want)
		}
	}
	for want, texts := range map[error][]string{
		ErrEmpty:  {"", "  "},
		ErrSyntax: {"N.A.", "NaN", "inf", ".", "-", "-.", "1,5", "1.2.3", "0x10", "1_000", "1e", "1 2", "--1", "١"},
		ErrRange:  {"1e400", "1e-401", "1e999999999", "1e99999999999999999999999"},
	} {
		for _, text := range texts {
			if _, err := Parse([]byte(text)); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", text, err, want)
			}
		}
	}
}

func TestArithmeticAgreesWithBigRat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var adder Adder
	for range 20000 {
		x, y := randomText(r), randomText(r)
		a, b := mustParse(t, x), mustParse(t, y)
		checkEqual(t, x+" + "+y, a.Add(b), new(big.Rat).Add(rat(x), rat(y)))
		checkEqual(t, x+" - "+y, a.Sub(b), new(big.Rat).Sub(rat(x), rat(y)))
		product := new(big.Rat).Mul(rat(x), rat(y))
		checkEqual(t, x+" * "+y, a.Mul(b), product)
		total := adder.Add(slices.Clone(adder.Add(nil, a)), a.Mul(b))
		checkEqual(t, "total of "+x+", "+y, total.Number(), product.Add(product, rat(x)))
		want := rat(x).Cmp(rat(y))
		if a.Compare(b) != want || bytes.Compare(a.AppendOrdered(nil), b.AppendOrdered(nil)) != want {
			t.Fatalf("%s and %s do not compare as %d", x, y, want)
		}
	}
}

func TestLongAgreesWithBigInt(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	units := func() int64 {
		return []int64{math.MinInt64, math.MaxInt64, -1, int64(r.Uint64()) >> r.IntN(64)}[min(3, r.IntN(12))]
	}
	for range 2000 {
		var sum Long
		want := new(big.Int)
		for range 20 {
			a, b, digits := units(), units(), r.IntN(30)-2
			switch earlier := sum; r.IntN(3) {
			case 0:
				if sum.AddProduct(a, b, digits) {
					want.Add(want, New(a, 0).Mul(New(b, 0)).bigAt(digits))
				}
			case 1:
				if digits >= 0 && sum.Shift(digits) {
					want.Mul(want, bigPower(digits))
				}
			case 2:
				if sum.Add(&earlier) {
					want.Lsh(want, 1)
				}
			}
			checkEqual(t, "a long sum", sum.Number(0), new(big.Rat).SetInt(want))
		}
	}
}

func TestRoundingAgreesWithBigFloat(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		x, divisor := randomText(r), 1+r.Int64N(1<<(1+r.IntN(62)))
		// Binary floats cannot hold decimal ties, which have their own test.
		exact := new(big.Float).SetPrec(400).SetRat(new(big.Rat).Quo(rat(x), big.NewRat(divisor, 1)))
		check := func(what string, got Number) {
			if !strings.Contains(exact.Text('e', 60), "5"+strings.Repeat("0", 45)) {
				checkEqual(t, fmt.Sprintf("%s %s / %d", what, x, divisor), got, rat(exact.Text('e', Precision-1)))
			}
		}
		check("quotient", mustParse(t, x).Div(divisor))
		if exact.Sign() >= 0 && exact.Sqrt(exact) != nil {
			check("root of", mustParse(t, x).RootOfRatio(New(divisor, 0)))
		}
	}
}

func TestTiesGoToEven(t *testing.T) {
	for text, want := range map[string]string{
		"1.000000000000005": "1", "1.000000000000015": "1.00000000000002", "9.999999999999995": "10",
		"1.00000000000000500000000000001": "1.00000000000001",
	} {
		n := mustParse(t, text)
		checkEqual(t, text, n.Div(1), rat(want))
		checkEqual(t, "root of the square of "+text, n.Mul(n).RootOfRatio(New(1, 0)), rat(want))
	}
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		f.Add([]byte(randomText(r)))
	}
	for _, seed := range []string{"", ".", "1.", ".1", "1..", "1/2", "1:", "\xb91", "1\xff", "12345678", "1234567.", " 1e+5 "} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		n, err := Parse(text)
		if len(text) >= 1 && len(text) <= 8 {
			units, scale, ok := ParseWord(memory.Word(append(bytes.Clone(text), "\t9.9.9.9"...), 0), len(text))
			if _, _, small := ParseSmall(text); ok != (small && text[0] != '-') || ok && New(units, scale).Compare(n) != 0 {
				t.Fatalf("ParseWord(%q) = %d, %d, %t", text, units, scale, ok)
			}
		}
		if stored, ok := FromOrdered(text); ok {
			checkEqual(t, "stored", stored, rat(stored.String()))
		}
		if stored, _, ok := CutBinary(text); ok {
			checkEqual(t, "stored", stored.Canonical(), rat(stored.String()))
		}
		if err != nil {
			return
		}
		padded := n.Mul(New(1e18, 18))
		if back, rest, ok := CutBinary(padded.AppendBinary(nil)); !ok || len(rest) > 0 || !bytes.Equal(back.Canonical().AppendBinary(nil), n.Canonical().AppendBinary(nil)) {
			t.Fatalf("%q comes back from its binary form as %v", text, back)
		}
		if n.Sign() != 0 { // big.Rat would work out the power in 0e999999999
			checkEqual(t, string(text), n, rat(string(text)))
		}
		if back, ok := FromOrdered(n.AppendOrdered(nil)); !ok || back.Compare(n) != 0 {
			t.Fatalf("%q comes back from its ordered form as %v", text, back)
		}
	})
}
