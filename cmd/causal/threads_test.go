package main

import (
	"testing"
	"testing/fstest"
)

func TestOnlyALimitOfOneCPUOrLessOverridesTheRuntime(t *testing.T) {
	for limit, want := range map[[2]string]bool{
		{"50000", "100000"}: true, {"100000", "100000"}: true, {"150000", "100000"}: false,
		{"max", "100000"}: false, {"-1", "100000"}: false, {"", ""}: false,
	} {
		for _, cgroup := range []fstest.MapFS{
			{"cpu.max": {Data: []byte(limit[0] + " " + limit[1] + "\n")}},
			{
				"cpu/cpu.cfs_quota_us":  {Data: []byte(limit[0] + "\n")},
				"cpu/cpu.cfs_period_us": {Data: []byte(limit[1] + "\n")},
			},
		} {
			if got := limitedToOneCPU(cgroup); got != want {
				t.Errorf("a limit of %v gives %v", limit, got)
			}
		}
	}
}
