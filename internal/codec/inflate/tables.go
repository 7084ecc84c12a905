package inflate

const (
	stepBits  = 11
	reachBits = 9
)

// tables are looked up by the next bits of the input. An entry of 0 leaves those bits to decodeSymbol.
type tables struct {
	// A step is one or two literals, a length, or a literal and a length. From its lowest bit, it has:
	//	6  how many bits it takes
	//	2  how many literals it has
	//	8  the first literal
	//	8  the second, or the least length less 3
	//	4  how many of its bits come before those that add to the length
	//	4  all set if it has a length
	steps [1 << stepBits]uint32

	// A reach is the distance of a match: a byte for all its bits, one for those of its word, and the least
	// distance. reaches[0] is for a step with no length: it takes no bits, and points where no store is pending.
	reaches [2][1 << reachBits]int32
}

const (
	hasLength = 0xf << 28
	noReach   = -128 << 16
)

// setSteps fills the table for one bit, then for two, and so on. Each is the last one twice over, and the words and
// pairs of words that have just that many bits.
func (t *tables) setSteps(c *code) {
	var words [symbolCount + 2]uint16
	var alone, second [symbolCount + 2]uint32 // a symbol's step, and what it adds to a literal's
	t.steps[0] = 0
	for n := 1; n <= stepBits; n++ {
		copy(t.steps[1<<(n-1):], t.steps[:1<<(n-1)])
		for i := c.start[n]; i < c.start[n+1]; i++ {
			words[i] = c.word(i, n)
			switch symbol, size := uint32(c.sorted[i]), uint32(n)<<24|uint32(n); {
			case symbol < endOfBlock:
				alone[i], second[i] = size|1<<6|symbol<<8, size|1<<6|symbol<<16
			case symbol > endOfBlock && symbol < symbolCount:
				base, extra := lengthOf(int(symbol))
				alone[i] = hasLength | uint32(base-3)<<16 | (size + uint32(extra))
				second[i] = alone[i]
			}
			t.steps[words[i]] = alone[i]
		}
		for head := 1; head < n; head++ {
			from, to := c.start[n-head], c.start[n-head+1]
			for i := c.start[head]; from < to && i < c.start[head+1] && c.sorted[i] < endOfBlock; i++ {
				for j, word := range words[from:to] {
					t.steps[(words[i]|word<<(head&15))%(1<<stepBits)] = alone[i] + second[from+j]
				}
			}
		}
	}
}

func (t *tables) setReaches(c *code) {
	if t.reaches[0][0] == 0 {
		for i := range t.reaches[0] {
			t.reaches[0][i] = noReach
		}
	}
	table := &t.reaches[1]
	table[0] = 0
	for n := 1; n <= reachBits; n++ {
		copy(table[1<<(n-1):], table[:1<<(n-1)])
		for i := c.start[n]; i < c.start[n+1] && c.sorted[i] < distanceCount; i++ {
			base, extra := distanceOf(int(c.sorted[i]))
			table[c.word(i, n)] = int32(base<<16 | n<<8 | (n + int(extra)))
		}
	}
}
