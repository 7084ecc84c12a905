package expr

import "mrtools/internal/decimal"

// The functions whose results are good to 15 digits.

func onReal(f func(decimal.Number) (decimal.Number, error)) func(*call) (*value, error) {
	return func(c *call) (*value, error) {
		return numeric(c.apply(numberForm, func(s *step) {
			s.eachRow(func(i int) (decimal.Number, error) { return f(s.in[0].numbers.At(i)) })
		}, c.number(c.args[0]))), nil
	}
}

// checkLog notes the argument, so that log(8)/log(2) can be one logarithm, which is exact.
func checkLog(c *call) (*value, error) {
	v, err := onReal(decimal.Number.Log)(c)
	v.logOf = c.number(c.args[0])
	return v, err
}

func logToBase(base int64) func(*call) (*value, error) {
	return func(c *call) (*value, error) { return c.logarithm(c.number(c.args[0]), c.whole(base)), nil }
}

func (c *call) logarithm(number, base *node) *value {
	return numeric(c.node(operation{name: "logarithm", form: numberForm, label: c.label, start: func(s *step) func() {
		of := new(decimal.Logarithms).Of
		return func() { s.eachNumber(of) }
	}}, number, base))
}

func checkPower(c *call) (*value, error) {
	exponent := c.number(c.args[1])
	if c.args[1].isQuotient { // with only 15 digits of 1/3, the cube root of 1000 would fall short of 10
		exponent = c.round(c.fraction(c.args[1]), c.whole(maxScale), decimal.Nearest)
	}
	return numeric(c.node(operation{name: "power", form: numberForm, label: c.label, run: func(s *step) {
		s.eachNumber(decimal.Number.Pow)
	}}, c.number(c.args[0]), exponent)), nil
}
