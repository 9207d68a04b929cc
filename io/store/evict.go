package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/causal/causal/internal/base/fault"
)

// Listing a large store on every run would cost more than small fits do. So each
// Put appends one byte to a ledger for each block it wrote, which needs no lock
// between processes, and the ledger's length tells when to list, evict and set the length right.
const (
	ledgerFile = "causal-ledger"
	block      = 4096
	abandoned  = time.Hour // the age of a draft that no process is still writing
)

func blocks(size int64) int64 { return (size + block - 1) / block }

// account records a new entry, and evicts others if the store is over its limit.
func (d *Dir) account(entry string, size int64) error {
	// Taken before the append, which another thread's eviction could otherwise truncate away.
	d.evicting.Lock()
	defer d.evicting.Unlock()
	ledger, err := os.OpenFile(filepath.Join(d.path, ledgerFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer ledger.Close()
	if _, err := ledger.Write(make([]byte, blocks(size))); err != nil {
		return err
	}
	info, err := ledger.Stat()
	if err != nil {
		return err
	}
	fresh := info.Size() == blocks(size) // Entries may be older than the ledger.
	if d.limit <= 0 || info.Size()*block <= d.limit && !fresh {
		return nil
	}
	return d.shrink(d.limit-d.limit/5, entry)
}

// shrink deletes the oldest entries, other than spare, until at most target bytes remain.
func (d *Dir) shrink(target int64, spare string) error {
	files, err := d.list()
	if err != nil {
		return err
	}
	slices.SortFunc(files, func(a, b file) int { return a.ModTime().Compare(b.ModTime()) })
	var held int64
	for _, f := range files {
		held += blocks(f.Size())
	}
	for _, f := range files {
		evict := held*block > target && f.path != spare
		if strings.HasSuffix(f.path, draftSuffix) && target > 0 {
			evict = time.Since(f.ModTime()) > abandoned
		}
		if evict {
			if err := os.Remove(f.path); err != nil && !fault.Absent(err) {
				return err
			}
			held -= blocks(f.Size())
		}
	}
	if err := os.Truncate(filepath.Join(d.path, ledgerFile), held); !fault.Absent(err) {
		return err
	}
	return nil
}

type file struct {
	fs.FileInfo
	path string
}

// list returns the store's entries and drafts.
func (d *Dir) list() ([]file, error) {
	var files []file
	for _, digit := range "0123456789abcdef" {
		dir := filepath.Join(d.path, string(digit))
		entries, err := os.ReadDir(dir)
		if err != nil && !fault.Absent(err) {
			return nil, err
		}
		for _, entry := range entries {
			if ext := filepath.Ext(entry.Name()); ext != entrySuffix && ext != draftSuffix {
				continue
			}
			if info, err := entry.Info(); err == nil {
				files = append(files, file{info, filepath.Join(dir, entry.Name())})
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return files, nil
}

// Usage counts the entries and their bytes.
func (d *Dir) Usage(context.Context) (Usage, error) {
	files, err := d.list()
	var usage Usage
	for _, f := range files {
		usage.Bytes += f.Size()
		if strings.HasSuffix(f.path, entrySuffix) {
			usage.Entries++
		}
	}
	return usage, err
}

// Clear deletes every entry, and no other file.
func (d *Dir) Clear(context.Context) error { return d.shrink(0, "") }
