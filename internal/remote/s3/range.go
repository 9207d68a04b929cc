package s3

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/fault"
)

// mostWhole is the largest object that is held in memory, where a server gives no ranges.
const mostWhole = 1 << 30

var (
	errChanged = errors.New("the object changed while it was read\nhint: run again when its writer has finished")
	errLength  = errors.New("the server's answer is not of the length that it should have")
)

// fetch fills p with the bytes from offset of the version that was opened, or fails.
func (o *object) fetch(p []byte, offset int64) error {
	return o.files.at.request(o.files.ctx, o.entry.key, func(c *client) error {
		stored := o.stored.Load()
		err := o.fetchOnce(c, p, offset, stored)
		if !stored && errors.Is(err, fault.ErrInput) {
			o.stored.Store(true)
			err = o.fetchOnce(c, p, offset, true)
		}
		response := minio.ToErrorResponse(err)
		if response.Code == minio.NoSuchKey || response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
			return errChanged
		}
		return err
	})
}

func (o *object) fetchOnce(c *client, p []byte, offset int64, stored bool) error {
	if whole := o.whole.Load(); whole != nil {
		copy(p, (*whole)[offset:])
		return nil
	}
	var options minio.GetObjectOptions
	if stored {
		options = asStored()
	}
	wanted := fmt.Sprintf("%d-%d", offset, offset+int64(len(p))-1)
	options.Set("Range", "bytes="+wanted)
	body, info, header, err := c.GetObject(o.files.ctx, o.files.at.bucket, o.entry.key, options)
	if err != nil {
		return err
	}
	defer body.Close()
	given, total, ranged := strings.Cut(header.Get("Content-Range"), "/")
	// The version is compared here, since some servers ignore If-Match and some refuse it.
	changed := !o.entry.isVersion(info) || ranged && total != "*" && total != fmt.Sprint(o.entry.size)
	switch {
	case changed && (ranged || stored):
		return errChanged
	case changed: // A decompressed copy may have an ETag of its own.
		return o.notAsStored()
	case !ranged:
		return o.keepWhole(body, p, offset)
	case given != "bytes "+wanted:
		return fmt.Errorf("the server was asked for bytes %s, and gave %q", wanted, given)
	}
	return readExactly(body, p)
}

// keepWhole takes the answer of a server that ignored the range.
func (o *object) keepWhole(body io.Reader, p []byte, offset int64) error {
	if o.entry.size > mostWhole {
		return fault.New("the server gives no part of this object, and the whole is over the limit of 1 GiB").
			At("%s", o.files.at.url(o.entry.key)).Try("download it, and give the file")
	}
	whole := make([]byte, o.entry.size)
	err := readExactly(body, whole)
	if errors.Is(err, errLength) {
		return o.notAsStored()
	} else if err == nil {
		o.whole.Store(&whole)
		copy(p, whole[offset:])
	}
	return err
}

func (o *object) notAsStored() error {
	return fault.New("the server does not give this object as it is stored, and may be decompressing it").
		At("%s", o.files.at.url(o.entry.key)).
		Try("store it without a Content-Encoding, or download it and give the file")
}

// readExactly fills p with all of r. It tells a body of another length from one that broke off.
func readExactly(r io.Reader, p []byte) (err error) {
	for n := 0; len(p) > 0 && err == nil; p = p[n:] {
		n, err = r.Read(p)
	}
	var more int64
	if err == nil {
		more, err = io.CopyN(io.Discard, r, 1)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(p) > 0 || more > 0:
		return errLength
	}
	return nil
}
