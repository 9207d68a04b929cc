package runfolder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/causal/causal/internal/base/fault"
)

type contents = map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns a run's files, with one plot of its own.
func run(id string) contents {
	return contents{Marker: id, "report.md": id, "plots/common.svg": id, "plots/" + id + "/own.svg": id}
}

func files(c contents) (all []File) {
	for name, text := range c {
		all = append(all, Bytes(name, []byte(text)))
	}
	return all
}

func plant(t *testing.T, dir string, c contents) {
	t.Helper()
	for name, text := range c {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

func look(t *testing.T, dir string) contents {
	t.Helper()
	found := contents{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != lockFile && name != manifestFile {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			found[name] = string(data)
		}
		return err
	}))
	return found
}

func expect(t *testing.T, dir string, parts ...contents) {
	t.Helper()
	want := contents{}
	for _, part := range parts {
		maps.Copy(want, part)
	}
	if got := look(t, dir); !maps.Equal(got, want) {
		t.Errorf("the folder holds\n%v, want\n%v", got, want)
	}
}

func TestARunReplacesTheLastAndKeepsTheUsersFiles(t *testing.T) {
	for _, mine := range []contents{{}, {"notes.txt": "mine", "plots/mine.svg": "mine"}} {
		parent := t.TempDir()
		out := filepath.Join(parent, "out")
		plant(t, out, mine)
		must(t, Check(t.Context(), out))
		must(t, Write(t.Context(), out, files(run("a"))))
		before, _ := os.Stat(out)
		must(t, Check(t.Context(), out))
		must(t, Write(t.Context(), out, files(run("b"))))
		expect(t, out, run("b"), mine)
		if after, _ := os.Stat(out); !os.SameFile(before, after) || exists(filepath.Join(out, "plots", "a")) {
			t.Error("the folder is another one, or has an empty directory")
		}
		if beside, _ := os.ReadDir(parent); len(beside) != 1 {
			t.Errorf("the parent holds %v", beside)
		}
	}
}

func TestTheWorkingDirectoryCanBeTheFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, id := range []string{"a", "b"} {
		must(t, Write(t.Context(), ".", files(run(id))))
		expect(t, ".", run(id))
	}
}

func TestAFileThatNoRunWroteIsNeverLost(t *testing.T) {
	for _, earlier := range []contents{{}, run("a")} {
		out := t.TempDir()
		must(t, Write(t.Context(), out, files(earlier)))
		mine := contents{"report.md": "my words"}
		plant(t, out, mine)
		for _, err := range []error{Check(t.Context(), out), Write(t.Context(), out, files(run("b")))} {
			if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "report.md") {
				t.Errorf("error: %v", err)
			}
		}
		expect(t, out, earlier, mine)
	}
}

func TestAStaleFileThatWasEditedStays(t *testing.T) {
	out, mine := t.TempDir(), contents{"plots/a/own.svg": "retouched"}
	must(t, Write(t.Context(), out, files(run("a"))))
	plant(t, out, mine)
	must(t, Write(t.Context(), out, files(run("b"))))
	expect(t, out, run("b"), mine)
}

func TestAFileInPlaceOfAFolderIsTheUsersMistake(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir, contents{"plots": "mine"})
	for _, out := range []string{"", dir, filepath.Join(dir, "plots"), filepath.Join(dir, "plots", "below")} {
		if err := Write(t.Context(), out, files(run("a"))); !errors.Is(err, fault.ErrInput) {
			t.Errorf("Write to %q: %v", out, err)
		}
	}
	expect(t, dir, contents{"plots": "mine"})
}

func TestUpdateKeepsTheRestOfTheRun(t *testing.T) {
	out, redrawn := t.TempDir(), contents{"report.md": "again", "plots/new.svg": "again"}
	must(t, Write(t.Context(), out, files(run("a"))))
	must(t, Update(t.Context(), out, files(redrawn), func(from, _ string) { t.Errorf("%s was the run's own", from) }))
	expect(t, out, run("a"), redrawn)
	must(t, Write(t.Context(), out, files(run("b"))))
	expect(t, out, run("b"))
}

