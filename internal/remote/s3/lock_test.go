package s3

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func TestAWriteOfTheLockThatLandedUnansweredIsStillOurs(t *testing.T) {
	shorten(t, &lease, 2*time.Second)
	bucket, puts := &mockBucket{objects: map[string]string{}}, atomic.Int64{}
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && puts.Add(1)%2 == 1 {
			bucket.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		bucket.ServeHTTP(w, r)
	})
	k := &lock{at: open(t, "s3://bucket"), key: lockName, holder: "us"}
	must(t, k.claim(t.Context(), ""))
	for range 2 {
		before := bucket.lock()
		must(t, k.claim(t.Context(), k.etag))
		if now := bucket.lock(); now == before || k.etag != etagOf(now) {
			t.Errorf("the lock was %q and is %q, but its holder has the ETag %s", before, now, k.etag)
		}
	}
}

func TestALeftoverLockIsTakenAndKeptWhateverConditionsTheServerRefuses(t *testing.T) {
	shorten(t, &lease, 200*time.Millisecond)
	for _, refusal := range []struct {
		header string
		status int
	}{
		{"If-Match", http.StatusPreconditionFailed}, {"If-Match", http.StatusNotImplemented},
		{"If-None-Match", http.StatusNotImplemented},
	} {
		bucket := &mockBucket{objects: map[string]string{lockName: "dead"}}
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(refusal.header) != "" {
				w.WriteHeader(refusal.status)
				return
			}
			bucket.ServeHTTP(w, r)
		})
		err := open(t, "s3://bucket").locked(t.Context(), func(ctx context.Context) error {
			for first := bucket.lock(); bucket.lock() == first && ctx.Err() == nil; {
				time.Sleep(time.Millisecond) // until it is renewed
			}
			return ctx.Err()
		})
		if err != nil || bucket.lock() != "" {
			t.Errorf("%v: %v, leaving %q", refusal, err, bucket.lock())
		}
	}
}

func TestARunStopsWhenAnotherHasItsLockAndLeavesThatLock(t *testing.T) {
	shorten(t, &lease, 200*time.Millisecond)
	bucket := &mockBucket{objects: map[string]string{}}
	serve(t, bucket.ServeHTTP)
	err := open(t, "s3://bucket").locked(t.Context(), func(ctx context.Context) error {
		bucket.set(lockName, "theirs")
		<-ctx.Done()
		return nil
	})
	if !errors.Is(err, errLockTaken) || bucket.lock() != "theirs" {
		t.Errorf("%v, leaving %q", err, bucket.lock())
	}
}

func TestAReleaseThatLandedUnansweredSparesTheNextLock(t *testing.T) {
	bucket, deleted := &mockBucket{objects: map[string]string{}}, atomic.Bool{}
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete && !deleted.Swap(true) {
			bucket.set(lockName, "theirs")
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		bucket.ServeHTTP(w, r)
	})
	must(t, open(t, "s3://bucket").locked(t.Context(), func(context.Context) error { return nil }))
	if bucket.lock() != "theirs" {
		t.Errorf("the lock is %q", bucket.lock())
	}
}
