package expr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// hashTexts gives what partition.Of divides by the number of parts.
func hashTexts(s *step) {
	out := s.newWide()
	for i := range out {
		out[i] = decimal.FromUnsigned(0, xxhash.Sum64(s.in[0].texts.At(i)))
	}
}

func hashModulo(s *step, modulus uint64) {
	out := s.newUnits(0, modulus)
	for i := range out {
		out[i] = int64(xxhash.Sum64(s.in[0].texts.At(i)) % modulus)
	}
}

var errAddress = errors.New("is not an IP address")

// addressAt reads an address. One of IPv4 is the same in IPv6's spelling, ::ffff:192.0.2.1.
func (s *step) addressAt(i int) (address netip.Addr, ok bool) {
	text := s.in[0].texts.At(i)
	address, err := netip.ParseAddr(memory.String(text))
	if err != nil {
		address, err = netip.ParseAddr(memory.String(bytes.Trim(text, " ")))
	}
	if err != nil && !s.isMissing(text) {
		s.failOnText(i, 0, errAddress, nil)
	}
	return address.WithZone("").Unmap(), err == nil
}

func checkAddress(c *call) (*value, error) {
	if v := c.args[0]; v.isQuoted && !v.isBlank() {
		if _, err := netip.ParseAddr(v.node.text); err != nil {
			return nil, mistakef(v.at, "", "this %w", errAddress)
		}
	}
	return numeric(c.apply(numberForm, func(s *step) {
		out := s.newWide()
		for i := range out {
			address, ok := s.addressAt(i)
			switch all := address.As16(); {
			case !ok:
				out[i], s.empties()[i] = decimal.Number{}, true
			case address.Is4():
				out[i] = decimal.New(int64(binary.BigEndian.Uint32(all[12:])), 0)
			default:
				out[i] = decimal.FromUnsigned(binary.BigEndian.Uint64(all[:]), binary.BigEndian.Uint64(all[8:]))
			}
		}
		s.narrow()
	}, c.tested(c.args[0]))), nil
}

func checkNetworks(c *call) (*value, error) {
	var networks []netip.Prefix
	for _, arg := range c.args[1:] {
		text, err := c.constant(arg, "a network")
		if err != nil {
			return nil, err
		}
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return nil, mistakef(arg.at, "", "%q is not a network such as 10.0.0.0/8", text)
		}
		if address := network.Addr(); address.Is4In6() && network.Bits() >= 96 {
			network = netip.PrefixFrom(address.Unmap(), network.Bits()-96)
		}
		networks = append(networks, network)
	}
	c.name += fmt.Sprint(networks)
	return numeric(c.apply(testForm, func(s *step) {
		out := s.newTests()
		for i := range out {
			address, _ := s.addressAt(i)
			out[i] = 0
			for _, network := range networks {
				out[i] |= bit(network.Contains(address))
			}
		}
	}, c.tested(c.args[0]))), nil
}

func checkFile(c *call) (*value, error) {
	return textual(c.node(operation{name: c.name, form: textForm, label: c.label, mayBreakLine: true, run: func(s *step) {
		data, spans := s.newTexts()
		if len(spans) > 0 {
			block, _ := s.table.Block.Source(int(s.scope.rows[0]))
			data = append(data, block.Origin.Name...)
		}
		for i := range spans {
			spans[i] = Span{To: uint32(len(data))}
		}
		s.endUncounted(data)
	}})), nil
}

// checkHost names the machine as mrrun or mrtail does, if one of them has started this tool on it.
func checkHost(c *call) (*value, error) {
	const thisMachine = ":"
	if name := cmp.Or(os.Getenv("MR_INPUT_HOST"), os.Getenv("MR_HOST")); name != "" && name != thisMachine {
		return textual(c.constantText(name)), nil
	}
	name, err := os.Hostname()
	return textual(c.constantText(name)), err
}

func checkLine(c *call) (*value, error) {
	c.numbered = true
	if c.origin.Use != nil {
		c.origin.Use.LineNumbers = true
	}
	return numeric(c.apply(numberForm, func(s *step) {
		out := s.newUnits(0, 0)
		for i, row := range s.scope.rows {
			_, out[i] = s.table.Block.Place(int(row))
			s.out.numbers.Bound |= uint64(out[i])
		}
	})), nil
}

const wholeLineName = "$0"

// wholeLine returns $0: the line as it is in the user's file.
func (p *Program) wholeLine() *node {
	if p.origin.Use != nil {
		p.origin.Use.StoredLines = true
	}
	return p.node(operation{name: wholeLineName, form: textForm, label: "$0", mayBreakLine: true, start: func(s *step) func() {
		var lines record.Table
		var of *record.Block
		var seq int64
		return func() {
			if len(s.scope.rows) == 0 {
				s.newSpans(nil)
				return
			}
			block, _ := s.table.Block.Source(int(s.scope.rows[0]))
			if block != of || block.Seq != seq {
				of, seq = block, block.Seq
				indexLines(&lines, block)
			}
			findLines(s, &lines)
		}
	}})
}

func indexLines(lines *record.Table, block *record.Block) {
	data := block.Data
	if block.Stored != nil {
		data = padded(block.Stored)
	}
	lines.Index(data, '\n', '\n')
}

func findLines(s *step, lines *record.Table) {
	out := s.newSpans(lines.Data)
	for i, row := range s.scope.rows {
		block, line := s.table.Block, int(row)
		for ; block.Parent != nil; block = block.Parent {
			line = int(block.ParentRows[line])
		}
		if block.Stored == nil {
			out[i] = Span{From: lines.Starts[line], To: lines.Starts[line+1] - 1}
		} else {
			_, first := block.Source(line)
			out[i] = storedRecord(lines, block.Origin, first)
		}
	}
}

// storedRecord finds the record that starts on a stored line: that line or, where CSV has a line's end inside
// quotes, several.
func storedRecord(lines *record.Table, origin *record.Origin, first int) Span {
	last := first
	for open := false; origin.Delimiter != 0 && last+1 < lines.Len(); last++ {
		if open = origin.LeavesQuoteOpen(lines.Line(last), open); !open {
			break
		}
	}
	return Span{From: lines.Starts[first], To: lines.Starts[last] + uint32(len(bytes.TrimRight(lines.Line(last), "\r")))}
}
