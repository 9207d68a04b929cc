package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/fault"
)

// serve points the AWS settings at a mock server, and at nothing else.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	shorten(t, &backoff, time.Millisecond)
	shorten(t, &minio.DefaultRetryUnit, time.Millisecond)
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			unset(t, name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_ACCESS_KEY_ID":     "dummy-id",
		"AWS_SECRET_ACCESS_KEY": "dummy-secret",
		"AWS_REGION":            "us-east-1",
		"AWS_ENDPOINT_URL":      server.URL,
		"HOME":                  t.TempDir(),
		"USERPROFILE":           t.TempDir(),

		"AWS_ENDPOINT_URL_STS": server.URL, "AWS_ENDPOINT_URL_SSO": server.URL, "AWS_ENDPOINT_URL_SSO_OIDC": server.URL,
		"AWS_EC2_METADATA_SERVICE_ENDPOINT": server.URL,
	} {
		t.Setenv(name, value)
	}
	return server.URL
}

func unset(t *testing.T, names ...string) {
	for _, name := range names {
		t.Setenv(name, "") // This restores it after the test.
		must(t, os.Unsetenv(name))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open stops the test before any request if the settings lead anywhere but to this machine.
func open(t *testing.T, url string) *Location {
	t.Helper()
	location, err := Open(t.Context(), url)
	must(t, err)
	if !strings.HasPrefix(location.server.host, "127.0.0.1:") {
		t.Fatalf("the endpoint is %s", location.server.host)
	}
	return location
}

func shorten(t *testing.T, limit *time.Duration, to time.Duration) {
	was := *limit
	*limit = to
	t.Cleanup(func() { *limit = was })
}

func openFile(t *testing.T) *object {
	t.Helper()
	file, err := open(t, "s3://bucket/data").Files(t.Context()).Open("data")
	if err != nil {
		t.Fatal(err)
	}
	return file.(*object)
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func serveObject(w http.ResponseWriter, r *http.Request, etag string, data []byte) {
	w.Header().Set("ETag", `"`+etag+`"`)
	http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(data))
}

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"s3://bucket":                        "bucket  ",
		"s3://bucket/a b/c%20/":              "bucket a b/c%20/ ",
		"s3://bucket/part-?.csv":             "bucket part-?.csv ",
		"s3://bucket/day=1/p?.csv?region=eu": "bucket day=1/p?.csv eu",
	} {
		if bucket, path, options, err := parse(url); err != nil || bucket+" "+path+" "+options.Get("region") != want {
			t.Errorf("parse(%q) = %q, %q, %v, %v", url, bucket, path, options, err)
		}
	}
}

func TestABadURLIsRefusedWithoutQuotingASecret(t *testing.T) {
	endpoint := serve(t, http.NotFound)
	for _, url := range []string{
		"s3://", "s3://id:hush@bucket/x", "s3://id:hu/sh@bucket/x", "s3://bucket/x?secret_key=hush",
		"s3://bucket/x?use_path_style=hush", "s3://bucket/x?anonymous=hush",
		"s3://bucket/x?endpoint=" + strings.Replace(endpoint, "//", "//id:hush@", 1),
	} {
		if _, err := Open(t.Context(), url); !errors.Is(err, fault.ErrInput) || strings.Contains(err.Error(), "hu") {
			t.Errorf("Open(%q): %v", url, err)
		}
	}
}

func TestRangesAreExactAndShortReadsShareARequest(t *testing.T) {
	data := noise(3*readAhead + 17)
	var requests atomic.Int64
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serveObject(w, r, "v1", data)
	})
	file := openFile(t)
	for offset := int64(0); offset < readAhead; offset += 4096 {
		_, _ = file.ReadAt(make([]byte, 4096), offset)
	}
	if requests.Load() != 2 {
		t.Errorf("%d requests, want one to open and one to read", requests.Load())
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		offset, size := random.Int64N(int64(len(data))+10), 1+random.IntN(1<<random.IntN(21))
		got, want := make([]byte, size), make([]byte, size)
		n, err := file.ReadAt(got, offset)
		wantN, wantErr := bytes.NewReader(data).ReadAt(want, offset)
		if n != wantN || !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes at %d: read %d, %v", size, offset, n, err)
		}
	}
}

func TestRefusedAndBrokenOffRequestsAreRetried(t *testing.T) {
	data := noise(1000)
	var requests atomic.Int64
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1, 3:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 4:
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
			_, _ = w.Write(data[:500])
		default:
			serveObject(w, r, "v1", data)
		}
	})
	file := openFile(t)
	if got, err := io.ReadAll(file); !bytes.Equal(got, data) || requests.Load() != 5 {
		t.Errorf("read %d bytes in %d requests: %v", len(got), requests.Load(), err)
	}
}

func TestAGlobFailsIfAnyListingDoes(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("prefix") {
		case "":
			fmt.Fprint(w, "<ListBucketResult><CommonPrefixes><Prefix>a/</Prefix></CommonPrefixes>"+
				"<CommonPrefixes><Prefix>b/</Prefix></CommonPrefixes></ListBucketResult>")
		case "a/":
			fmt.Fprint(w, "<ListBucketResult><Contents><Key>a/x.csv</Key><Size>1</Size></Contents></ListBucketResult>")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})
	location := open(t, "s3://bucket")
	if matches, err := fs.Glob(location.Files(t.Context()), "*/x.csv"); len(matches) != 1 || err == nil {
		t.Errorf("Glob = %v, %v", matches, err)
	}
}
