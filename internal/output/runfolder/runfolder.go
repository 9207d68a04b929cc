// Package runfolder replaces the files of a run in an output folder, all or
// nothing, and leaves every other file there alone.
//
// The folder's hidden .causal directory holds a lock and a manifest of the files
// that runs wrote. A write takes the lock and puts its files in a staging
// directory, with their manifest last. Until then nothing else has changed, so
// a crash or a full disk costs nothing. From then on only renames remain, and
// whoever next takes the lock finishes them.
//
// The renames take results.json away first and bring it back last, so a folder
// that has that file is whole. Where the system can exchange two directories and
// the folder holds nothing but a run, readers do not see even that gap: see swap.go.
package runfolder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/causal/causal/internal/base/fault"
)

// Marker is the file whose presence says that a folder is whole.
const Marker = "results.json"

// Standard lists the files that every run of a study writes, beside its plots.
var Standard = []string{Marker, "report.html", "report.md", "estimates.csv", "rows.parquet", "study.yaml", "run.json"}

// A File is one artifact.
type File struct {
	Name  string // relative to the folder, with forward slashes
	Write func(io.Writer) error
}

// Bytes returns a File with those contents.
func Bytes(name string, data []byte) File {
	return File{Name: name, Write: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// Keep returns a File that stays as it is, where it would have gone with the earlier run.
func Keep(name string) File { return File{Name: name} }

// Check returns the error that writing files of those names would meet, as far
// as it is known in advance. Without names, it checks the [Standard] ones and the earlier run's tables.
func Check(ctx context.Context, out string, names ...string) error {
	dir, err := resolve(out)
	if err != nil {
		return err
	}

	if exists(dir.join(stateDir)) {
		unlock, err := dir.open(ctx)
		if err != nil {
			return describe(out, err)
		}
		defer unlock()
	}
	old, err := readManifest(dir.join(manifestFile))
	if err != nil {
		return describe(out, err)
	}
	if len(names) == 0 {
		// People edit the tables, or have them open, and should hear of it before the run and not after.
		isOther := func(name string) bool { return !strings.HasPrefix(name, "tables/") }
		names = slices.Concat(Standard, slices.DeleteFunc(old.names(), isOther))
	}
	unchanged := func(name string, found Sum) bool { return old[name] == found }
	if err := dir.refuseForeign(out, names, unchanged); err != nil {
		return err
	}
	return describe(out, errors.Join(dir.probe(), dir.notInUse(names)))
}

// Write makes files the run in the folder out, which it creates if need be.
// The earlier run's files go, unless someone has changed them.
func Write(ctx context.Context, out string, files []File) error {
	return write(ctx, out, change{files: files})
}

// Update adds or replaces some files of the run in dir, and keeps the others. A file in the
// way that no run wrote, or that changed since, gets a [SpareName], and moved is told of it.
func Update(ctx context.Context, dir string, files []File, moved func(from, to string)) error {
	return write(ctx, dir, change{files, true, moved})
}

// A change is what one Write or Update does to a folder.
type change struct {
	files  []File
	update bool
	moved  func(from, to string)
}

// Read returns one file of the run in dir. It waits for a write in progress.
func Read(ctx context.Context, dir, name string) ([]byte, error) {
	if f, err := resolve(dir); err == nil && exists(f.join(stagedManifest)) {
		if unlock, err := f.open(ctx); err == nil { // A folder that is read-only is read as it stands.
			defer unlock()
		}
	}
	data, err := os.ReadFile(folder(dir).join(name))
	if fault.Absent(err) {
		return nil, NoRun(dir, name)
	}
	return data, err
}

// NoRun is the error for a folder that lacks a run's file.
func NoRun(dir, name string) error {
	return fault.New("there is no %s, so this is not the folder of a finished run", name).At("%s", dir).
		Try("name the folder that `causal run` wrote, which is causal-out by default")
}

func write(ctx context.Context, out string, c change) error {
	for _, file := range c.files {
		if file.Write != nil && !validName(file.Name) {
			return fmt.Errorf("internal error, please report it: %q cannot name an artifact", file.Name)
		}
	}
	dir, err := resolve(out)
	if err != nil {
		return err
	}
	twin, release := dir.reserveTwin(ctx)
	defer release()
	if twin == "" || exists(string(dir)) {
		return describe(out, dir.replace(ctx, out, c, twin))
	}
	return describe(out, dir.create(ctx, out, c, twin))
}

// A folder is a path with no symbolic link in it.
type folder string

func (f folder) join(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func resolve(out string) (folder, error) {
	if out == "" || strings.Contains(out, "://") {
		return "", fault.New("%q cannot be an output folder", out).Try("give --out the path of a folder")
	}
	path, err := filepath.Abs(out)
	if err != nil {
		return "", err
	}
	base := nearest(path)
	if info, err := os.Stat(base); err != nil || !info.IsDir() {
		return "", fault.New("cannot be the output folder, since %s is not a folder", base).At("%s", out).
			Try("give --out another path")
	}
	target, err := filepath.EvalSymlinks(base)
	return folder(filepath.Join(target, path[len(base):])), describe(out, err)
}

// nearest returns path or its closest ancestor that exists.
func nearest(path string) string {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// probe finds out whether files can be made in the folder, and leaves no trace.
func (f folder) probe() error {
	file, err := os.CreateTemp(nearest(f.join(stateDir)), ".causal-probe-")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// notInUse fails if a program such as Excel holds one of the files open. Windows
// would then refuse to replace it, when the earlier run was already half gone.
func (f folder) notInUse(names []string) error {
	const sharingViolation = syscall.Errno(32)
	if runtime.GOOS != "windows" {
		return nil
	}
	for _, name := range names {
		if path := f.join(name); errors.Is(os.Rename(path, path), sharingViolation) {
			return fmt.Errorf("%s cannot be replaced\nhint: close the program that has it open", name)
		}
	}
	return nil
}

func describe(out string, err error) error {
	if err == nil || errors.Is(err, fault.ErrInput) {
		return err
	}
	return fmt.Errorf("cannot write to %s: %w", out, err)
}
