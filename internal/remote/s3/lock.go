package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"
)

// A lock is an object made by a conditional write. Its holder keeps rewriting
// it, so one that stays the same for a whole lease was left by a dead process.
// No two clocks are compared.
const (
	lease    = 15 * time.Second
	lockPoll = 250 * time.Millisecond
)

var errLockTaken = errors.New("another run took over the output prefix")

// locked runs work while it holds the location's lock.
func (l *Location) locked(ctx context.Context, work func(context.Context) error) error {
	etag, err := l.acquire(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	renewal := time.NewTicker(lease / 5)
	defer renewal.Stop()
	for {
		select {
		case <-renewal.C:
			if next, err := l.claim(ctx, etag); err == nil {
				etag = next
			} else if errors.Is(err, errLockTaken) {
				cancel(err)
			}
		case err := <-done:
			if cause := context.Cause(ctx); errors.Is(cause, errLockTaken) {
				return cause
			}
			last, stop := lingering(ctx, 300*time.Millisecond)
			defer stop()
			_ = l.remove(last, l.key(lockName)) // If this fails, the lease runs out.
			return err
		}
	}
}

func (l *Location) acquire(ctx context.Context) (string, error) {
	seen, since := "", time.Now()
	for {
		stale := ""
		if time.Since(since) > lease {
			stale = seen
		}
		if etag, err := l.claim(ctx, stale); !errors.Is(err, errLockTaken) {
			return etag, err
		}
		info, err := l.stat(ctx, l.key(lockName))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if info.ETag != seen {
			seen, since = info.ETag, time.Now()
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

// claim writes the lock if its ETag is still etag, where "" is no lock, and returns the new one.
func (l *Location) claim(ctx context.Context, etag string) (string, error) {
	var options minio.PutObjectOptions
	if etag == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(etag)
	}
	info, err := l.put(ctx, l.key(lockName), []byte(rand.Text()), options)
	response, _ := errors.AsType[minio.ErrorResponse](err)
	switch {
	case response.StatusCode == http.StatusNotImplemented: // Such a server is safe for one run at a time.
		return "", nil
	case response.StatusCode == http.StatusPreconditionFailed, response.StatusCode == http.StatusConflict,
		errors.Is(err, fs.ErrNotExist):
		return "", errLockTaken
	}
	return info.ETag, err
}
