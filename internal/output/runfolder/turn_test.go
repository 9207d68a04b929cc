package runfolder

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/causal/causal/internal/base/waiting"
)

func TestAWaitForTheLockIsSpokenOfAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		said := make(chan string, 10)
		ctx := waiting.Listen(t.Context(), func(message string) { said <- message })
		err := AwaitTurn(ctx, "out", func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		if len(said) != 1 || <-said != "another run holds the lock of out; waiting up to 10m0s" {
			t.Error("the wait was not spoken of once")
		}
		if err == nil || !strings.Contains(err.Error(), "held its lock for 10m0s") {
			t.Errorf("error: %v", err)
		}
	})
}
