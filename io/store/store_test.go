package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStoreReturnsWhatWasPutAndNothingElse(t *testing.T) {
	for name, s := range map[string]Store{"memory": NewMemory(0), "dir": NewDir(filepath.Join(t.TempDir(), "new"), 0)} {
		if _, err := s.Get(t.Context(), "a"); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: Get from an empty store: %v", name, err)
		}
		for _, value := range []string{"first", "", "third"} {
			must(t, s.Put(t.Context(), "../a", []byte(value)))
			if got, err := s.Get(t.Context(), "../a"); err != nil || string(got) != value {
				t.Errorf("%s: Get = %q, %v, want %q", name, got, err, value)
			}
		}
		for key, want := range map[string]bool{"../a": true, "a": false} {
			if got, err := s.Has(t.Context(), key); err != nil || got != want {
				t.Errorf("%s: Has(%q) = %v, %v", name, key, got, err)
			}
		}
	}
}

func TestADamagedEntryIsAMiss(t *testing.T) {
	d := NewDir(t.TempDir(), 0)
	must(t, d.Put(t.Context(), "key", []byte("some predictions")))
	must(t, d.Put(t.Context(), "other", []byte("more predictions")))
	whole, _ := os.ReadFile(d.file("key"))
	misfiled, _ := os.ReadFile(d.file("other"))
	damaged := [][]byte{misfiled, make([]byte, len(whole))}
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x10
		damaged = append(damaged, flipped, whole[:i])
	}
	for _, contents := range damaged {
		must(t, os.WriteFile(d.file("key"), contents, 0o600))
		if got, err := d.Get(t.Context(), "key"); !errors.Is(err, ErrNotFound) {
			t.Fatalf("Get of %q = %q, %v", contents, got, err)
		}
	}
}

func TestAFullStoreDropsWhatWasUsedLeastRecently(t *testing.T) {
	const limit = 10 * block
	for name, s := range map[string]Store{"memory": NewMemory(limit), "dir": NewDir(t.TempDir(), limit)} {
		for i := range 30 {
			must(t, s.Put(t.Context(), fmt.Sprint(i), make([]byte, block-50)))
			if d, ok := s.(*Dir); ok { // File times are too coarse to order a loop.
				used := time.Now().Add(time.Duration(i-100) * time.Minute)
				must(t, os.Chtimes(d.file(fmt.Sprint(i)), time.Time{}, used))
			}
			if _, err := s.Get(t.Context(), "0"); err != nil {
				t.Fatalf("%s: the entry in constant use went after %d more: %v", name, i, err)
			}
		}
		held := 0
		for i := 29; i > 0; i-- {
			if has, _ := s.Has(t.Context(), fmt.Sprint(i)); has {
				held++
				if held != 30-i {
					t.Errorf("%s: entry %d outlived a newer one", name, i)
				}
			}
		}
		if held < 7 || held > 9 {
			t.Errorf("%s: holds %d more entries, with room for 9", name, held)
		}
		if s.Put(t.Context(), "large", make([]byte, limit+1)) == nil {
			t.Errorf("%s: took an entry over its limit", name)
		}
	}
}

func TestADirIsPrivateAndClearsOnlyItsOwnFiles(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	d := NewDir(root, 1<<20)
	must(t, d.Put(t.Context(), "key", []byte("value")))
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
	mine := filepath.Join(filepath.Dir(d.file("key")), "notes.txt")
	must(t, os.WriteFile(mine, []byte("mine"), 0o600))
	if usage, _ := d.Usage(t.Context()); usage != (Usage{Entries: 1, Bytes: 5 + 12}) {
		t.Errorf("Usage = %+v", usage)
	}
	must(t, d.Clear(t.Context()))
	if usage, _ := d.Usage(t.Context()); usage != (Usage{}) {
		t.Errorf("Usage after Clear = %+v", usage)
	}
	_, err := os.Stat(mine)
	must(t, err)
}

func TestStoresSharingADirectoryNeverSeeAPartOfAValue(t *testing.T) {
	root := t.TempDir()
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			d := NewDir(root, 12*block)
			for i := range 200 {
				key, want := fmt.Sprint(i%7), bytes.Repeat([]byte{byte(i % 7)}, 2*block)
				if err := d.Put(t.Context(), key, want); err != nil && runtime.GOOS != "windows" {
					t.Error(err)
				}
				if got, err := d.Get(t.Context(), key); err == nil && !bytes.Equal(got, want) {
					t.Errorf("key %s has another's value", key)
				}
			}
		})
	}
	users.Wait()
}
