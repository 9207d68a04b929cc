package main

import (
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// defaultThreads follows the container's CPU limit. The runtime does too, but
// never goes below two threads, which a limit of one CPU would only throttle.
func defaultThreads() int {
	if os.Getenv("GOMAXPROCS") == "" && limitedToOneCPU(os.DirFS("/sys/fs/cgroup")) {
		return 1
	}
	return runtime.GOMAXPROCS(0)
}

func limitedToOneCPU(cgroup fs.FS) bool {
	var fields []string
	for _, name := range []string{"cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"} { // versions 2 and 1
		text, _ := fs.ReadFile(cgroup, name)
		fields = append(fields, strings.Fields(string(text))...)
	}
	if len(fields) != 2 {
		return false
	}
	quota, _ := strconv.Atoi(fields[0])
	period, _ := strconv.Atoi(fields[1])
	return 0 < quota && quota <= period
}
