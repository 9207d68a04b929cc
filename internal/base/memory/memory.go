// Package memory finds how much memory a run may use, predicts how much it
// will, and keeps the process near that.
package memory

import (
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A Size is a number of bytes.
type Size int64

func (s Size) String() string {
	if s >= 1<<30 {
		return fmt.Sprintf("%.1f GiB", float64(s)/(1<<30))
	}
	return fmt.Sprintf("%.0f MiB", math.Ceil(float64(s)/(1<<20)))
}

// Available returns the least of the machine's memory and the limits of the
// process's control groups, or 0 where none is known.
func Available() Size { return available(os.DirFS("/"), memlimit.FromCgroup) }

func available(root fs.FS, groupLimit memlimit.Provider) Size {
	machine := physical(root)
	limit, err := groupLimit()
	switch {
	case err != nil: // There is no group, or it has no limit.
		return machine
	case machine == 0:
		return Size(limit)
	}
	return Size(min(limit, uint64(machine)))
}

func physical(root fs.FS) Size {
	text, _ := fs.ReadFile(root, "proc/meminfo")
	var kibibytes Size
	if _, err := fmt.Sscanf(string(text), "MemTotal: %d kB", &kibibytes); err != nil {
		return 0
	}
	return kibibytes << 10
}
