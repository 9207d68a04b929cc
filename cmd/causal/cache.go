package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/remote/s3"
	"github.com/causal/causal/io/store"
)

const defaultCacheSize = 4 << 30

// cacheFlags choose a cache.
type cacheFlags struct {
	location string
	size     byteSize
}

func (f *cacheFlags) add(flags *pflag.FlagSet) {
	f.addLocation(flags)
	flags.Var(&f.size, "cache-size", "evict fits past this size (default 4GiB for a folder, and no limit in S3)")
}

func (f *cacheFlags) addLocation(flags *pflag.FlagSet) {
	flags.StringVar(&f.location, "cache", "",
		"keep fits in this `DIR_OR_URL` (default $CAUSAL_CACHE, or causal in the user's cache folder)")
}

// A cache is a store with its name and its upkeep.
type cache struct {
	managedStore
	name string
	// trim applies --cache-size to a store that does not evict as it goes.
	trim func(context.Context) error
}

type managedStore interface {
	store.Store
	Usage(context.Context) (store.Usage, error)
	Clear(context.Context) error
}

func (f *cacheFlags) open(ctx context.Context) (cache, error) {
	location := cmp.Or(f.location, os.Getenv("CAUSAL_CACHE"))
	opened := cache{name: location, trim: func(context.Context) error { return nil }}
	switch {
	case s3.IsURL(location):
		prefix, err := s3.Open(ctx, location)
		if err != nil {
			return opened, err
		}
		opened.managedStore, opened.name = prefix.Cache(), prefix.String()
		if f.size > 0 {
			opened.trim = func(ctx context.Context) error { return prefix.Cache().Trim(ctx, int64(f.size)) }
		}
		return opened, nil
	case strings.Contains(location, "://"):
		return opened, fault.New("a cache is a folder or an s3:// URL").Try("check --cache and CAUSAL_CACHE")
	case location == "":
		home, err := os.UserCacheDir()
		if err != nil {
			return opened, fmt.Errorf("there is no folder for the cache: %w\nhint: give --cache or --no-cache", err)
		}
		opened.name = filepath.Join(home, "causal")
	}
	opened.managedStore = store.NewDir(opened.name, cmp.Or(int64(f.size), defaultCacheSize))
	return opened, nil
}

// openShared opens the cache of a run and its workers. A wrong bucket or key
// should stop them now, and not every fit later.
func (f *cacheFlags) openShared(ctx context.Context) (cache, error) {
	opened, err := f.open(ctx)
	if err != nil {
		return opened, err
	}
	if _, err := opened.Get(ctx, "probe"); err != nil && !errors.Is(err, store.ErrNotFound) {
		return opened, err
	}
	if err := opened.Put(ctx, "probe", nil); err != nil {
		return opened, fmt.Errorf("the cache cannot be written: %w", err)
	}
	return opened, nil
}

// tidy trims the cache at the end of a run.
func (fits cache) tidy(ctx context.Context, c *console) {
	if err := fits.trim(ctx); err != nil && ctx.Err() == nil {
		c.warn(fmt.Errorf("the cache cannot be trimmed: %w", err))
	}
}

func cacheCommand(c *console) *cobra.Command {
	var flags cacheFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:       "cache [clear]",
		Short:     "Show or clear the cache of fits",
		Example:   "  causal cache\n  causal cache clear --cache s3://bucket/cache",
		ValidArgs: []string{"clear"},
		Args:      cobra.MatchAll(takes(0, 1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			fits, err := flags.open(ctx)
			if err == nil && len(args) > 0 {
				err = fits.Clear(ctx)
			}
			if err != nil {
				return err
			}
			usage, err := fits.Usage(ctx)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(c, struct {
					Location string `json:"location"`
					Entries  int    `json:"entries"`
					Bytes    int64  `json:"bytes"`
				}{fits.name, usage.Entries, usage.Bytes})
			}
			size := humanize.IBytes(uint64(usage.Bytes))
			_, err = fmt.Fprintf(c.out, "location  %s\nentries   %s\nsize      %s\n",
				fits.name, num.Count(usage.Entries), size)
			return err
		},
	}
	flags.addLocation(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the cache's location and size as JSON")
	return cmd
}
