//go:build !linux && !darwin

package runfolder

import "errors"

const canExchange = false

func exchange(_, _ string) error { return errors.ErrUnsupported }
