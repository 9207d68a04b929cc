package fault

import (
	"errors"
	"io/fs"
	"syscall"
)

// Absent reports whether err says that nothing is at a path, as when the path leads through a file.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
