package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/remote/temporal"
	"github.com/causal/causal/nuisance"
)

// fitFlags say where a run's fits are kept and run. None of them changes a result.
type fitFlags struct {
	cache    cacheFlags
	noCache  bool
	workers  temporal.Config
	patience time.Duration
}

func (f *fitFlags) add(flags *pflag.FlagSet) {
	listUnder(machineHeading, flags, func(flags *pflag.FlagSet) {
		f.cache.add(flags)
		flags.BoolVar(&f.noCache, "no-cache", false, "neither read nor write the cache of fits")
	})
	listUnder(workersHeading, flags, func(flags *pflag.FlagSet) {
		addTemporalFlags(flags, &f.workers, "hand fits to the workers of")
		flags.DurationVar(&f.patience, "temporal-wait", 30*time.Second,
			"give up when no worker or no server has answered for this `DURATION`")
	})
}

// open returns the engine's options, and a function to call when fitting is over.
func (f *fitFlags) open(ctx context.Context, c *console) (options nuisance.Options, done func(), err error) {
	options.Warn, done = c.warn, func() {}
	if f.workers.Address != "" {
		return f.openRemote(ctx, c)
	}
	if f.noCache {
		return options, done, nil
	}
	fits, err := f.cache.open(ctx)
	if errors.Is(err, fault.ErrInput) {
		return options, done, err
	} else if err != nil {
		c.warn(fmt.Errorf("the run goes on without a cache: %w", err))
		return options, done, nil
	}
	options.Cache = fits.managedStore
	return options, func() { fits.tidy(ctx, c) }, nil
}

// openRemote is open for a run on workers, which cannot go on without its cache.
func (f *fitFlags) openRemote(ctx context.Context, c *console) (options nuisance.Options, done func(), err error) {
	if c.caller != nil && len(c.caller.Learners) > 0 {
		return options, nil, fault.New("workers cannot fit an estimator that lives in this Python program").
			Try("leave out temporal, or name learners of causal's own")
	}
	if f.noCache {
		return options, nil, fault.New("--temporal needs a cache, through which data reaches the workers").
			Try("give the workers' --cache in place of --no-cache")
	}
	if f.patience < time.Second {
		return options, nil, fault.New("--temporal-wait is %v", f.patience).Try("give 1s or more")
	}
	fits, err := f.cache.openShared(ctx)
	if err != nil {
		return options, nil, err
	}
	executor, err := temporal.Dial(ctx, f.workers, f.patience, c.log)
	if err != nil {
		return options, nil, err
	}
	return nuisance.Options{Cache: fits.managedStore, Remote: executor.Run, Warn: c.warn}, func() {
		executor.Close()
		fits.tidy(ctx, c)
	}, nil
}
