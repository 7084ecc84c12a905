package decimal

import (
	"math"
	"sync"
)

// pair is the sum of two floats, good for about 31 digits. One float is not enough to round to 15:
// its last digit would often be wrong, and would differ between processors.
type pair struct{ high, low float64 }

func pairOf(n int64) pair { return sum(float64(n&^0x7ff), float64(n&0x7ff)) }

// sum returns a + b exactly.
func sum(a, b float64) pair {
	high := a + b
	ofB := high - a
	return pair{high, (a - (high - ofB)) + (b - ofB)}
}

func (a pair) add(b pair) pair {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+a.low+b.low)
}

func (a pair) mul(b pair) pair {
	high := float64(a.high * b.high) // the conversion forbids fusing
	return sum(high, math.FMA(a.high, b.high, -high)+a.high*b.low+a.low*b.high)
}

func (a pair) div(b float64) pair {
	high := a.high / b
	return sum(high, (math.FMA(-high, b, a.high)+a.low)/b)
}

func (a pair) quo(b pair) pair {
	first := a.high / b.high
	return sum(first, a.add(b.mul(pair{-first, 0})).high/b.high)
}

// shift returns a × 10^n.
func (a pair) shift(n int) pair {
	const exact = 22 // the last power of ten that a float holds
	for ; n > 0; n -= min(n, exact) {
		a = a.mul(pair{math.Pow10(min(n, exact)), 0})
	}
	for ; n < 0; n += min(-n, exact) {
		a = a.div(math.Pow10(min(-n, exact)))
	}
	return a
}

// expTable holds e^(k/expSteps), for k from -expReach to expReach.
const expSteps, expReach = 128, 160

var expTable = sync.OnceValue(func() *[2*expReach + 1]pair {
	var table [2*expReach + 1]pair
	for i := range table {
		x, term := pair{float64(i-expReach) / expSteps, 0}, pair{1, 0}
		for n := 1.0; n < 36; n++ {
			table[i], term = table[i].add(term), term.mul(x).div(n)
		}
	}
	return &table
})

// exp returns e^a to 23 digits, for a from -1.25 to 1.25.
func (a pair) exp() pair {
	k := math.Round(a.high * expSteps)
	r := a.add(pair{-k / expSteps, 0})
	x, square := r.high, r.mul(r)
	tail := x * square.high * (1.0/6 + x*(1.0/24+x*(1.0/120+x*(1.0/720+x*(1.0/5040+x/40320)))))
	series := pair{square.high / 2, square.low / 2}.add(pair{tail, 0}).add(r).add(pair{1, 0})
	return series.mul(expTable()[int(k)+expReach])
}
