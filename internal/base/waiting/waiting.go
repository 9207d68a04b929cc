// Package waiting lets code that waits for a server or a lock say so, to whoever listens on its context.
package waiting

import (
	"context"
	"fmt"
	"sync"
	"time"
)

type listenerKey struct{}

// Listen returns a context on which say hears of each wait. It hears the same words at most once a minute.
func Listen(ctx context.Context, say func(message string)) context.Context {
	var mu sync.Mutex
	said := map[string]time.Time{}
	return context.WithValue(ctx, listenerKey{}, func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(said[message]) >= time.Minute {
			said[message] = time.Now()
			say(message)
		}
	})
}

// Say tells the listener, if there is one and ctx has not ended, what is being waited for.
func Say(ctx context.Context, format string, args ...any) {
	say, ok := ctx.Value(listenerKey{}).(func(string))
	if ok && ctx.Err() == nil {
		say(fmt.Sprintf(format, args...))
	}
}

// SayAfter is [Say] after a delay, unless the wait is over by then.
func SayAfter(ctx context.Context, delay time.Duration, format string, args ...any) (over func()) {
	timer := time.AfterFunc(delay, func() { Say(ctx, format, args...) })
	return func() { timer.Stop() }
}

// Pause waits, and reports whether ctx outlasted the wait.
func Pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return ctx.Err() == nil
}
