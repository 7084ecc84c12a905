//go:build !amd64 || purego

package parquet

var allBelow, countDefined, spread, keepWithin = allBelowPortable, countDefinedPortable, spreadPortable, keepWithinPortable
