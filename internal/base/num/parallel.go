package num

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

type (
	poolKey  struct{}
	heldKey  struct{}
	widthKey struct{}
)

// A pool holds one token for each thread at work.
type pool chan struct{}

var defaultPool = make(pool, runtime.GOMAXPROCS(0))

// WithThreads limits all the work done under the returned context to n threads.
// Zero keeps the limit of ctx, which by default is GOMAXPROCS.
func WithThreads(ctx context.Context, n int) context.Context {
	if n <= 0 {
		return ctx
	}
	return context.WithValue(ctx, poolKey{}, make(pool, n))
}

// Threads returns the thread limit of ctx.
func Threads(ctx context.Context) int { return cap(poolOf(ctx)) }

// WithWidth says that the fits under the returned context run elsewhere, and
// that it takes n of anything under way at once to keep them busy.
func WithWidth(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, widthKey{}, n)
}

// Width returns how many things that wait for fits to have under way at once:
// one for each thread, unless [WithWidth] asks for more.
func Width(ctx context.Context) int {
	n, _ := ctx.Value(widthKey{}).(int)
	return max(n, Threads(ctx))
}

func poolOf(ctx context.Context) pool {
	if p, ok := ctx.Value(poolKey{}).(pool); ok {
		return p
	}
	return defaultPool
}

// Hold waits for a free thread and runs work on it. If ctx comes from an
// enclosing Hold, work runs at once on that thread. A panic becomes an error.
func Hold(ctx context.Context, work func(ctx context.Context) error) error {
	p := poolOf(ctx)
	if held, _ := ctx.Value(heldKey{}).(pool); held != p {
		select {
		case p <- struct{}{}:
			defer func() { <-p }()
		case <-ctx.Done():
			return ctx.Err()
		}
		ctx = context.WithValue(ctx, heldKey{}, p)
	}
	return guard(func() error { return work(ctx) })
}

// For calls body for each i below n, on the caller's thread and on any that are
// idle. It is for computation: a body must not wait for fits. It returns the
// error of the lowest i that failed. A panic becomes an error.
func For(ctx context.Context, n int, body func(ctx context.Context, i int) error) error {
	return Hold(ctx, func(ctx context.Context) error {
		p := poolOf(ctx)
		l := loop{n: n, body: body}
		var helpers sync.WaitGroup
	borrow:
		for range min(n, cap(p)) - 1 {
			select {
			case p <- struct{}{}:
				helpers.Go(func() {
					defer func() { <-p }()
					l.drain(ctx)
				})
			default:
				break borrow
			}
		}
		l.drain(ctx)
		helpers.Wait()
		return l.err
	})
}

// Each calls body for each i below n, at most limit at a time, and holds no
// thread. It is for bodies that mostly wait, as for fits or the network. The
// first failure cancels the rest. A panic becomes an error.
func Each(ctx context.Context, n, limit int, body func(ctx context.Context, i int) error) error {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	l := loop{n: n, body: body}
	var workers sync.WaitGroup
	for range max(1, min(n, limit)) {
		workers.Go(func() {
			l.drain(inner)
			if l.failed.Load() {
				cancel()
			}
		})
	}
	workers.Wait()
	return l.err
}

// A loop hands out indices in order and keeps the most telling error.
type loop struct {
	n      int
	body   func(context.Context, int) error
	next   atomic.Int64
	failed atomic.Bool

	mu  sync.Mutex
	err error
	at  int
}

func (l *loop) drain(ctx context.Context) {
	for !l.failed.Load() {
		i := int(l.next.Add(1)) - 1
		if i >= l.n {
			return
		}
		err := ctx.Err()
		if err == nil {
			err = guard(func() error { return l.body(ctx, i) })
		}
		if err != nil {
			l.fail(i, err)
		}
	}
}

func (l *loop) fail(i int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if errors.Is(err, context.Canceled) {
		i += l.n // A cancellation is the echo of a failure, and ranks after it.
	}
	if l.err == nil || i < l.at {
		l.err, l.at = err, i
	}
	l.failed.Store(true)
}

func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