func TestUpdateSetsAnEditedFileAsideForGood(t *testing.T) {
	out, redrawn, moves := t.TempDir(), contents{"report.md": "again"}, ""
	must(t, Write(t.Context(), out, files(run("a"))))
	for _, edit := range []string{"first edit", "second edit"} {
		plant(t, out, contents{"report.md": edit})
		must(t, Update(t.Context(), out, files(redrawn), func(from, to string) { moves += from + " to " + to + ";" }))
	}
	if moves != "report.md to report.old.md;report.md to report.old2.md;" {
		t.Errorf("moved %s", moves)
	}
	edits := contents{"report.old.md": "first edit", "report.old2.md": "second edit"}
	expect(t, out, run("a"), redrawn, edits)
	must(t, Write(t.Context(), out, files(run("b"))))
	expect(t, out, run("b"), edits)
}

func TestAFullDiskOrAStopChangesNothing(t *testing.T) {
	parent := t.TempDir()
	must(t, Write(t.Context(), filepath.Join(parent, "old"), files(run("a"))))
	before := look(t, parent)
	for _, name := range []string{"old", "new"} {
		ctx, stop := context.WithCancel(t.Context())
		for _, write := range []func(io.Writer) error{
			func(io.Writer) error { return syscall.ENOSPC },
			func(io.Writer) error { stop(); return nil },
		} {
			err := Write(ctx, filepath.Join(parent, name), append(files(run("b")), File{"rows.parquet", write}))
			if err == nil || errors.Is(err, fault.ErrInput) {
				t.Errorf("error: %v", err)
			}
			expect(t, parent, before)
		}
	}
}

func TestACrashAmongTheRenamesIsFinishedByTheNextReader(t *testing.T) {
	for moved := range len(run("b")) + 1 {
		dir := folder(t.TempDir())
		must(t, Write(t.Context(), string(dir), files(run("a"))))
		next, err := dir.stage(t.Context(), files(run("b")))
		must(t, errors.Join(err, dir.seal(t.Context(), next), os.Remove(dir.join(Marker))))
		for _, name := range next.names()[:moved] {
			must(t, place(os.Rename, dir.join(stagingDir+"/"+name), dir.join(name)))
		}
		if got, err := Read(t.Context(), string(dir), Marker); string(got) != "b" {
			t.Errorf("after %d renames, Read = %q, %v", moved, got, err)
		}
		expect(t, string(dir), run("b"))
	}
}

func TestRunsAtOnceNeverMix(t *testing.T) {
	for _, mine := range []contents{{}, {"notes.txt": "mine"}} {
		out := filepath.Join(t.TempDir(), "out")
		plant(t, out, mine)
		var runs sync.WaitGroup
		for id := range 6 {
			runs.Go(func() {
				if err := Write(t.Context(), out, files(run(fmt.Sprint(id)))); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		expect(t, out, run(look(t, out)[Marker]), mine)
	}
}

func TestAReaderNeverFindsTheResultsMissing(t *testing.T) {
	if runtime.GOOS != "linux" || exchange(t.TempDir(), t.TempDir()) != nil {
		t.Skip("this file system cannot exchange directories")
	}
	out := t.TempDir()
	must(t, Write(t.Context(), out, files(run("first"))))
	var finished atomic.Bool
	var reader sync.WaitGroup
	var looks, misses int
	reader.Go(func() {
		for ; !finished.Load(); looks++ {
			// One look may straddle an exchange, since a path is resolved step by step.
			first, second := exists(filepath.Join(out, Marker)), exists(filepath.Join(out, Marker))
			if !first && !second {
				misses++
			}
		}
	})
	for id := range 10 {
		must(t, Write(t.Context(), out, files(run(fmt.Sprint(id)))))
	}
	finished.Store(true)
	reader.Wait()
	if misses > 0 {
		t.Errorf("%s was missing in %d of %d looks", Marker, misses, looks)
	}
}

func TestAKeptFileOutlivesOneRunAndNoMore(t *testing.T) {
	out := t.TempDir()
	must(t, Write(t.Context(), out, files(run("a"))))
	must(t, Write(t.Context(), out, append(files(run("b")), Keep("plots/a/own.svg"), Keep("absent"))))
	expect(t, out, run("b"), contents{"plots/a/own.svg": "a"})
	must(t, Write(t.Context(), out, files(run("c"))))
	expect(t, out, run("c"))
}
