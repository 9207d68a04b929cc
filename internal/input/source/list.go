package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// A partitionKey is a column whose value, for one file, is in a folder's name.
type partitionKey struct{ name, value string }

// disk is the machine's files under the names that a user types, which [os.DirFS] would refuse.
type disk struct{}

func (disk) Open(name string) (fs.File, error)          { return os.Open(name) }
func (disk) Stat(name string) (fs.FileInfo, error)      { return os.Stat(name) }
func (disk) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }
func (disk) Glob(pattern string) ([]string, error)      { return filepath.Glob(pattern) }

// A lister finds the files of a location.
type lister struct {
	*reading
	system     fs.FS
	root       string // the part of the location above any partition folder
	files      []*file
	skipped    []string
	unfinished []string // what a writer has not committed, or has replaced

	listings map[string][]fs.DirEntry // of the folders that have been read
	above    map[string]bool          // whether a path above the root exists
}

func newLister(r *reading) *lister {
	l := &lister{
		reading: r, system: r.FS, root: filepath.ToSlash(r.location),
		listings: map[string][]fs.DirEntry{}, above: map[string]bool{},
	}
	if r.FS == nil {
		l.system = disk{}
	} else if remote, ok := r.FS.(interface{ Locate(url string) string }); ok {
		l.root = remote.Locate(r.location) // Messages keep the URL.
	} else {
		l.root = path.Clean(l.root)
	}
	return l
}

// list returns the data files of the location, in order.
func (l *lister) list(ctx context.Context) ([]*file, error) {
	if l.location == "-" {
		l.location = "standard input"
		if l.Stdin == nil {
			l.Stdin = os.Stdin
		}
		return spool(l.location, l.Stdin)
	}
	info, err := fs.Stat(l.system, l.root)
	switch {
	case err == nil && info.IsDir():
		l.root = l.join(l.root)
		err = l.walk(ctx, l.root, nil)
	case err == nil && !info.Mode().IsRegular():
		return l.pipe()
	case err == nil:
		return l.single(info)
	case strings.ContainsAny(l.root, "*?["):
		err = l.glob(ctx)
	case fault.Absent(err):
		err = l.notFound()
	}
	if err != nil {
		return nil, err
	}
	return l.finish()
}

// single takes the one file that was named.
func (l *lister) single(info fs.FileInfo) ([]*file, error) {
	l.files = []*file{l.file(l.root, info)}
	if err := l.keepCommitted(); err != nil {
		return nil, err
	}
	if len(l.files) == 0 {
		return nil, fault.New("its writer never committed this file, or has replaced it").At("%s", l.location).
			Try("give its folder, to read the files that count")
	}
	return l.files, nil
}

func spool(name string, r io.Reader) ([]*file, error) {
	f := &file{name: name}
	if err := f.fill(r); err != nil {
		f.discard()
		return nil, err
	}
	return []*file{f}, nil
}

// pipe reads a named pipe, such as a shell's process substitution.
func (l *lister) pipe() ([]*file, error) {
	pipe, err := l.system.Open(l.root)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	if info, err := pipe.Stat(); err == nil && info.Mode()&fs.ModeDevice != 0 {
		return nil, fault.New("this is a device, not a data file").At("%s", l.location).In("data").
			Try("give - to read standard input")
	}
	return spool(l.location, pipe)
}

func (l *lister) file(name string, info fs.FileInfo) *file {
	open := func() (fs.File, error) { return l.system.Open(name) }
	return &file{name: name, size: info.Size(), open: open, listed: info}
}

// join is [path.Join], but keeps the start of a Windows path such as //server/share or C:/.
func (l *lister) join(parts ...string) string {
	if l.FS != nil {
		return path.Join(parts...)
	}
	return filepath.ToSlash(filepath.Join(parts...))
}

func (l *lister) notFound() error {
	problem := fault.New("there is no file or folder %q", l.location).In("data")
	entries, _ := fs.ReadDir(l.system, path.Dir(l.root))
	names := num.Map(len(entries), func(i int) string { return entries[i].Name() })
	if nearest := fault.Nearest(path.Base(l.root), names); nearest != "" {
		return problem.Try("did you mean %q?", path.Join(path.Dir(l.root), nearest))
	}
	return problem
}

func (l *lister) glob(ctx context.Context) error {
	// The folders that exist are taken as they are named, since one may be "Reports [2024]".
	pattern, literal := l.join(l.root), 0
	for i, c := range pattern {
		if c == '/' && strings.Contains(pattern[literal:i], "[") {
			if info, err := fs.Stat(l.system, pattern[:i]); err == nil && info.IsDir() {
				literal = i
			}
		}
	}
	matches, err := fs.Glob(l.system, strings.ReplaceAll(pattern[:literal], "[", "[[]")+pattern[literal:])
	malformed := errors.Is(err, path.ErrBadPattern) || errors.Is(err, filepath.ErrBadPattern)
	if malformed || err == nil && len(matches) == 0 {
		return fault.New("no file matches %q", l.location).In("data").
			Try("* stands for part of one name; give a folder to read everything below it")
	}
	l.root = l.join(pattern[:literal+strings.IndexAny(pattern[literal:]+"*", "*?[")]+"x", "..")
	for _, match := range matches {
		if match = filepath.ToSlash(match); err == nil && !l.strays(pattern, match) {
			err = l.visit(ctx, match, nil, nil)
		}
	}
	return err
}

