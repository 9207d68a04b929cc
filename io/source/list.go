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
	system  fs.FS
	root    string // the part of the location above any partition folder
	files   []*file
	skipped []string
}

// list returns the data files of the location, in order.
func (r *reading) list(ctx context.Context) ([]*file, error) {
	if r.location == "-" {
		r.location = "standard input"
		if r.Stdin == nil {
			r.Stdin = os.Stdin
		}
		return spool(r.location, r.Stdin)
	}
	l := &lister{reading: r, system: r.FS, root: filepath.ToSlash(r.location)}
	if r.FS == nil {
		l.system = disk{}
	} else if remote, ok := r.FS.(interface{ Locate(url string) string }); ok {
		l.root = remote.Locate(r.location) // Messages keep the URL.
	} else {
		l.root = path.Clean(l.root)
	}
	info, err := fs.Stat(l.system, l.root)
	switch {
	case err == nil && info.IsDir():
		l.root = l.join(l.root)
		err = l.walk(ctx, l.root, nil)
	case err == nil && !info.Mode().IsRegular():
		return l.pipe()
	case err == nil:
		return []*file{l.file(l.root, info)}, nil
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
	return &file{name: name, size: info.Size(), open: func() (fs.File, error) { return l.system.Open(name) }}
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
		if err == nil {
			err = l.visit(ctx, filepath.ToSlash(match), nil, nil)
		}
	}
	return err
}

func (l *lister) walk(ctx context.Context, folder string, above []fs.FileInfo) error {
	entries, err := fs.ReadDir(l.system, folder)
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
	if base == "_delta_log" || base == ".hoodie" || strings.HasSuffix(base, ".metadata.json") {
		return fault.New("this is a Delta, Hudi or Iceberg table, whose folder also holds rows that were deleted").
			At("%s", l.location).Try("export the table's current rows as Parquet")
	}
	if strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$") || strings.HasSuffix(base, "$folder$") ||
		strings.HasPrefix(base, "_") && !strings.Contains(base, "=") && formatOf(base) == nil {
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
		l.skipped = append(l.skipped, name)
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
		slices.Contains(companionExtensions, path.Ext(base)) || slices.Contains(companionNames, base)
}

func (l *lister) finish() ([]*file, error) {
	if len(l.files) == 0 {
		return nil, fault.New("there are no data files in %q", l.location).In("data")
	}
	if len(l.skipped) > 0 {
		names := num.Map(len(l.skipped), func(i int) string { return path.Base(l.skipped[i]) })
		l.note("Skipped as not data: %s.", fault.List(names))
	}
	slices.SortFunc(l.files, func(a, b *file) int {
		return cmp.Or(naturally(a.name, b.name), cmp.Compare(a.name, b.name))
	})
	for _, f := range l.files {
		for folder := range strings.SplitSeq(path.Dir(strings.TrimPrefix(f.name, l.root+"/")), "/") {
			if name, value, ok := strings.Cut(folder, "="); ok && name != "" {
				value = strings.TrimPrefix(unescape(value), "__HIVE_DEFAULT_PARTITION__")
				f.partition = append(f.partition, partitionKey{unescape(name), value})
			}
		}
	}
	return l.files, nil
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
