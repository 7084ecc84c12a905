package expr

import (
	"mrtools/internal/regex"
)

// pattern compiles an argument that is a regular expression.
func (c *call) pattern(v *value) (source string, pattern *regex.Pattern, err error) {
	if source, err = c.constant(v, "a regular expression"); err != nil {
		return "", nil, err
	}
	if pattern, err = regex.Compile(source); err != nil {
		return "", nil, &mistake{v.at, err}
	}
	return source, pattern, nil
}

func checkMatch(c *call) (*value, error) {
	source, pattern, err := c.pattern(c.args[1])
	if err != nil {
		return nil, err
	}
	subject := c.tested(c.args[0])
	if c.args[0].kind == bytesKind {
		subject = c.text(c.args[0])
	}
	test := c.applyWith(source, testForm, func(s *step) func() {
		matcher, wanted := pattern.NewMatcher(), c.name == "~"
		return func() {
			texts, out := &s.in[0].texts, s.newTests()
			for i := range out {
				out[i] = bit(matcher.Match(texts.At(i)) == wanted)
			}
		}
	}, subject)
	return numeric(test), nil
}

func checkExtract(c *call) (*value, error) {
	source, pattern, err := c.pattern(c.args[1])
	if err != nil {
		return nil, err
	}
	group := 2 * min(len(pattern.Names()), 1)
	return textual(c.applyWith(source, textForm, func(s *step) func() {
		matcher := pattern.NewMatcher()
		return func() {
			s.cutTexts(func(text []byte, _ int) (from, to int) {
				if match := matcher.First(text); match != nil && match[group] >= 0 {
					return match[group], match[group+1]
				}
				return 0, 0
			})
		}
	}, c.text(c.args[0]))), nil
}

func checkSubstitution(c *call) (*value, error) {
	source, pattern, err := c.pattern(c.args[1])
	if err != nil {
		return nil, err
	}
	with := c.text(c.args[2])
	if group := regex.HighestGroup(with.text); group > len(pattern.Names()) {
		return nil, mistakef(c.args[2].at, "a group is a part of the pattern in parentheses", "the pattern has no group %d", group)
	}
	return textual(c.applyWith(source, textForm, func(s *step) func() {
		if runs := pattern.NewRuns([]byte(with.text)); runs != nil && with.isConstant {
			return func() { s.makeTexts(func(dst, text []byte, _ int) []byte { return runs.Replace(dst, text, s.room) }) }
		}
		matcher := pattern.NewMatcher()
		return func() {
			s.slowRows += len(s.scope.rows)
			s.makeTexts(func(dst, text []byte, i int) []byte { return matcher.Replace(dst, text, s.in[1].texts.At(i), s.room) })
		}
	}, c.text(c.args[0]), with)), nil
}
