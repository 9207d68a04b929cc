package runfolder

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 10 * time.Millisecond

// open locks the folder, and finishes or discards what an earlier write left undone.
func (f folder) open(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(f.join(stateDir), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(f.join(lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	err = AwaitTurn(ctx, string(f), func(ctx context.Context) error {
		_, err := lock.TryLockContext(ctx, lockPoll)
		return err
	})
	// Some network and FUSE file systems have no locks, and one run at a time is still safe there.
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	unlock = func() { _ = lock.Close() }
	if err := f.commit(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// replace stages files and commits them, behind twin if that is not empty.
func (f folder) replace(ctx context.Context, out string, c change, twin folder) error {
	unlock, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	old, err := readManifest(f.join(manifestFile))
	if err != nil {
		return err
	}
	next, err := f.stage(ctx, c.files)
	if err == nil {
		err = f.makeWay(out, c, old, next)
	}
	if err == nil {
		for name, sum := range old {
			_, replaced := next[name]
			listed := slices.ContainsFunc(c.files, func(file File) bool { return file.Name == name })
			if !replaced && (c.update || listed) {
				next[name] = sum
			}
		}
		err = f.seal(ctx, next)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(f.join(stagingDir)))
	}
	if twin != "" && f.holdsOnly(old) && f.standIn(twin, next) == nil {
		return errors.Join(twin.commit(), exchange(string(f), string(twin)))
	}
	return f.commit()
}

// makeWay makes sure that the staged files can take their places, with nothing of the user's lost.
func (f folder) makeWay(out string, c change, old, staged manifest) error {
	var changed []string
	err := f.refuseForeign(out, staged.names(), func(name string, found Sum) bool {
		sum, listed := old[name]
		if listed && sum == found || staged[name] == found {
			return true
		}
		changed = append(changed, name)
		return c.update
	})
	if err := cmp.Or(err, f.notInUse(staged.names())); err != nil {
		return err
	}
	for _, name := range changed {
		spare := SpareName(name, func(name string) bool { return exists(f.join(name)) })
		if err := os.Rename(f.join(name), f.join(spare)); err != nil {
			return err
		}
		c.moved(name, spare)
	}
	return nil
}

func (f folder) stage(ctx context.Context, files []File) (manifest, error) {
	staged := manifest{}
	for _, file := range files {
		if file.Write == nil {
			continue
		}
		sum, err := writeFile(ctx, f.join(path.Join(stagingDir, file.Name)), file.Write)
		if err != nil {
			return nil, err
		}
		staged[file.Name] = sum
	}
	return staged, nil
}

// seal is the point of no return: once next is in place, the staged files will be committed.
func (f folder) seal(ctx context.Context, next manifest) error {
	draft := f.join(path.Join(stagingDir, manifestFile))
	if _, err := writeFile(ctx, draft, func(w io.Writer) error { return json.NewEncoder(w).Encode(next) }); err != nil {
		return err
	}
	return os.Rename(draft, f.join(stagedManifest))
}

// commit moves sealed files into place, and discards unsealed ones. It can be
// interrupted and repeated at any point.
func (f folder) commit() error {
	if !exists(f.join(stagedManifest)) {
		return os.RemoveAll(f.join(stagingDir))
	}
	old, oldErr := readManifest(f.join(manifestFile))
	next, nextErr := readManifest(f.join(stagedManifest))
	if err := errors.Join(oldErr, nextErr); err != nil {
		return err
	}
	staging := folder(f.join(stagingDir))
	if exists(staging.join(Marker)) {
		if err := os.Remove(f.join(Marker)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for name, sum := range old {
		if _, stays := next[name]; !stays {
			if found, ok := f.sum(name); ok && found == sum {
				f.remove(name)
			}
		}
	}
	for _, name := range next.names() {
		if exists(staging.join(name)) {
			if err := place(os.Rename, staging.join(name), f.join(name)); err != nil {
				return err
			}
		}
	}
	if err := os.Rename(f.join(stagedManifest), f.join(manifestFile)); err != nil {
		return err
	}
	return os.RemoveAll(string(staging))
}

// remove deletes a file, and the directories that this leaves empty.
func (f folder) remove(name string) {
	_ = os.Remove(f.join(name))
	for name = path.Dir(name); name != "."; name = path.Dir(name) {
		if info, err := os.Lstat(f.join(name)); err != nil || !info.IsDir() || os.Remove(f.join(name)) != nil {
			return
		}
	}
}

// place renames or links a file, making the directory that it goes to.
func place(move func(from, to string) error, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return move(from, to)
}

func writeFile(ctx context.Context, name string, write func(io.Writer) error) (Sum, error) {
	var sum Sum
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return sum, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return sum, err
	}
	buffer := bufio.NewWriterSize(io.MultiWriter(stoppable(ctx.Err), file, &sum), 1<<16)
	if err = write(buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	return sum, cmp.Or(err, file.Close())
}

// A stoppable is a writer that only fails, once its function does.
type stoppable func() error

func (s stoppable) Write(p []byte) (int, error) { return len(p), s() }
