package runfolder

import (
	"context"
	"fmt"
	"time"

	"github.com/causal/causal/internal/base/waiting"
)

const (
	quietTurn   = 2 * time.Second
	longestTurn = 10 * time.Minute
)

// AwaitTurn calls acquire, which waits for the lock of the folder out. It says so if that takes long, and gives up
// in the end.
func AwaitTurn(ctx context.Context, out string, acquire func(context.Context) error) error {
	defer waiting.SayAfter(ctx, quietTurn, "another run holds the lock of %s; waiting up to %v", out, longestTurn)()
	bounded, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	err := acquire(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: another run has held its lock for %v\n"+
			"hint: stop that run, or give another --out", out, longestTurn)
	}
	return err
}
