package mrmap

import (
	"bytes"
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
	groups.Nulls = c.Input.Nulls
	groups.Use = new(schema.Use)
	groups.Changed = lines.Changed
	return groups
}

// matchStage keeps the lines that match: their groups, or all of each if the pattern has none.
func matchStage(pattern *regex.Pattern) record.Stage {
	matcher, hasGroups := pattern.NewMatcher(), len(pattern.Names()) > 0
	return func(in, out *record.Block) error {
		rest, matched := in.Data, false
		for row := 0; len(rest) > 0; row++ {
			if !matched { // where lines match one after the other, there is nothing to skip
				skipped := rest[:matcher.Skip(rest)]
				if rest = rest[len(skipped):]; len(rest) == 0 {
					break
				}
				row += bytes.Count(skipped, []byte{'\n'})
			}
			line := rest[:bytes.IndexByte(rest, '\n')]
			rest = rest[len(line)+1:]
			var groups []int
			if hasGroups {
				groups, matched = matcher.Groups(line)
			} else {
				matched = matcher.Match(line)
			}
			if matched && hasGroups {
				out.EndLine(appendGroups(out.Data, line, groups), row)
			} else if matched {
				out.EndLine(append(out.Data, line...), row)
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
