package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/nuisance"
)

// fitFlags say where a run's fits are kept and run. None of them changes a result.
type fitFlags struct {
	cache   cacheFlags
	noCache bool
}

func (f *fitFlags) add(cmd *cobra.Command) {
	f.cache.add(cmd.Flags())
	cmd.Flags().BoolVar(&f.noCache, "no-cache", false, "neither read nor write the cache of fits")
}

// open returns the engine's options, and a function to call when fitting is over.
func (f *fitFlags) open(ctx context.Context, c *console) (options nuisance.Options, done func(), err error) {
	options.Warn, done = c.warn, func() {}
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
	return options, func() {
		if err := fits.trim(ctx); err != nil && ctx.Err() == nil {
			c.warn(fmt.Errorf("the cache cannot be trimmed: %w", err))
		}
	}, nil
}
