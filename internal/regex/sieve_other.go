//go:build !amd64 || purego

package regex

// Without vectors a sieve is no quicker than the automaton.
const hasVectors = false

func (s *sieve) next(text []byte) int { return s.nextPortable(text) }
