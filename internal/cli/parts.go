package cli

import (
	"fmt"

	"mrtools/internal/codec"
	"mrtools/internal/partition"
)

// Parts makes the option -n, the number of parts.
func Parts(target *int, help string) Option {
	option := Int(target, 1, "-n, --parts N", help)
	set := option.Set
	option.Set = func(value string) error {
		if set(value) != nil || *target > partition.MaxParts {
			return fmt.Errorf("want a whole number from 1 to %d", partition.MaxParts)
		}
		return nil
	}
	return option
}

// Compress makes the option that chooses the codec of parts.
func Compress(target *codec.Codec) Option {
	return Choice(target, "--compress CODEC", "compress the parts with gzip or zstd", string(codec.Gzip), string(codec.Zstd))
}

// Given counts the conditions that hold, for options that exclude or need each other.
func Given(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}
