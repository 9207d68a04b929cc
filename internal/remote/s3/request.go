package s3

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/waiting"
)

const attempts = 6 // at a request, over a few seconds

// Tests shorten these.
var (
	slow    = 15 * time.Second // a request that takes longer is spoken of
	stall   = time.Minute      // how long a connection may be silent
	backoff = time.Second      // the longest pause between attempts
)

// A client makes requests for one region, which is "" if the bucket is to be asked.
type client struct {
	minio.Core
	region string
}

func (l *Location) useRegion(region string) error {
	options := l.server.options
	options.Region = region
	made, err := minio.New(l.server.host, &options)
	if err == nil {
		l.client.Store(&client{minio.Core{Client: made}, region})
	}
	return err
}

// request calls send until it succeeds or fails for good, and follows a bucket to its region. The client's
// own retries are off, since they leave out its question for the region, and any answer that breaks off.
func (l *Location) request(ctx context.Context, key string, send func(*client) error) error {
	defer waiting.SayAfter(ctx, slow, "%s is slow; a request is tried %d times, each until the server is silent for %v",
		l, attempts, stall)()
	for attempt := 1; ; attempt++ {
		c := l.client.Load()
		err := send(c)
		region := regionIn(err)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case attempt == attempts:
			return l.explain(key, err)
		case region != "" && region != c.region:
			if l.useRegion(region) != nil {
				return l.explain(key, err)
			}
		case passing(err):
			waiting.Pause(ctx, rand.N(min(backoff/10<<attempt, backoff)))
		default:
			return l.explain(key, err)
		}
	}
}

// regionIn returns the region that a refusal says the bucket is in, if that may be its reason.
func regionIn(err error) string {
	response := minio.ToErrorResponse(err)
	if response.StatusCode/100 == 3 || response.StatusCode == http.StatusBadRequest {
		return response.Region
	}
	return ""
}

// passing reports whether a request that failed may succeed if it is sent again.
func passing(err error) bool {
	response, answered := errors.AsType[minio.ErrorResponse](err)
	if !answered {
		lasting := []error{fault.ErrInput, errChanged, errNoCredentials, http.ErrSchemeMismatch}
		return !is[*tls.CertificateVerificationError](err) &&
			!slices.ContainsFunc(lasting, func(kind error) bool { return errors.Is(err, kind) })
	}
	const closedByProxy = 499
	statuses := []int{http.StatusRequestTimeout, http.StatusTooManyRequests, closedByProxy}
	codes := []string{"InternalError", "SlowDown", "RequestTimeout", "ExpiredToken", "Throttling"}
	return response.StatusCode >= 500 && response.StatusCode != http.StatusNotImplemented ||
		slices.Contains(statuses, response.StatusCode) || slices.Contains(codes, response.Code)
}

