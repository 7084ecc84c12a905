package expr

import (
	"math/big"
	"regexp"
	"strings"
)

// The naive evaluator follows the manual, a record at a time, on math/big.

// term is a random expression, with what it means.
type term struct {
	source   string
	isNumber bool // a number, a calculation or a test
	isQuoted bool
	eval     func(row []string) cell
	// number replaces the reading of eval's text, for a choice
	number func(row []string) *big.Rat
}

type cell struct {
	text  string
	exact *big.Rat // nil unless it was calculated
}

// badRecord is what an evaluation panics with.
type badRecord struct{}

var numberSyntax = regexp.MustCompile(`^ *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})? *$`)

func readRat(text string) *big.Rat {
	if strings.Trim(text, " ") == "" {
		return nil
	} else if !numberSyntax.MatchString(text) {
		panic(badRecord{})
	}
	r, _ := new(big.Rat).SetString(strings.TrimSpace(text))
	return r
}

// rat returns nil for an empty value.
func (t term) rat(row []string) *big.Rat {
	if t.number != nil {
		return t.number(row)
	}
	c := t.eval(row)
	if c.exact != nil {
		return c.exact
	}
	return readRat(c.text)
}

func (t term) holds(row []string) bool {
	r := t.rat(row)
	return r != nil && r.Sign() != 0
}

func calculated(r *big.Rat) cell {
	if r == nil {
		return cell{}
	}
	decimals, _ := r.FloatPrec()
	if decimals > 400 || new(big.Rat).Abs(r).Cmp(tenTo(400)) >= 0 {
		panic(badRecord{})
	}
	return cell{r.FloatString(decimals), r}
}

func truth(holds bool) cell { return calculated(big.NewRat(int64(bit(holds)), 1)) }

func tenTo(n int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
	if n < 0 {
		power.Inv(power)
	}
	return power
}

func floorRat(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

// roundRat rounds halves away from zero, or else to the even digit.
func roundRat(r *big.Rat, decimals int, toEven bool) *big.Rat {
	raised := new(big.Rat).Mul(new(big.Rat).Abs(r), tenTo(decimals))
	whole := floorRat(raised.Add(raised, big.NewRat(1, 2)))
	if toEven && raised.IsInt() && whole.Num().Bit(0) == 1 {
		whole.Sub(whole, big.NewRat(1, 1))
	}
	return whole.Mul(whole.Quo(whole, tenTo(decimals)), big.NewRat(int64(r.Sign()), 1))
}

func naiveArithmetic(operator string, a, b *big.Rat) *big.Rat {
	result := new(big.Rat)
	switch {
	case a == nil || b == nil:
		return nil
	case operator == "+":
		return result.Add(a, b)
	case operator == "-":
		return result.Sub(a, b)
	case operator == "*":
		return result.Mul(a, b)
	case operator == "min" && a.Cmp(b) < 0, operator == "max" && a.Cmp(b) > 0:
		return a
	case operator == "min" || operator == "max":
		return b
	case b.Sign() == 0:
		panic(badRecord{})
	case a.Sign() == 0:
		return a
	}
	result.Quo(a, b)
	if operator == "%" {
		whole := new(big.Rat).SetInt(new(big.Int).Quo(result.Num(), result.Denom()))
		return result.Sub(a, whole.Mul(whole, b))
	}
	return result
}

// cutRat returns a quotient as it is printed.
func cutRat(r *big.Rat) *big.Rat {
	decimals, least := 0, tenTo(14)
	for size := new(big.Rat).Abs(r); size.Sign() > 0 && size.Cmp(least) < 0; decimals++ {
		size.Mul(size, big.NewRat(10, 1))
	}
	return roundRat(r, decimals, true)
}

func naiveCompare(a term, operator string, b term, row []string) bool {
	var order int
	byNumbers := func(x, y *big.Rat) bool {
		if x != nil && y != nil {
			order = x.Cmp(y)
		}
		return x != nil && y != nil
	}
	if a.isNumber || b.isNumber {
		if !byNumbers(a.rat(row), b.rat(row)) {
			return false
		}
	} else {
		x, y := a.eval(row).text, b.eval(row).text
		order = strings.Compare(x, y)
		switch {
		case a.isQuoted || b.isQuoted || operator == "==" || operator == "!=":
		case strings.Trim(x, " ") == "" || strings.Trim(y, " ") == "":
			return false
		case numberSyntax.MatchString(x) || numberSyntax.MatchString(y):
			byNumbers(readRat(x), readRat(y))
		}
	}
	return map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[operator]
}

func naiveSubstring(text string, from, count int) string {
	characters := []rune(text)
	if from < 0 {
		from = max(1, len(characters)+from+1)
	}
	characters = characters[min(from-1, len(characters)):]
	return string(characters[:min(count, len(characters))])
}
