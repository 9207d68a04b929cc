package main

import (
	"context"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/build"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/remote/temporal"
	"github.com/causal/causal/internal/stream"
	"github.com/causal/causal/nuisance"
)

// addTemporalFlags adds the flags that a run and its workers share.
func addTemporalFlags(flags *pflag.FlagSet, config *temporal.Config, purpose string) {
	config.APIKey = os.Getenv("TEMPORAL_API_KEY") // Never a flag, which any user of the machine could read.
	flags.StringVar(&config.Address, "temporal", "", purpose+" the Temporal server at `HOST:PORT`")
	flags.StringVar(&config.Namespace, "temporal-namespace", "default", "the Temporal `NAMESPACE`")
	flags.StringVar(&config.Queue, "temporal-queue", "causal", "the Temporal task `QUEUE`")
	flags.BoolVar(&config.TLS, "temporal-tls", false,
		"connect over TLS, as do the other TLS flags and $TEMPORAL_API_KEY")
	flags.StringVar(&config.CA, "temporal-tls-ca", "", "trust the certificates in this PEM `FILE`")
	flags.StringVar(&config.Cert, "temporal-tls-cert", "", "the client certificate's PEM `FILE`")
	flags.StringVar(&config.Key, "temporal-tls-key", "", "the client key's PEM `FILE`")
	flags.StringVar(&config.ServerName, "temporal-tls-server-name", "",
		"the `NAME` in the server's certificate, if not its host's")
}

func workerCommand(c *console) *cobra.Command {
	var (
		config  temporal.Config
		cache   cacheFlags
		machine machineFlags
	)
	cmd := &cobra.Command{
		Use:   "worker --temporal HOST:PORT --cache DIR_OR_URL",
		Short: "Take fits from a Temporal queue",
		Long: "Take fits, and the parts of a streamed table, from a Temporal queue, until stopped.\n" +
			"Runs and their workers need the same executable and the same --cache.",
		Example: "  causal worker --temporal temporal.internal:7233 --cache s3://bucket/cache",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, err := machine.apply(cmd.Context())
			if err != nil {
				return err
			}
			fits, err := cache.openShared(ctx)
			if err != nil {
				return err
			}
			c.log.Info("starting a worker", "event", "worker_started", "build", build.Identity(), "cache", fits.name)
			scratch := int64(machine.memoryLimit()) / 2 // The rest is for columns.
			fitter := nuisance.NewWorker(fits.managedStore, scratch)
			streamer := &stream.Worker{Cache: fits.managedStore, Files: func(data string) (fs.FS, error) {
				return dataFS(ctx, data)
			}}
			do := func(ctx context.Context, key string) error {
				if strings.HasPrefix(key, stream.Prefix) {
					return streamer.Do(ctx, key)
				}
				return fitter.Do(ctx, key)
			}
			return temporal.Worker{
				Do: do, Refusal: nuisance.ErrOtherBuild,
				Slots: num.Threads(ctx), Log: c.log,
			}.Serve(ctx, config)
		},
	}
	cmd.Flags().SortFlags = false
	addTemporalFlags(cmd.Flags(), &config, "take fits from")
	listUnder(machineHeading, cmd.Flags(), cache.add)
	machine.add(cmd.Flags())
	cmd.Flags().Lookup("memory").Usage = "start no more fits at once than this has room for " +
		"(default: all that the machine or container has)"
	_ = cmd.MarkFlagRequired("temporal")
	return cmd
}
