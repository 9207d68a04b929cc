package s3

import (
	"bufio"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"
)

const (
	// A short read fetches readAhead bytes, and the last few such spans are
	// kept: Parquet reads page headers a little at a time, in several columns at once.
	readAhead = 256 << 10
	keptSpans = 32
	// streamBuffer is the size of each request when a file is read from start to end.
	streamBuffer = 8 << 20
)

// An object is an open file. All of its reads are of the version that was opened.
type object struct {
	files  *Files
	key    string
	entry  entry
	stream *bufio.Reader

	mu    sync.Mutex
	spans []span
}

type span struct {
	start int64
	data  []byte
}

func newObject(files *Files, key string, e entry) *object {
	return &object{files: files, key: key, entry: e}
}

func (o *object) Stat() (fs.FileInfo, error) { return o.entry, nil }

func (o *object) Close() error { return nil }

func (o *object) Read(p []byte) (int, error) {
	if o.stream == nil {
		o.stream = bufio.NewReaderSize(io.NewSectionReader(o, 0, o.entry.size), int(min(o.entry.size, streamBuffer)))
	}
	return o.stream.Read(p)
}

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	n := int(max(0, min(int64(len(p)), o.entry.size-offset)))
	if err := o.fill(p[:n], offset); err != nil {
		return 0, o.files.note(err)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (o *object) fill(p []byte, offset int64) error {
	o.mu.Lock()
	for _, s := range o.spans {
		if s.start <= offset && offset < s.start+int64(len(s.data)) {
			n := copy(p, s.data[offset-s.start:])
			p, offset = p[n:], offset+int64(n)
		}
	}
	o.mu.Unlock()
	if len(p) == 0 {
		return nil
	}
	if len(p) >= readAhead {
		return o.fetch(p, offset)
	}
	// Near the end, where a footer is, the span reaches back instead.
	s := span{max(0, min(offset, o.entry.size-readAhead)), make([]byte, min(readAhead, o.entry.size))}
	if err := o.fetch(s.data, s.start); err != nil {
		return err
	}
	copy(p, s.data[offset-s.start:])
	o.mu.Lock()
	defer o.mu.Unlock()
	o.spans = append(slices.Delete(o.spans, 0, max(0, len(o.spans)+1-keptSpans)), s)
	return nil
}

func (o *object) fetch(p []byte, offset int64) error {
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(p))-1); err != nil {
		return err
	}
	_ = options.SetMatchETag(o.entry.etag) // A server that gives no ETag is not asked for one.
	return o.files.at.fetch(o.files.ctx, o.key, options, func(body io.Reader, _ int64) error {
		_, err := io.ReadFull(body, p)
		return err
	})
}
