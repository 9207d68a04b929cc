package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/fault"
)

// Files is a bucket as a file system, in which a prefix is a directory. Its
// files implement io.ReaderAt, and read by range.
//
// A key may have parts that no file's name can: the empty one of a doubled slash, "." and "..".
// What is below such a part is listed in the directory above it.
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
	return &Files{ctx: ctx, at: l, known: map[string]entry{".": {name: ".", prefixes: []string{""}}}}
}

// Locate returns the path in the bucket of the URL that it was opened by.
func (f *Files) Locate(string) string { return nameOf(f.at.path) }

func nameless(part string) bool { return part == "" || part == "." || part == ".." }

func nameOf(key string) string {
	return cmp.Or(path.Join(slices.DeleteFunc(strings.Split(key, "/"), nameless)...), ".")
}

// keyOf returns the key of a name that no listing gave. Where the URL has nameless
// parts, it is spelled as the URL is, unless the bucket has nothing by that spelling.
func (f *Files) keyOf(name string) (string, error) {
	parts := strings.Split(strings.TrimRight(f.at.typed, "/"), "/")
	for n := len(parts) - 1; n > 0; n-- {
		typed := strings.Join(parts[:n], "/") + "/"
		rest, below := strings.CutPrefix(name+"/", strings.TrimPrefix(nameOf(typed)+"/", "./"))
		if below && nameless(parts[n-1]) {
			held, err := f.at.holds(f.ctx, typed+strings.TrimSuffix(rest, "/"))
			if held || err != nil {
				return strings.TrimSuffix(typed+rest, "/"), err
			}
		}
	}
	return name, nil
}

// Glob implements fs.GlobFS. Left to itself, fs.Glob would take a listing that
// failed for an empty one, and some of the data would be missing.
func (f *Files) Glob(pattern string) ([]string, error) {
	f.mu.Lock()
	f.failure = nil // An earlier one, such as a refused look above the data, has been judged by its caller.
	f.mu.Unlock()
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
		return nil, f.note(err)
	}
	if e.rival != "" {
		return nil, fault.New("the keys %q and %q are one path in a folder, so it is unclear which is meant",
			e.key, e.rival).At("%s", f.at.url("")).Try("delete or rename one of them")
	}
	return &object{files: f, entry: e}, nil
}

func (f *Files) find(name string) (entry, error) {
	if !fs.ValidPath(name) {
		return entry{}, &fs.PathError{Op: "open", Path: f.at.url(name), Err: fs.ErrNotExist}
	}
	e, ok := f.listed(name)
	if ok {
		return e, nil
	}
	key, err := f.keyOf(name)
	if err != nil {
		return entry{}, err
	}
	info, err := f.at.stat(f.ctx, key)
	folderMeant := name == f.Locate("") && strings.HasSuffix(f.at.typed, "/")
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return entry{}, err
	case info.Size < 0:
		return entry{}, (&object{files: f, entry: newEntry(info)}).notAsStored()
	case info.Size > 0 && !folderMeant: // Some servers show a prefix as an empty object.
		return newEntry(info), nil
	}
	held, listErr := f.at.holds(f.ctx, key+"/")
	if held || listErr != nil {
		return newEntry(minio.ObjectInfo{Key: key + "/"}), listErr
	}
	return newEntry(info), err
}

func (f *Files) listed(name string) (entry, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e, ok := f.known[name]
	return e, ok
}

// ReadDir implements fs.ReadDirFS.
func (f *Files) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, _ := f.listed(name)
	if !dir.IsDir() {
		key, err := f.keyOf(name)
		if err != nil {
			return nil, f.note(err)
		}
		dir.prefixes = []string{key + "/"}
	}
	found := map[string]entry{}
	for _, prefix := range dir.prefixes {
		err := f.gather(found, prefix)
		if err != nil {
			return nil, f.note(err)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var entries []fs.DirEntry
	for _, base := range slices.Sorted(maps.Keys(found)) {
		f.known[path.Join(name, base)] = found[base]
		entries = append(entries, fs.FileInfoToDirEntry(found[base]))
	}
	return entries, nil
}

// gather adds what is directly under prefix to found, by name.
func (f *Files) gather(found map[string]entry, prefix string) error {
	objects, err := f.at.list(f.ctx, prefix, false)
	for _, object := range objects {
		part, isPrefix := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/")
		switch {
		case err != nil:
			return err
		case !nameless(part):
			found[part] = found[part].merge(newEntry(object))
		case isPrefix:
			err = f.gather(found, object.Key)
		} // What is left is the empty object that a console makes for a folder.
	}
	return err
}

// A version is an object at one time.
type version struct {
	key, etag string
	size      int64
	modified  int64 // in seconds, which is all that a header gives
}

func (v version) isVersion(info minio.ObjectInfo) bool {
	if v.etag == "" || info.ETag == "" {
		return v.modified == info.LastModified.Unix()
	}
	bare := func(etag string) string { return strings.Trim(strings.TrimPrefix(etag, "W/"), `"`) }
	return bare(v.etag) == bare(info.ETag)
}

// An entry is the fs.FileInfo of an object, or of the prefixes that make up a directory.
type entry struct {
	version
	name     string
	prefixes []string
	rival    string // another key of the same name
}

func newEntry(info minio.ObjectInfo) entry {
	e := entry{name: path.Base(info.Key), version: version{info.Key, info.ETag, info.Size, info.LastModified.Unix()}}
	if strings.HasSuffix(info.Key, "/") {
		e.prefixes = []string{info.Key}
	}
	return e
}

// merge returns the entry for two of one name. An empty object gives way, as it holds no rows.
func (e entry) merge(other entry) entry {
	switch {
	case e.key == other.key:
	case e.IsDir() && other.IsDir():
		e.prefixes = append(e.prefixes, other.prefixes...)
	case !e.IsDir() && e.size == 0:
		return other
	case e.IsDir() && other.size > 0:
		return other.merge(e)
	case other.IsDir() || other.size > 0:
		e.rival = other.key
	}
	return e
}

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return e.size }
func (e entry) IsDir() bool        { return e.prefixes != nil }
func (e entry) ModTime() time.Time { return time.Time{} }
func (e entry) Sys() any           { return nil }

func (e entry) Mode() fs.FileMode {
	if e.IsDir() {
		return fs.ModeDir | 0o555
	}
	return 0o444
}
