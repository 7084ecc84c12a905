package mrmap

import (
	"cmp"
	"strconv"

	"mrtools/internal/record"
	"mrtools/internal/regex"
	"mrtools/internal/schema"
)

func (c Config) hasGroups() bool { return c.Match != nil && len(c.Match.Names()) > 0 }

func (p *plan) addGroupReader() {
	p.fields = p.groupsOf(p.shape)
	p.add(p.fields, func() record.Stage { return matchStage(p.Match) })
}

// groupsOf makes fields of the groups of --match in some lines. One with no name is called by its number.
func (c Config) groupsOf(lines *record.Origin) *record.Origin {
	var names []string
	for i, name := range c.Match.Names() {
		names = append(names, cmp.Or(name, strconv.Itoa(i+1)))
	}
	groups := record.Made(schema.Untyped(names...), '\t')
	groups.Nulls, groups.Use, groups.Changed = c.Input.Nulls, new(schema.Use), lines.Changed
	return groups
}

// matchStage keeps the lines that match: their groups, or all of each if the pattern has none.
func matchStage(pattern *regex.Pattern) record.Stage {
	var lines record.Table
	matcher, hasGroups := pattern.NewMatcher(), len(pattern.Names()) > 0
	return func(in, out *record.Block) error {
		lines.Index(in.Data, '\n', '\n')
		for row := range lines.Len() {
			line := lines.Line(row)
			if !hasGroups {
				if matcher.Match(line) {
					out.EndLine(append(out.Data, line...), row)
				}
			} else if groups, found := matcher.Groups(line); found {
				out.EndLine(appendGroups(out.Data, line, groups), row)
			}
		}
		return nil
	}
}

func appendGroups(out, line []byte, groups []int) []byte {
	for i := 0; i < len(groups); i += 2 {
		if groups[i] >= 0 {
			out = record.AppendText(out, line[groups[i]:groups[i+1]])
		}
		out = append(out, '\t')
	}
	return out[:len(out)-1]
}
