package s3

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/waiting"
)

func threeParts() *mockBucket {
	return &mockBucket{objects: map[string]string{"data/a.csv": csv(1), "data/b.csv": csv(2), "data/c.csv": csv(4)}}
}

func TestEveryRequestOfAReadMayFailOnce(t *testing.T) {
	for name, fail := range map[string]func(http.ResponseWriter){
		"busy":    func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		"hung up": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"broken off": func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "<ListBucketResult><Contents><Key>data/a.csv</Key></Contents>")
		},
	} {
		var seen sync.Map
		bucket := threeParts()
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, again := seen.LoadOrStore(r.Method+r.URL.String(), true)
			if again || r.URL.Path > "/bucket/data/a.csv" {
				bucket.ServeHTTP(w, r)
				return
			}
			fail(w)
		})
		unset(t, "AWS_REGION") // The first request is then for the bucket's region.
		rows, err := countRows(t, "s3://bucket/data")
		if rows != 7 {
			t.Errorf("%s: %d rows, %v", name, rows, err)
		}
	}
}

func TestAListingThatStallsIsSpokenOfAndAskedForAgain(t *testing.T) {
	shorten(t, &slow, time.Millisecond)
	shorten(t, &stall, 300*time.Millisecond)
	var stalled atomic.Bool
	bucket := threeParts()
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if stalled.Swap(true) {
			bucket.ServeHTTP(w, r)
			return
		}
		fmt.Fprint(w, "<ListBucketResult>")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	said := make(chan string, 10)
	ctx := waiting.Listen(t.Context(), func(message string) { said <- message })
	objects, err := open(t, "s3://bucket/data").list(ctx, "data/", false)
	if len(objects) != 3 || len(said) != 1 || !strings.Contains(<-said, "s3://bucket/data is slow") {
		t.Errorf("%d objects, %v", len(objects), err)
	}
}

func TestABucketIsFollowedToItsRegion(t *testing.T) {
	for _, status := range []int{http.StatusMovedPermanently, http.StatusBadRequest} {
		bucket := threeParts()
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get("Authorization"), "/ap-south-1/") {
				bucket.ServeHTTP(w, r)
				return
			}
			w.Header().Set("X-Amz-Bucket-Region", "ap-south-1")
			w.WriteHeader(status)
		})
		for url, want := range map[string]int{"s3://bucket/data": 7, "s3://bucket/data/b.csv": 2} {
			rows, err := countRows(t, url)
			if rows != want {
				t.Errorf("%s, after %d: %d rows, %v", url, status, rows, err)
			}
		}
	}
}

func TestABucketThatTheEndpointDoesNotServeHasItsRegionNamed(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "ap-south-1")
		w.WriteHeader(http.StatusMovedPermanently)
	})
	_, err := countRows(t, "s3://bucket/data")
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), `"ap-south-1"`) {
		t.Errorf("error: %v", err)
	}
}
