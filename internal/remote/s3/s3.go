// Package s3 lets an s3:// URL serve as data ([Location.Files]), as an output
// folder ([Location.Write]) and as a cache ([Location.Cache]). It is the only
// home of the S3 client.
package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/causal/causal/internal/base/fault"
)

const (
	scheme    = "s3://"
	attempts  = 6 // at a request, over a few seconds
	transfers = 8 // requests under way for one job
)

// IsURL reports whether location names something in S3.
func IsURL(location string) bool { return strings.HasPrefix(location, scheme) }

// A Location is an object, a prefix or a glob in a bucket.
type Location struct {
	client *minio.Client
	bucket string
	path   string // without a slash at either end
}

// Open reads s3://BUCKET/PATH, which may end in ?endpoint=URL&region=NAME&use_path_style=true.
// Whatever the URL leaves out comes from the usual AWS settings.
func Open(ctx context.Context, location string) (*Location, error) {
	bucket, path, options, err := parse(location)
	if err != nil {
		return nil, err
	}
	client, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Location{client: client, bucket: bucket, path: path}, nil
}

// parse never quotes location in an error, since someone may have put a secret there.
func parse(location string) (bucket, path string, options url.Values, err error) {
	rest := strings.TrimPrefix(location, scheme)
	// Any other question mark is part of a glob.
	if at := regexp.MustCompile(`\?[\w-]+=`).FindStringIndex(rest); at != nil {
		if options, err = url.ParseQuery(rest[at[0]+1:]); err != nil {
			return "", "", nil, fault.New("the options of an s3:// URL are not of the form name=value&name=value")
		}
		rest = rest[:at[0]]
	}
	known := []string{"endpoint", "region", "use_path_style"}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(known, name) {
			return "", "", nil, fault.New("an s3:// URL has the unknown option %q", name).
				Try("%s", fault.Suggest(name, known))
		}
	}
	bucket, path, _ = strings.Cut(rest, "/")
	if strings.ContainsAny(bucket, ":@") || s3utils.CheckValidBucketName(bucket) != nil {
		return "", "", nil, fault.New("an s3:// URL does not start with the name of a bucket").
			Try("write s3://BUCKET/PATH; keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
				"and a server in AWS_ENDPOINT_URL")
	}
	return bucket, strings.Trim(path, "/"), options, nil
}

// String returns the URL without its options.
func (l *Location) String() string { return l.url(l.path) }

func (l *Location) url(key string) string { return strings.TrimSuffix(scheme+l.bucket+"/"+key, "/") }

// key returns the key of name below the location.
func (l *Location) key(name string) string { return strings.TrimPrefix(l.path+"/"+name, "/") }

// explain words a failed request. A missing object matches fs.ErrNotExist.
func (l *Location) explain(key string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	response := minio.ToErrorResponse(err)
	switch {
	case response.Code == minio.NoSuchBucket:
		return fault.New("there is no such bucket").At("%s", l.url("")).Try("check its name, and the endpoint")
	case response.Code == minio.NoSuchKey:
		return &fs.PathError{Op: "open", Path: l.url(key), Err: fs.ErrNotExist}
	case response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized:
		// The server's own message may quote the access key.
		return fmt.Errorf("%s: the server refuses access (%s)\n"+
			"hint: check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and what they may do",
			l.url(key), response.Code)
	}
	return fmt.Errorf("%s: %w", l.url(key), err)
}

// fetch passes an object's body to read. The client retries a request that
// fails; fetch also starts again when a body breaks off or stalls.
func (l *Location) fetch(
	ctx context.Context, key string, options minio.GetObjectOptions, read func(body io.Reader, size int64) error,
) error {
	for attempt := 1; ; attempt++ {
		body, info, _, err := minio.Core{Client: l.client}.GetObject(ctx, l.bucket, key, options)
		if err != nil {
			return l.explain(key, err)
		}
		timer := time.AfterFunc(stall, func() { _ = body.Close() })
		err = read(watched{body, timer}, info.Size)
		timer.Stop()
		_ = body.Close()
		if err == nil || attempt == attempts || ctx.Err() != nil {
			return l.explain(key, err)
		}
	}
}

// stall is how long a server may send nothing.
const stall = time.Minute

// A watched reader puts off a timer whenever it makes progress.
type watched struct {
	io.Reader
	timer *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(stall)
	return w.Reader.Read(p)
}

func (l *Location) get(ctx context.Context, key string) ([]byte, error) {
	var data bytes.Buffer
	err := l.fetch(ctx, key, minio.GetObjectOptions{}, func(body io.Reader, size int64) error {
		data.Reset()
		data.Grow(int(min(max(size, 0), 1<<30)) + bytes.MinRead)
		_, err := data.ReadFrom(body)
		return err
	})
	return data.Bytes(), err
}

func (l *Location) put(
	ctx context.Context, key string, data []byte, options minio.PutObjectOptions,
) (minio.UploadInfo, error) {
	// One request, so that a stopped run leaves no parts behind. The server verifies the MD5.
	options.DisableMultipart, options.SendContentMd5, options.DisableContentSha256 = len(data) < 1<<30, true, true
	info, err := l.client.PutObject(ctx, l.bucket, key, bytes.NewReader(data), int64(len(data)), options)
	return info, l.explain(key, err)
}

func (l *Location) stat(ctx context.Context, key string) (minio.ObjectInfo, error) {
	info, err := l.client.StatObject(ctx, l.bucket, key, minio.StatObjectOptions{})
	return info, l.explain(key, err)
}

func (l *Location) remove(ctx context.Context, key string) error {
	return l.explain(key, l.client.RemoveObject(ctx, l.bucket, key, minio.RemoveObjectOptions{}))
}

// list returns every object under prefix, through any number of pages.
func (l *Location) list(ctx context.Context, prefix string, recursive bool) ([]minio.ObjectInfo, error) {
	var objects []minio.ObjectInfo
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: recursive}
	for object := range l.client.ListObjectsIter(ctx, l.bucket, options) {
		if object.Err != nil {
			return nil, l.explain(prefix, object.Err)
		}
		objects = append(objects, object)
	}
	return objects, ctx.Err()
}
