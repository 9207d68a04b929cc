package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

// Files is a bucket as a file system, in which a prefix is a directory. Its
// files implement io.ReaderAt, and read by range.
type Files struct {
	ctx context.Context
	at  *Location

	mu      sync.Mutex
	known   map[string]entry // from listings, so that opening a listed file asks nothing
	failure error
	spans   []span // the latest last
	kept    int    // their bytes
}

// Files returns the location's bucket.
func (l *Location) Files(ctx context.Context) *Files {
	return &Files{ctx: ctx, at: l, known: map[string]entry{".": {name: ".", dir: true}}}
}

// Locate returns the path in the bucket of the URL that it was opened by.
func (f *Files) Locate(string) string { return path.Clean(f.at.path) }

// Glob implements fs.GlobFS. Left to itself, fs.Glob would take a listing that
// failed for an empty one, and some of the data would be missing.
func (f *Files) Glob(pattern string) ([]string, error) {
	matches, err := fs.Glob(struct{ fs.ReadDirFS }{f}, pattern)
	f.mu.Lock()
	defer f.mu.Unlock()
	return matches, cmp.Or(err, f.failure)
}

// note remembers a request that failed, other than for a missing object.
func (f *Files) note(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure == nil && !errors.Is(err, fs.ErrNotExist) {
		f.failure = err
	}
	return err
}

// Open implements fs.FS.
func (f *Files) Open(name string) (fs.File, error) {
	e, err := f.find(name)
	if err != nil {
		return nil, err
	}
	return &object{files: f, key: name, entry: e}, nil
}

func (f *Files) find(name string) (entry, error) {
	if !fs.ValidPath(name) {
		return entry{}, &fs.PathError{Op: "open", Path: f.at.url(name), Err: fs.ErrNotExist}
	}
	f.mu.Lock()
	e, ok := f.known[name]
	f.mu.Unlock()
	if ok {
		return e, nil
	}
	info, err := f.at.stat(f.ctx, name)
	if err == nil && info.Size > 0 { // Some servers show a prefix as an empty object.
		return newEntry(info), nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entry{}, f.note(err)
	}
	firstBelow := minio.ListObjectsOptions{Prefix: name + "/", MaxKeys: 1}
	for object := range f.at.client.ListObjectsIter(f.ctx, f.at.bucket, firstBelow) {
		return entry{name: path.Base(name), dir: true}, f.note(f.at.explain(name, object.Err))
	}
	return newEntry(info), err
}

// ReadDir implements fs.ReadDirFS.
func (f *Files) ReadDir(name string) ([]fs.DirEntry, error) {
	prefix := strings.TrimPrefix(name+"/", "./")
	objects, err := f.at.list(f.ctx, prefix, false)
	if err != nil {
		return nil, f.note(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var entries []fs.DirEntry
	for _, object := range objects {
		if object.Key != prefix { // Consoles make a folder as an empty object.
			e := newEntry(object)
			f.known[prefix+e.name] = e
			entries = append(entries, fs.FileInfoToDirEntry(e))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// An entry is the fs.FileInfo of an object or a prefix.
type entry struct {
	name, etag string
	size       int64
	dir        bool
}

func newEntry(info minio.ObjectInfo) entry {
	return entry{name: path.Base(info.Key), etag: info.ETag, size: info.Size, dir: strings.HasSuffix(info.Key, "/")}
}

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return e.size }
func (e entry) IsDir() bool        { return e.dir }
func (e entry) ModTime() time.Time { return time.Time{} }
func (e entry) Sys() any           { return nil }

func (e entry) Mode() fs.FileMode {
	if e.dir {
		return fs.ModeDir | 0o555
	}
	return 0o444
}
