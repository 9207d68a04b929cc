// Package memory finds how much memory a run may use, predicts how much it
// will, and keeps the process near that.
package memory

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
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
func Available() Size { return available(os.DirFS("/")) }

func available(root fs.FS) Size {
	least := physical(root)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount, file := "sys/fs/cgroup", "memory.max"
		switch {
		case len(fields) < 3:
			continue
		case strings.Contains(fields[1], "memory"): // version 1
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		case fields[1] != "":
			continue
		}
		// A group is bound by those above it. In a container, its own is mounted as the top.
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit < 1<<60 && (least == 0 || Size(limit) < least) {
				least = Size(limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return least
}

func physical(root fs.FS) Size {
	text, _ := fs.ReadFile(root, "proc/meminfo")
	var kibibytes Size
	if _, err := fmt.Sscanf(string(text), "MemTotal: %d kB", &kibibytes); err != nil {
		return 0
	}
	return kibibytes << 10
}
