package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
)

// machineFlags say how much of the machine a run may take. Neither changes a result.
type machineFlags struct {
	threads int
	memory  byteSize
}

func (f *machineFlags) addThreads(flags *pflag.FlagSet) {
	listUnder(machineHeading, flags, func(flags *pflag.FlagSet) {
		flags.IntVar(&f.threads, "threads", 0,
			"use at most `N` threads (default: all that the machine or container has)")
	})
}

func (f *machineFlags) add(flags *pflag.FlagSet) {
	f.addThreads(flags)
	listUnder(machineHeading, flags, func(flags *pflag.FlagSet) {
		flags.Var(&f.memory, "memory",
			"refuse a study that needs more than this (default: all that the machine or container has)")
	})
}

func (f *machineFlags) memoryLimit() memory.Size {
	return cmp.Or(memory.Size(f.memory), memory.Available())
}

// apply sets the process's limits.
func (f *machineFlags) apply(ctx context.Context) (context.Context, error) {
	const mostThreads = 4096
	if f.threads < 0 || f.threads > mostThreads {
		return ctx, fault.New("%d is not a number of threads", f.threads).At("--threads").
			Try("give 1 to %d, or leave the flag out", mostThreads)
	}
	if f.threads > 0 {
		runtime.GOMAXPROCS(f.threads) // The garbage collector keeps to the limit too.
	}
	memory.Hold(f.memoryLimit())
	return num.WithThreads(ctx, f.threads), nil
}

// A byteSize is a flag such as 500MB or 4GiB.
type byteSize int64

func (byteSize) Type() string { return "SIZE" }

func (b byteSize) String() string {
	if b == 0 {
		return ""
	}
	return humanize.IBytes(uint64(b))
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return errors.New("it must be a size such as 500MB or 4GiB")
	}
	*b = byteSize(size)
	return nil
}
