package expr

import (
	"strings"

	"mrtools/internal/decimal"
)

// syntax is an expression as it was written. An operator or a function has a token that names it, and arguments.
type syntax struct {
	token
	isCall bool
	args   []*syntax
	start  int    // of the whole expression
	source string // all of it
}

// How tightly the operators bind.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	comparisonLevel
	sumLevel
	productLevel
	minusLevel
)

// binary returns the usual spelling and the level of an operator that stands between two values, or level 0.
func (t token) binary() (name string, level int) {
	if t.kind != signToken && t.kind != wordToken {
		return "", 0
	}
	switch name = strings.ToLower(t.text); name {
	case "or", "||":
		return "or", orLevel
	case "and", "&&":
		return "and", andLevel
	case "==", "!=", "<", "<=", ">", ">=", "~", "!~", "in", "not":
		return name, comparisonLevel
	case "+", "-":
		return name, sumLevel
	case "*", "/", "%":
		return name, productLevel
	}
	return "", 0
}

func (t token) is(sign string) bool { return t.kind == signToken && t.text == sign }

func (s *syntax) isComparison() bool {
	_, level := s.binary()
	return s.isCall && (level == comparisonLevel && s.text != "not" || s.text == "not in")
}

// parser keeps its first error, after which every token is the end.
type parser struct {
	source string
	next   token
	end    int // of the last token that was taken
	depth  int
	err    error
}

// parse reads the expression that fills source from an offset on.
func parse(source string, from int) (*syntax, error) {
	p := &parser{source: source, next: token{to: from}}
	p.take()
	tree := p.expression(orLevel)
	if p.next.kind != endToken {
		p.unexpected("an operator")
	}
	return tree, p.err
}

func (p *parser) take() token {
	taken := p.next
	p.end = max(p.end, taken.to)
	if p.err == nil {
		var err error
		if p.next, err = lex(p.source, taken.to); err != nil {
			p.fail(err)
		}
	}
	return taken
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.next = err, token{from: p.end, to: p.end}
	}
}

func (p *parser) unexpected(wanted string) {
	found, remedy := "the end", ""
	if p.next.kind != endToken {
		found = p.source[p.next.from:p.next.to]
	}
	switch {
	case wanted == "a value" && p.next.is("/"):
		remedy = "a regular expression or a path goes in double quotes"
	case wanted == "a value":
		remedy = "put the expression in single quotes, so that the shell leaves $ and \" alone"
	case p.next.kind == textToken || p.next.text == ".":
		remedy = "to join texts, use concat(a,b)"
	case p.next.kind == wordToken:
		remedy = "a name with spaces is written ${unit price}, and text goes in double quotes"
	case p.next.is(",") && decimal.StartsLike(p.source[p.next.to:], "999"):
		remedy = "write numbers with no commas"
	}
	p.fail(mistakef(p.next.from, remedy, "want %s, not %s", wanted, found))
}

func (p *parser) made(t token, start int, args ...*syntax) *syntax {
	return &syntax{token: t, isCall: true, args: args, start: start, source: p.source[min(start, p.end):p.end]}
}

// expression reads values joined by operators of this level or tighter ones.
func (p *parser) expression(level int) *syntax {
	start := p.next.from
	left := p.operand(level)
	for compared := false; ; {
		name, own := p.next.binary()
		if own < level {
			return left
		}
		if own == comparisonLevel && compared {
			p.fail(mistakef(p.next.from, "join two tests with and, as in a<b and b<c", "comparisons cannot be chained"))
			return left
		}
		compared = own == comparisonLevel
		operator := p.take()
		operator.kind, operator.text = signToken, name
		if name == "in" || name == "not" {
			left = p.membership(operator, start, left)
			continue
		}
		right := p.expression(own + 1)
		left = p.made(operator, start, left, right)
	}
}

// membership reads the rest of "x in (a,b)" or "x not in (a,b)".
func (p *parser) membership(operator token, start int, left *syntax) *syntax {
	if operator.text == "not" {
		if name, _ := p.next.binary(); name != "in" {
			p.unexpected("in")
		}
		p.take()
		operator.text = "not in"
	}
	if !p.next.is("(") {
		p.unexpected("a list in parentheses")
	}
	items := p.list()
	return p.made(operator, start, append([]*syntax{left}, items...)...)
}

func (p *parser) operand(level int) *syntax {
	p.depth++
	if p.depth > maxDepth {
		p.fail(mistakef(p.next.from, "compute the inner parts with --set", "the expression is nested more than %d deep", maxDepth))
	}
	defer func() { p.depth-- }()
	switch t := p.next; {
	case t.is("!") || t.kind == wordToken && strings.EqualFold(t.text, "not"):
		if level > notLevel {
			p.fail(mistakef(t.from, "put it in parentheses, with its test", "%s binds more loosely than the operator before it", t.text))
		}
		p.take()
		t.kind, t.text = signToken, "not"
		test := p.expression(notLevel)
		return p.made(t, t.from, test)
	case t.is("-") || t.is("+"):
		p.take()
		number := p.operand(minusLevel)
		return p.made(t, t.from, &syntax{token: token{numberToken, "0", t.from, t.to}, start: t.from, source: "0"}, number)
	case t.is("("):
		p.take()
		inner := p.expression(orLevel)
		p.close()
		return inner
	case t.kind == endToken || t.kind == signToken:
		p.unexpected("a value")
		return nil
	}
	t := p.take()
	if t.kind == wordToken && p.next.is("(") {
		args := p.list()
		return p.made(t, t.from, args...)
	}
	return &syntax{token: t, start: t.from, source: p.source[t.from:t.to]}
}

// list reads expressions between parentheses, with commas between them.
func (p *parser) list() (items []*syntax) {
	p.take()
	for more := !p.next.is(")"); more; {
		items = append(items, p.expression(orLevel))
		if more = p.next.is(","); more {
			p.take()
		}
	}
	p.close()
	return items
}

func (p *parser) close() {
	if !p.next.is(")") {
		p.unexpected("an operator or )")
	}
	p.take()
}
