package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/causal/causal/internal/base/fault"
)

// A file is bytes that can be read anywhere, and more than once. It holds a
// descriptor only between its first read and a rest, so a folder may have any number.
type file struct {
	name      string
	size      int64
	partition []partitionKey
	row       int // its place among the files listed, where some are skipped
	open      func() (fs.File, error)
	listed    fs.FileInfo // nil for a pipe
	held      bool        // it is being read block by block, and takes no rest

	mu      sync.Mutex
	data    io.ReaderAt
	handle  io.Closer // set when data came from open
	spill   *os.File  // a temporary copy
	failure error     // the first error of the disk or network, which is no fault of the data
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("a position lies before the start of the file")
	}
	if offset >= f.size {
		return 0, io.EOF
	}
	data, err := f.opened()
	n := 0
	if err == nil {
		n, err = data.ReadAt(p, offset)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.failure = err
	}
	return n, err
}

func (f *file) opened() (io.ReaderAt, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.data == nil {
		handle, err := f.open()
		if err != nil {
			return nil, err
		}
		data, ok := handle.(io.ReaderAt)
		if !ok {
			return nil, errors.Join(errors.New("the file system's files do not implement io.ReaderAt"), handle.Close())
		}
		f.data, f.handle = data, handle
	}
	return f.data, nil
}

// rest gives up the descriptor until the next read.
func (f *file) rest() {
	if f.handle != nil && !f.held {
		f.handle.Close()
		f.data, f.handle = nil, nil
	}
}

func (f *file) discard() {
	f.rest()
	if f.spill != nil {
		f.spill.Close()
		os.Remove(f.spill.Name())
	}
}

// fill replaces the file's bytes with all of r: in memory if they are few, and otherwise in a temporary file.
func (f *file) fill(r io.Reader) error {
	const inMemory = 32 << 20
	var start bytes.Buffer
	size, err := io.CopyN(&start, r, inMemory)
	var data io.ReaderAt = bytes.NewReader(start.Bytes())
	var spill *os.File
	if err == nil {
		if spill, err = os.CreateTemp("", "causal-input-"); err == nil {
			os.Remove(spill.Name()) // Where an open file can lose its name, not even a kill leaves it behind.
			size, err = io.Copy(spill, io.MultiReader(&start, r))
			data = spill
		}
	}
	f.discard()
	f.data, f.spill, f.size = data, spill, size
	if errors.Is(err, io.EOF) {
		return nil
	}
	if _, disk := errors.AsType[*fs.PathError](err); disk {
		f.failure = err
	}
	return err
}

// guard runs work, which decodes f, and says whose fault any failure is.
// Libraries panic on damaged files, so a panic is the file's fault too.
func (f *file) guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				err = fmt.Errorf("%v", cause)
			}
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		switch {
		case err == nil, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		case f.failure != nil:
			err = fmt.Errorf("reading %s: %w", f.name, f.failure)
		case !errors.Is(err, fault.ErrInput):
			err = fault.New("the file is damaged or cut short (%.200v)", err).At("%s", f.name).
				Try("copy or export it again")
		}
	}()
	return work()
}

// A stream is a file's bytes from the start, decompressed.
type stream struct {
	io.Reader
	file       *file
	raw        *io.SectionReader
	compressed bool
	delivered  int64
	close      func()
}

func (f *file) stream() (*stream, error) {
	s := &stream{file: f, raw: io.NewSectionReader(f, 0, f.size), compressed: true, close: func() {}}
	magic := make([]byte, 10)
	if _, err := f.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var err error
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		s.Reader, err = gzip.NewReader(bufio.NewReaderSize(s.raw, 1<<16))
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(magic, []byte("\x50\x2a\x4d\x18")):
		var z *zstd.Decoder
		buffered := bufio.NewReaderSize(s.raw, 1<<16)
		z, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<28))
		s.Reader, s.close = z, z.Close
	case bytes.HasPrefix(magic, []byte("BZh")) && string(magic[4:]) == "1AY&SY":
		s.Reader = bzip2.NewReader(bufio.NewReaderSize(s.raw, 1<<16))
	default:
		s.Reader, s.compressed = s.raw, false
	}
	return s, err
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.delivered += int64(n)
	if tooMuch := s.file.checkExpansion(s.delivered, s.consumed()); tooMuch != nil {
		return 0, tooMuch
	}
	return n, err
}

func (s *stream) consumed() int64 {
	position, _ := s.raw.Seek(0, io.SeekCurrent)
	return position
}

// total estimates the length of the whole stream from what has been read of it.
func (s *stream) total() float64 {
	return float64(s.file.size) * float64(s.delivered) / float64(max(1, s.consumed()))
}

func (f *file) checkExpansion(expanded, compressed int64) error {
	if expanded > minExpanded && expanded/maxExpansion > compressed {
		const tooLarge = "the data expands to more than %d times its compressed size, which is the limit"
		return fault.New(tooLarge, maxExpansion).At("%s", f.name).
			Try("if the file is sound, save it without compression")
	}
	return nil
}

// head returns up to n of the first bytes, decompressed.
func (f *file) head(n int64) ([]byte, error) {
	s, err := f.stream()
	if err != nil {
		return nil, err
	}
	defer s.close()
	return io.ReadAll(io.LimitReader(s, n))
}

// decompress makes a compressed file readable anywhere, for the formats that are not streams.
func (f *file) decompress() error {
	s, err := f.stream()
	if err != nil {
		return err
	}
	defer s.close()
	if !s.compressed {
		return nil
	}
	return f.fill(s)
}
