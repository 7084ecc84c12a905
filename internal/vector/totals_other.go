//go:build !amd64 || purego

package vector

func (*Totals) addVectors(values []int64) (rest []int64) { return values }
