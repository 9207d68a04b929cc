package s3

import (
	"crypto/md5"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A mockBucket takes any key, as S3 does and servers over a file system do not. It lists two keys to a page.
type mockBucket struct {
	mu      sync.Mutex
	objects map[string]string
}

func etagOf(data string) string { return fmt.Sprintf("%x", md5.Sum([]byte(data))) }

func (b *mockBucket) set(key, data string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.objects[key] = data
}

func (b *mockBucket) lock() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.objects[lockName]
}

func (b *mockBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := strings.TrimPrefix(r.URL.Path, "/bucket/")
	data, exists := b.objects[key]
	match := r.Header.Get("If-Match")
	switch {
	case r.URL.Query().Has("location"):
		fmt.Fprint(w, "<LocationConstraint>eu-west-3</LocationConstraint>")
	case r.URL.Query().Has("list-type"):
		b.list(w, r.URL.Query().Get("prefix"), r.URL.Query().Get("continuation-token"))
	case exists && (r.Header.Get("If-None-Match") == "*" || match != "" && match != `"`+etagOf(data)+`"`):
		w.WriteHeader(http.StatusPreconditionFailed)
	case r.Method == http.MethodPut && (exists || match == ""):
		body, _ := io.ReadAll(r.Body)
		b.objects[key] = string(body)
		w.Header().Set("ETag", `"`+etagOf(string(body))+`"`)
	case r.Method == http.MethodDelete:
		delete(b.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case !exists:
		w.WriteHeader(http.StatusNotFound)
	default:
		serveObject(w, r, etagOf(data), []byte(data))
	}
}

func (b *mockBucket) list(w io.Writer, prefix, token string) {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, below := strings.CutPrefix(key, prefix)
		part, _, deeper := strings.Cut(rest, "/")
		if below && deeper {
			items = append(items, "<CommonPrefixes><Prefix>"+prefix+part+"/</Prefix></CommonPrefixes>")
		} else if below {
			items = append(items, fmt.Sprintf(`<Contents><Key>%s</Key><Size>%d</Size><ETag>"%s"</ETag></Contents>`,
				key, len(b.objects[key]), etagOf(b.objects[key])))
		}
	}
	items = slices.Compact(items)
	from, _ := strconv.Atoi(token)
	to := min(from+2, len(items))
	fmt.Fprint(w, "<ListBucketResult>", strings.Join(items[from:to], ""))
	fmt.Fprintf(w, "<IsTruncated>%t</IsTruncated>", to < len(items))
	fmt.Fprintf(w, "<NextContinuationToken>%d</NextContinuationToken></ListBucketResult>", to)
}
