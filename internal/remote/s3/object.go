package s3

import (
	"bufio"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"
)

const (
	// A short read fetches readAhead bytes, and the latest such spans are kept:
	// a reader comes back to a file's start or footer, and to neighbouring columns.
	readAhead = 256 << 10
	keptBytes = 16 << 20
	keptSpans = 4096
	// streamBuffer is the size of each request when a file is read from start to end.
	streamBuffer = 8 << 20
)

// An object is an open file. All of its reads are of the version that was opened.
type object struct {
	files  *Files
	entry  entry
	stream *bufio.Reader

	stored atomic.Bool            // the server has to be told not to decompress it
	whole  atomic.Pointer[[]byte] // all of it, from a server that ignores ranges
}

type span struct {
	of    version
	start int64
	data  []byte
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
		return 0, err
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (o *object) fill(p []byte, offset int64) error {
	n := o.files.recall(o.entry.version, p, offset)
	p, offset = p[n:], offset+int64(n)
	if len(p) == 0 {
		return nil
	}
	if len(p) >= readAhead {
		return o.fetch(p, offset)
	}
	// Near the end, where a footer is, the span reaches back instead.
	size := min(readAhead, o.entry.size)
	s := span{o.entry.version, min(offset, o.entry.size-size), make([]byte, size)}
	if err := o.fetch(s.data, s.start); err != nil {
		return err
	}
	copy(p, s.data[offset-s.start:])
	o.files.remember(s)
	return nil
}

// recall fills as much of the start of p as was read lately.
func (f *Files) recall(of version, p []byte, offset int64) (n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.spans {
		if at := offset + int64(n) - s.start; s.of == of && at >= 0 && at < int64(len(s.data)) {
			n += copy(p[n:], s.data[at:])
		}
	}
	return n
}

func (f *Files) remember(s span) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.spans, f.kept = append(f.spans, s), f.kept+len(s.data)
	for f.kept > keptBytes || len(f.spans) > keptSpans {
		f.kept -= len(f.spans[0].data)
		f.spans = slices.Delete(f.spans, 0, 1)
	}
}
