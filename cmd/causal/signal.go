package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long a command has to stop by itself. Nothing is lost if it
// doesn't: the cache and the output folder both survive a kill.
const grace = 1500 * time.Millisecond

// A stopped is the cause of a context that a signal ended.
type stopped struct{ signal syscall.Signal }

func (s stopped) Error() string {
	if s.signal == syscall.SIGINT {
		return "stopped by SIGINT"
	}
	return "stopped by SIGTERM"
}

func (s stopped) exitCode() int { return 128 + int(s.signal) }

// untilSignal returns a context that SIGINT or SIGTERM ends. It calls force
// if the process is still there after the grace period, or a second signal.
func untilSignal(force func(stopped)) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		cause := stopped{(<-signals).(syscall.Signal)}
		cancel(cause)
		// Some launchers signal both the process and its group, which is not impatience.
		deadline := time.After(grace)
		time.Sleep(grace / 5)
		for len(signals) > 0 {
			<-signals
		}
		select {
		case <-signals:
		case <-deadline:
		}
		force(cause)
	}()
	return ctx
}
