package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/causal/causal/internal/base/checksum"
	"github.com/causal/causal/internal/base/fault"
)

// Only files with these endings are ever deleted, so a Dir may share its directory.
const (
	entrySuffix = ".causal-entry"
	draftSuffix = ".causal-draft"
)

// A Dir is a Store in a directory, which several processes may use at once.
// Its files are checksummed, and only their owner can read them.
type Dir struct {
	path     string
	limit    int64
	evicting sync.Mutex
}

// NewDir returns the store at path, which the first Put creates. Past limit
// bytes it drops the values used least recently. A limit of zero means none.
func NewDir(path string, limit int64) *Dir { return &Dir{path: path, limit: limit} }

func (d *Dir) file(key string) string {
	sum := sha256.Sum256([]byte(key))
	name := hex.EncodeToString(sum[:])
	return filepath.Join(d.path, name[:1], name+entrySuffix)
}

// Get implements [Store].
func (d *Dir) Get(_ context.Context, key string) ([]byte, error) {
	stored, err := os.ReadFile(d.file(key))
	if fault.Absent(err) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	value, ok := checksum.Verify(key, stored)
	if !ok {
		return nil, ErrNotFound
	}
	d.touch(key)
	return value, nil
}

// Has implements [Store].
func (d *Dir) Has(_ context.Context, key string) (bool, error) {
	_, err := os.Stat(d.file(key))
	if fault.Absent(err) {
		return false, nil
	}
	d.touch(key)
	return err == nil, err
}

// touch marks an entry as used. A store that is read-only evicts nothing, and needs no marks.
func (d *Dir) touch(key string) { _ = os.Chtimes(d.file(key), time.Time{}, time.Now()) }

// Put implements [Store]. It does not wait for the disk: what a power cut
// damages fails its checksum.
func (d *Dir) Put(_ context.Context, key string, value []byte) error {
	size := int64(len(value) + checksum.Size)
	if d.limit > 0 && blocks(size)*block > d.limit {
		return tooLarge(blocks(size)*block, d.limit)
	}
	name := d.file(key)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(name), "*"+draftSuffix)
	if err != nil {
		return err
	}
	if _, err = draft.Write(value); err == nil {
		_, err = draft.Write(checksum.Trailer(key, value))
	}
	err = cmp.Or(err, draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return err
	}
	return d.account(name, size)
}
