package s3

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/source"
)

func csv(rows int) string {
	text := []byte("y,x\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,%d\n", i, i*i%997)
	}
	return string(text)
}

func countRows(t *testing.T, url string) (int, error) {
	t.Helper()
	data, _, err := source.Read(t.Context(), url, source.Options{FS: open(t, url).Files(t.Context())})
	if err != nil {
		return 0, err
	}
	return data.Len(), nil
}

func TestEveryKeyBelowAPrefixIsRead(t *testing.T) {
	// Each object has its own power of two in rows, so a total names the objects that were read.
	serve(t, (&mockBucket{objects: map[string]string{
		"data/a.csv": csv(1), "data//b.csv": csv(2), "data///c.csv": csv(4), "data/./d.csv": csv(8),
		"data/sub/e.csv": csv(16), "data//sub//f.csv": csv(32), "data/../g.csv": csv(64),
		"data/": "", "data/sub": "", "data//": "",
		"/rooted/h.csv": csv(128), "plain/i.csv": csv(256), "both": csv(512), "both/j.csv": csv(1024),
	}}).ServeHTTP)
	for path, want := range map[string]int{
		"data": 127, "data/": 127, "data/*.csv": 79, "data/*/*.csv": 48, "data//*.csv": 6, "data//b.csv": 2,
		"data//sub": 32, "/rooted": 128, "/rooted/h.csv": 128, "plain//i.csv": 256, "/plain": 256,
		"both": 512, "both/": 1024,
	} {
		got, err := countRows(t, "s3://bucket/"+path)
		if got != want {
			t.Errorf("%s has %d rows, want %d: %v", path, got, want, err)
		}
	}
}

func TestTwoKeysOfOnePathAreRefused(t *testing.T) {
	for _, rival := range []string{"data//a.csv", "data/a.csv/part.csv"} {
		serve(t, (&mockBucket{objects: map[string]string{"data/a.csv": csv(1), rival: csv(2)}}).ServeHTTP)
		for _, url := range []string{"s3://bucket/data", "s3://bucket/data/*.csv"} {
			_, err := countRows(t, url)
			if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), `"data/a.csv"`) {
				t.Errorf("%s, beside %s: %v", url, rival, err)
			}
		}
	}
}

func TestAServerThatDecompressesGivesEveryRowOrNone(t *testing.T) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err := io.WriteString(zipper, csv(5000))
	must(t, errors.Join(err, zipper.Close()))
	bucket := &mockBucket{objects: map[string]string{"data/a.csv": packed.String()}}
	for _, always := range []bool{false, true} {
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/bucket/data/a.csv" || !always && r.Header.Get("Accept-Encoding") == "gzip" {
				bucket.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Last-Modified", "Sun, 09 Sep 2001 01:46:40 GMT")
			w.Header().Set("ETag", `W/"`+etagOf(packed.String())+`"`)
			fmt.Fprint(w, csv(5000))
		})
		for _, url := range []string{"s3://bucket/data", "s3://bucket/data/a.csv"} {
			rows, err := countRows(t, url)
			refused := errors.Is(err, fault.ErrInput) && strings.Contains(err.Error(), "Content-Encoding")
			if always && !refused || !always && rows != 5000 {
				t.Errorf("%s, always decompressed %t: %d rows, %v", url, always, rows, err)
			}
		}
	}
}

func TestAServerThatIgnoresRangesIsAskedOnce(t *testing.T) {
	data, gets := noise(3*readAhead), make(chan struct{}, 100)
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			gets <- struct{}{}
		}
		r.Header.Del("Range")
		serveObject(w, r, "v1", data)
	})
	file, got := openFile(t), make([]byte, 100)
	for _, offset := range []int{2 * readAhead, 7, readAhead + 50} {
		_, err := file.ReadAt(got, int64(offset))
		if !bytes.Equal(got, data[offset:offset+100]) || len(gets) != 1 {
			t.Errorf("at %d, after %d requests, the bytes are %x: %v", offset, len(gets), got, err)
		}
	}
}

func TestAnotherRangeThanWasAskedForIsAFailure(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			r.Header.Set("Range", fmt.Sprint("bytes=1-", readAhead))
		}
		serveObject(w, r, "v1", noise(2*readAhead))
	})
	_, err := openFile(t).ReadAt(make([]byte, 10), 0)
	if err == nil || !strings.Contains(err.Error(), "was asked for bytes 0-") {
		t.Errorf("error: %v", err)
	}
}

func TestAnObjectThatChangesWhileItIsReadIsAFailureToRetry(t *testing.T) {
	old := csv(50)
	for name, change := range map[string]http.HandlerFunc{
		"rewritten": func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("If-Match")
			serveObject(w, r, "v2", []byte(strings.ReplaceAll(old, "1", "2")))
		},
		"longer, with the same ETag": func(w http.ResponseWriter, r *http.Request) {
			serveObject(w, r, etagOf(old), []byte(csv(60)))
		},
		"longer, with no ranges": func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			serveObject(w, r, "v2", []byte(csv(60)))
		},
		"emptied": func(w http.ResponseWriter, r *http.Request) { serveObject(w, r, "v2", nil) },
		"deleted": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) },
	} {
		bucket := &mockBucket{objects: map[string]string{"data/a.csv": old}}
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				change(w, r)
				return
			}
			bucket.ServeHTTP(w, r)
		})
		for _, url := range []string{"s3://bucket/data", "s3://bucket/data/a.csv"} {
			_, err := countRows(t, url)
			if !errors.Is(err, errChanged) || errors.Is(err, fault.ErrInput) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s, %s: %v", url, name, err)
			}
		}
	}
}
