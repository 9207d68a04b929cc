// Package s3 lets an s3:// URL serve as data ([Location.Files]), as an output
// folder ([Location.Write]) and as a cache ([Location.Cache]). It is the only
// home of the S3 client.
package s3

import (
	"context"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/causal/causal/internal/base/fault"
)

const (
	scheme    = "s3://"
	transfers = 8 // requests under way for one job
)

// IsURL reports whether location names something in S3.
func IsURL(location string) bool { return strings.HasPrefix(location, scheme) }

// A Location is an object, a prefix or a glob in a bucket.
type Location struct {
	server server
	client atomic.Pointer[client]
	bucket string
	typed  string // the path as it was given
	path   string // without a slash at either end
}

// Open reads s3://BUCKET/PATH, which may end in ?endpoint=URL&region=NAME&use_path_style=true&anonymous=true.
// Whatever the URL leaves out comes from the usual AWS settings.
func Open(ctx context.Context, location string) (*Location, error) {
	bucket, path, options, err := parse(location)
	if err != nil {
		return nil, err
	}
	l := &Location{bucket: bucket, typed: path, path: strings.Trim(path, "/")}
	l.server, err = connect(ctx, options)
	if err != nil {
		return nil, err
	}
	return l, l.useRegion(l.server.options.Region)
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
	known := []string{"endpoint", "region", "use_path_style", "anonymous"}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(known, name) {
			return "", "", nil, fault.New("an s3:// URL has the unknown option %q", name).
				Try("%s", fault.Suggest(name, known))
		}
	}
	for _, name := range []string{"use_path_style", "anonymous"} {
		if !slices.Contains([]string{"", "true", "false"}, options.Get(name)) {
			return "", "", nil, fault.New("%s in an s3:// URL must be true or false", name)
		}
	}
	bucket, path, _ = strings.Cut(rest, "/")
	if strings.ContainsAny(bucket, ":@") || s3utils.CheckValidBucketName(bucket) != nil {
		return "", "", nil, fault.New("an s3:// URL does not start with the name of a bucket").
			Try("write s3://BUCKET/PATH; keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
				"and a server in AWS_ENDPOINT_URL")
	}
	return bucket, path, options, nil
}

// String returns the URL without its options.
func (l *Location) String() string { return l.url(l.path) }

func (l *Location) url(key string) string { return strings.TrimSuffix(scheme+l.bucket+"/"+key, "/") }

// key returns the key of name below the location.
func (l *Location) key(name string) string { return strings.TrimPrefix(l.path+"/"+name, "/") }