// explain words a failed request. A missing object matches fs.ErrNotExist.
func (l *Location) explain(key string, err error) error {
	response := minio.ToErrorResponse(err)
	switch {
	case errors.Is(err, fault.ErrInput):
		return err
	case response.Code == minio.NoSuchBucket:
		return fault.New("there is no such bucket").At("%s", l.url("")).Try("check its name, and the endpoint")
	case response.Code == minio.NoSuchKey:
		return &fs.PathError{Op: "open", Path: l.url(key), Err: fs.ErrNotExist}
	case response.StatusCode == http.StatusMovedPermanently:
		where := "another region"
		if response.Region != "" {
			where = fmt.Sprintf("the region %q", response.Region)
		}
		return fault.New("the bucket is in %s, which this endpoint does not serve", where).At("%s", l.url("")).
			Try("give the bucket's region and endpoint, in AWS_REGION and AWS_ENDPOINT_URL or the URL's options")
	case response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized:
		// The server's own message may quote the access key.
		return fmt.Errorf("%s: the server refuses access (%s): %w\n"+
			"hint: check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and what they may do",
			l.url(key), response.Code, fs.ErrPermission)
	}
	return fmt.Errorf("%s: %w", l.url(key), err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// download returns a whole object and its ETag, in one attempt.
func (c *client) download(ctx context.Context, bucket, key string) (data []byte, etag string, err error) {
	body, info, _, err := c.GetObject(ctx, bucket, key, minio.GetObjectOptions{})
	if err != nil {
		return nil, "", err
	}
	defer body.Close()
	var buffer bytes.Buffer
	buffer.Grow(int(min(max(info.Size, 0), 1<<30)) + bytes.MinRead)
	_, err = buffer.ReadFrom(body)
	return buffer.Bytes(), info.ETag, err
}

func (l *Location) get(ctx context.Context, key string) (data []byte, err error) {
	err = l.request(ctx, key, func(c *client) error {
		data, _, err = c.download(ctx, l.bucket, key)
		return err
	})
	return data, err
}

func (l *Location) put(
	ctx context.Context, key string, data []byte, options minio.PutObjectOptions,
) (info minio.UploadInfo, err error) {
	// One request, so that a stopped run leaves no parts behind. The server verifies the MD5.
	options.DisableMultipart, options.SendContentMd5, options.DisableContentSha256 = len(data) < 1<<30, true, true
	err = l.request(ctx, key, func(c *client) error {
		info, err = c.Client.PutObject(ctx, l.bucket, key, bytes.NewReader(data), int64(len(data)), options)
		return err
	})
	return info, err
}

func (l *Location) stat(ctx context.Context, key string) (info minio.ObjectInfo, err error) {
	err = l.request(ctx, key, func(c *client) error {
		info, err = c.StatObject(ctx, l.bucket, key, minio.StatObjectOptions{})
		if err == nil && info.Size < 0 {
			info, err = c.StatObject(ctx, l.bucket, key, asStored())
		}
		return err
	})
	return info, err
}

// asStored stops Google's server from decompressing an object, whereupon it would give no size and ignore
// a range. It is not asked of every server, since a proxy may take it as leave to compress.
func asStored() (options minio.GetObjectOptions) {
	options.Set("Accept-Encoding", "gzip")
	return options
}

func (l *Location) remove(ctx context.Context, key string) error {
	return l.request(ctx, key, func(c *client) error {
		return c.RemoveObject(ctx, l.bucket, key, minio.RemoveObjectOptions{})
	})
}

func (l *Location) copy(ctx context.Context, from, to string) error {
	return l.request(ctx, to, func(c *client) error {
		_, err := c.Client.CopyObject(ctx,
			minio.CopyDestOptions{Bucket: l.bucket, Object: to}, minio.CopySrcOptions{Bucket: l.bucket, Object: from})
		return err
	})
}

// list returns every object under prefix, through any number of pages.
func (l *Location) list(ctx context.Context, prefix string, recursive bool) ([]minio.ObjectInfo, error) {
	delimiter := "/"
	if recursive {
		delimiter = ""
	}
	var objects []minio.ObjectInfo
	for token := ""; ; {
		page, err := l.page(ctx, prefix, delimiter, token, 0)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			object.ETag = strings.Trim(object.ETag, `"`)
			objects = append(objects, object)
		}
		for _, below := range page.CommonPrefixes {
			objects = append(objects, minio.ObjectInfo{Key: below.Prefix})
		}
		if !page.IsTruncated {
			return objects, nil
		}
		if page.NextContinuationToken == token || page.NextContinuationToken == "" {
			return nil, fmt.Errorf("%s: the server lists only a part, and gives no way to go on", l.url(prefix))
		}
		token = page.NextContinuationToken
	}
}

// holds reports whether there is any object under prefix.
func (l *Location) holds(ctx context.Context, prefix string) (bool, error) {
	page, err := l.page(ctx, prefix, "/", "", 1)
	return len(page.Contents)+len(page.CommonPrefixes) > 0 || page.IsTruncated, err
}

// page returns one page of a listing, of the server's own length if most is 0.
func (l *Location) page(
	ctx context.Context, prefix, delimiter, token string, most int,
) (minio.ListBucketV2Result, error) {
	var page minio.ListBucketV2Result
	done := make(chan error, 1)
	go func() { // The client's call for one page takes no context.
		done <- l.request(ctx, prefix, func(c *client) (err error) {
			page, err = c.ListObjectsV2(l.bucket, prefix, "", token, delimiter, most)
			return err
		})
	}()
	select {
	case err := <-done:
		return page, err
	case <-ctx.Done():
		return minio.ListBucketV2Result{}, ctx.Err()
	}
}
