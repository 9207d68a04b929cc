package runfolder

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A folder's twin is a hidden directory beside it, through which a whole run
// appears in one step. A new folder is written as the twin and then renamed.
// For an existing one, the twin is filled with links to the new run, and stands
// in under the folder's name while the folder itself is changed. The two then
// trade places again, so the folder keeps its identity: its owner and
// permissions, and any shell that is in it.

// reserveTwin returns the folder's twin, which is empty if there can be none.
// A lock on the parent directory keeps it for one write at a time.
func (f folder) reserveTwin(ctx context.Context) (twin folder, release func()) {
	parent, base := filepath.Split(string(f))
	if !canExchange || base == "" || os.MkdirAll(parent, 0o777) != nil {
		return "", func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	lock := flock.New(parent, flock.SetFlag(os.O_RDONLY))
	if locked, _ := lock.TryLockContext(ctx, lockPoll); !locked {
		return "", func() {}
	}
	twin = folder(filepath.Join(parent, "."+base+".causal-twin"))
	twin.discard()
	if os.Mkdir(string(twin), 0o777) != nil {
		_ = lock.Close()
		return "", func() {}
	}
	return twin, func() {
		twin.discard()
		_ = lock.Close()
	}
}

// discard removes a twin, unless a file that no run wrote has strayed into it.
func (f folder) discard() {
	if info, err := os.Lstat(string(f)); err != nil || !info.IsDir() {
		return
	}
	for _, list := range []string{manifestFile, stagedManifest} {
		files, _ := readManifest(f.join(list))
		for name := range files {
			f.remove(name)
		}
	}
	_ = os.RemoveAll(f.join(stateDir))
	_ = os.Remove(string(f))
}

// create writes a folder that does not exist yet.
func (f folder) create(ctx context.Context, out string, c change, twin folder) error {
	if err := twin.replace(ctx, out, c, ""); err != nil {
		return err
	}
	if os.Rename(string(twin), string(f)) == nil {
		return nil
	}
	// Someone made the folder meanwhile.
	c.files = slices.DeleteFunc(slices.Clone(c.files), func(file File) bool { return file.Write == nil })
	for i, file := range c.files {
		c.files[i] = File{Name: file.Name, Write: func(w io.Writer) error {
			written, err := os.Open(twin.join(file.Name))
			if err != nil {
				return err
			}
			defer written.Close()
			_, err = io.Copy(w, written)
			return err
		}}
	}
	return f.replace(ctx, out, c, "")
}

// holdsOnly reports whether every file in the folder is listed, and every directory leads to one.
func (f folder) holdsOnly(files manifest) bool {
	return fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if name == stateDir {
			return fs.SkipDir
		}
		for listed, sum := range files {
			if entry.IsDir() && strings.HasPrefix(listed, name+"/") {
				return nil
			}
			if listed == name {
				if found, ok := f.sum(name); ok && found == sum {
					return nil
				}
			}
		}
		return fs.ErrExist
	}) == nil
}

// standIn links the sealed run into twin, and exchanges twin with the folder.
// The lock is linked too, so that it holds under either name.
func (f folder) standIn(twin folder, next manifest) error {
	info, err := os.Stat(string(f))
	if err != nil {
		return err
	}
	if err := os.Chmod(string(twin), info.Mode()); err != nil {
		return err
	}
	if err := place(os.Link, f.join(stagedManifest), twin.join(manifestFile)); err != nil {
		return err
	}
	for _, name := range append(next.names(), lockFile) {
		from := f.join(path.Join(stagingDir, name))
		if !exists(from) {
			from = f.join(name)
		}
		if err := place(os.Link, from, twin.join(name)); err != nil {
			return err
		}
	}
	return exchange(string(f), string(twin))
}
