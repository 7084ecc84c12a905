//go:build !amd64 || purego

package parquet

func unsnapQuickly(_, _ []byte) (ok bool) { return false }
