package cli

import (
	"errors"

	"mrtools/internal/delegate"
)

// LocalName is Name for a path that cannot be in an object store. As a path, a URL would make a directory "s3:".
func LocalName(target *string, spelling, help string) Option {
	return checked(Name(target, spelling, help), func(value string) error {
		if delegate.IsURL(value) {
			return errors.New("want a local path: an object cannot be locked or added to")
		}
		return nil
	})
}
