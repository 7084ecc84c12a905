package expr

import (
	"strings"
)

// translate spells a --where for --if, and reports whether it holds several tests.
func (p *Program) translate(text string) (expression string, several bool) {
	open := 0
	for {
		piece, connector, rest := p.cutConnector(text)
		bare := strings.TrimLeft(piece, "( ")
		opened := strings.Count(piece[:len(piece)-len(bare)], "(")
		closed := 0
		for open += opened; closed < open && strings.HasSuffix(bare, ")") && strings.Count(bare, ")") > strings.Count(bare, "("); closed++ {
			bare = strings.TrimRight(bare[:len(bare)-1], " ")
		}
		open -= closed
		t, _ := cutTest(bare)
		expression += strings.Repeat("(", opened) + p.spellTest(t, t.field) + strings.Repeat(")", closed)
		if connector == "" {
			return expression, several
		}
		expression, several, text = expression+" "+connector+" ", true, rest
		if !p.startsTest(rest, true, true) {
			return expression + strings.TrimSpace(rest), true
		}
	}
}

// cutConnector splits text before its second test. A value can well hold a comma and then a=b, as a query does,
// so after text, marks like that count only before the name of a field.
func (p *Program) cutConnector(text string) (first, connector, rest string) {
	connectors := [...]struct {
		spelling, meaning string
		isSure            bool
	}{
		{"&&", "and", true}, {"||", "or", true}, {" and ", "and", true}, {" or ", "or", true},
		{"&", "and", false}, {"|", "or", false}, {",", "and", false}, {";", "and", false}, {" ", "and", false},
	}
	from := strings.IndexAny(text, "=<>~")
	from = len(text) - len(strings.TrimLeft(text[max(from, 0):], "=<>~ "))
	limit := len(text)
	t, _ := cutTest(text)
	afterText := t.isText() || t.isPattern()
	if from < len(text) && isQuote(text[from]) { // a second test can start only right after the closing quote
		from += 2 + strings.IndexByte(text[from+1:], text[from])
		limit = min(limit, len(text)-len(strings.TrimLeft(text[from:], ") "))+1)
	}
	for i := from; i < limit; i++ {
		for _, c := range connectors {
			end := i + len(c.spelling)
			if end > len(text) || !strings.EqualFold(text[i:end], c.spelling) {
				continue
			}
			anyName, anySpaces := c.isSure || !afterText, c.isSure && !afterText
			if p.startsTest(text[end:], anyName, anySpaces) || c.isSure && startsExpression(text[end:]) {
				return strings.TrimRight(text[:i], " "), c.meaning, text[end:]
			}
		}
	}
	return text, "", ""
}

// startsTest reports whether text starts with a field and an operator. The field may be one that the input lacks
// if anyName is set, and that name may then have spaces if anySpaces is.
func (p *Program) startsTest(text string, anyName, anySpaces bool) bool {
	const longestName = 200
	t, ok := cutTest(strings.TrimLeft(text[:min(len(text), longestName)], "( "))
	_, isField := p.exactColumn(t.field)
	name := strings.ReplaceAll(strings.TrimPrefix(t.field, "$"), "-", "_")
	if anySpaces && !startsExpression(text) {
		name = strings.ReplaceAll(name, " ", "_")
	}
	return ok && name != "" && (isField || anyName && nameLength(name) == len(name))
}

// startsExpression reports whether text is an expression whose first test is a comparison or a call.
func startsExpression(text string) bool {
	tree, err := parse(text, 0)
	if err != nil {
		return false
	}
	for tree.isCall && tree.kind == signToken && (tree.text == "and" || tree.text == "or" || tree.text == "not") {
		tree = tree.args[0]
	}
	_, isFunction := findFunction(tree.text)
	return tree.isComparison() || tree.isCall && tree.kind == wordToken && isFunction
}

// spellTest spells one test for --if, with this for its field.
func (p *Program) spellTest(t test, field string) string {
	if field != "" {
		field = spellField(strings.TrimPrefix(field, "$"))
	}
	operator, bare := t.ifOperator(), strings.TrimSpace(t.value)
	switch {
	case p.namesField(t) && bare[0] == '$':
		return field + operator + bare
	case p.namesField(t):
		return field + operator + spellField(bare)
	case t.isPattern() || t.isText():
		return field + operator + quote(t.value)
	case isNumber(bare):
		return field + operator + bare
	}
	return field + operator + quote(bare)
}