// strays reports whether a wildcard led a match through a folder that a walk would not enter.
func (l *lister) strays(pattern, match string) bool {
	for match != path.Dir(match) {
		pattern, match = path.Dir(pattern), path.Dir(match)
		if !hidden(path.Base(pattern)) && l.passesOver(match) {
			return true
		}
	}
	return false
}

// hidden reports whether a name is that of a marker, checksum, lock or working folder.
func hidden(base string) bool {
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$") || strings.HasSuffix(base, "$folder$") ||
		strings.HasPrefix(base, "_") && !strings.Contains(base, "=") && formatOf(base) == nil
}

// passesOver reports whether a path is hidden, and remembers one that holds unfinished work.
func (l *lister) passesOver(name string) bool {
	if path.Base(name) == "_temporary" && !slices.Contains(l.unfinished, "_temporary") {
		l.unfinished = append(l.unfinished, "_temporary")
	}
	return hidden(path.Base(name))
}

// entries lists a folder, once.
func (l *lister) entries(folder string) (entries []fs.DirEntry, err error) {
	entries, known := l.listings[folder]
	if !known {
		entries, err = fs.ReadDir(l.system, folder)
		l.listings[folder] = entries
	}
	return entries, err
}

func (l *lister) walk(ctx context.Context, folder string, above []fs.FileInfo) error {
	entries, err := l.entries(folder)
	for _, entry := range entries {
		if err == nil {
			err = l.visit(ctx, l.join(folder, entry.Name()), entry, above)
		}
	}
	return err
}

// visit adds a file, or all that is in a folder, unless it is one of the
// markers, checksums and locks that writers leave beside their data.
func (l *lister) visit(ctx context.Context, name string, entry fs.DirEntry, above []fs.FileInfo) (err error) {
	base := path.Base(name)
	if l.passesOver(name) {
		return nil
	}
	var info fs.FileInfo
	if entry != nil && entry.Type().IsRegular() {
		info, err = entry.Info()
	} else {
		info, err = fs.Stat(l.system, name)
	}
	switch {
	case err != nil:
		return err
	case len(l.files) >= maxFiles:
		return fault.New("there are more than %s files, which is the limit", num.Count(maxFiles)).At("%s", l.location)
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return fault.New("this link leads to a folder that holds it").At("%s", name)
	case info.IsDir():
		return l.walk(ctx, name, append(above, info))
	case !info.Mode().IsRegular() || strings.HasPrefix(base, "_") || notData(base):
		l.skipped = append(l.skipped, base)
	case inProgress(base):
		l.unfinished = append(l.unfinished, base)
	default:
		l.files = append(l.files, l.file(name, info))
	}
	return ctx.Err()
}

// These are the files that lie beside data in its folder.
var (
	companionExtensions = []string{
		".crc", ".md5", ".sha1", ".sha256",
		".md", ".yaml", ".yml", ".pdf", ".html", ".png", ".log", ".ini", ".db", ".py", ".r", ".do",
	}
	companionNames = []string{"manifest", "manifest.json", "md5sums", "sha256sums"}
)

func notData(base string) bool {
	base = strings.ToLower(base)
	return strings.HasPrefix(base, "readme") || strings.HasPrefix(base, "license") ||
		strings.Contains(base, ".metadata.json") ||
		slices.Contains(companionExtensions, path.Ext(base)) || slices.Contains(companionNames, base)
}

// gapFolders are what Hive, DuckDB and pandas call the partition of missing values.
var gapFolders = []string{"__HIVE_DEFAULT_PARTITION__", "NULL", "nan"}

func (l *lister) finish() ([]*file, error) {
	if err := l.keepCommitted(); err != nil {
		return nil, err
	}
	if len(l.files) == 0 {
		problem := fault.New("there are no data files in %q", l.location).In("data")
		if len(l.unfinished) > 0 {
			return nil, problem.Try("its writer has not committed %s", fault.List(l.unfinished))
		}
		return nil, problem
	}
	slices.SortFunc(l.files, func(a, b *file) int {
		return cmp.Or(naturally(a.name, b.name), cmp.Compare(a.name, b.name))
	})
	for _, f := range l.files {
		for folder := range strings.SplitSeq(path.Dir(strings.TrimPrefix(f.name, l.root+"/")), "/") {
			if name, value, ok := strings.Cut(folder, "="); ok && name != "" {
				if value = unescape(value); slices.Contains(gapFolders, value) {
					value = ""
				}
				f.partition = append(f.partition, partitionKey{unescape(name), value})
			}
		}
	}
	return l.files, nil
}

func (l *lister) noteSkipped() {
	if len(l.skipped) > 0 {
		l.note("Skipped as not data: %s.", fault.List(l.skipped))
	}
	if len(l.unfinished) > 0 {
		l.note("Skipped as unfinished or replaced by their writer: %s.", fault.List(l.unfinished))
	}
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// naturally compares names with their runs of digits as numbers, so that part.2 precedes part.10.
func naturally(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		order := cmp.Compare(a[0], b[0])
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		} else {
			restA, restB = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(a, b)
}
