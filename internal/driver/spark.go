package driver

import "errors"

func (d *driver) runOnSpark() error { return errors.ErrUnsupported }
