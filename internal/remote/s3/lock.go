package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/waiting"
	"github.com/causal/causal/internal/output/runfolder"
)

// Tests shorten the lease.
var lease = 15 * time.Second

var errLockTaken = errors.New("another run took over the output prefix")

// A lock is an object made by a conditional write. Its holder keeps rewriting
// it, so one that stays the same for a whole lease was left by a dead process.
// No two clocks are compared.
//
// The object starts with its holder's name, since a refusal does not prove that another
// run has it: a write that is sent again after it landed is refused too.
type lock struct {
	at     *Location
	key    string
	holder string
	etag   string // as last seen, and "" for no object
}

// locked runs work while it holds the location's lock.
func (l *Location) locked(ctx context.Context, work func(context.Context) error) error {
	k := &lock{at: l, key: l.key(lockName), holder: rand.Text()}
	err := runfolder.AwaitTurn(ctx, l.String(), k.acquire)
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
			if errors.Is(k.renew(ctx), errLockTaken) {
				cancel(errLockTaken)
			}
		case err := <-done:
			if errors.Is(context.Cause(ctx), errLockTaken) {
				return errLockTaken
			}
			k.release(ctx)
			return err
		}
	}
}

func (k *lock) acquire(ctx context.Context) error {
	for since := time.Now(); ; {
		seen, stale := k.etag, ""
		if time.Since(since) > lease {
			stale = seen
		}
		err := k.claim(ctx, stale)
		if !errors.Is(err, errLockTaken) {
			return err
		}
		if k.etag != seen {
			since = time.Now()
		}
		if !waiting.Pause(ctx, lease/60) {
			return ctx.Err()
		}
	}
}

// renew gives up on a silent server in time to try again within the lease.
func (k *lock) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lease/3)
	defer cancel()
	return k.claim(ctx, k.etag)
}

// claim writes the lock if its ETag is still etag, where "" is no lock.
func (k *lock) claim(ctx context.Context, etag string) error {
	var options minio.PutObjectOptions
	if etag == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(etag)
	}
	err := k.write(ctx, options)
	response, _ := errors.AsType[minio.ErrorResponse](err)
	unmet := response.StatusCode == http.StatusPreconditionFailed
	unknown := response.StatusCode == http.StatusNotImplemented
	if !unmet && !unknown && response.StatusCode != http.StatusConflict && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	own, err := k.read(ctx)
	// No ETag comes twice, so a server that refuses the current one cannot take the condition.
	if err == nil && k.etag == etag && (unknown || unmet && etag != "") {
		err = k.write(ctx, minio.PutObjectOptions{})
		if err == nil && !own { // Of several runs that do this at once, the last to write has the lock.
			waiting.Pause(ctx, lease/10)
			own, err = k.read(ctx)
		}
	}
	if err == nil && !own {
		return errLockTaken
	}
	return err
}

func (k *lock) write(ctx context.Context, options minio.PutObjectOptions) error {
	info, err := k.at.put(ctx, k.key, []byte(k.holder+" "+rand.Text()), options)
	if err == nil {
		k.etag = info.ETag
	}
	return err
}

// read learns the lock's ETag, and whether this holder wrote it.
func (k *lock) read(ctx context.Context) (own bool, err error) {
	err = k.at.request(ctx, k.key, func(c *client) error {
		own, err = k.look(ctx, c)
		return err
	})
	return own, err
}

func (k *lock) look(ctx context.Context, c *client) (own bool, err error) {
	data, etag, err := c.download(ctx, k.at.bucket, k.key)
	if err != nil && minio.ToErrorResponse(err).Code != minio.NoSuchKey {
		return false, err
	}
	k.etag = etag
	return bytes.HasPrefix(data, []byte(k.holder)), nil
}

// release looks before each attempt, so as never to delete the next run's lock. If it fails, the lease runs out.
func (k *lock) release(ctx context.Context) {
	ctx, stop := lingering(ctx, 300*time.Millisecond)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	_ = k.at.request(ctx, k.key, func(c *client) error {
		own, err := k.look(ctx, c)
		if !own {
			return err
		}
		return c.RemoveObject(ctx, k.at.bucket, k.key, minio.RemoveObjectOptions{})
	})
}
