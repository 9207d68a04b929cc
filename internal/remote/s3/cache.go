package s3

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/checksum"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/store"
)

// Only objects with this ending are ever deleted, so a cache may share its prefix.
const entrySuffix = ".causal-entry"

// A Cache is a store.Store below a prefix.
type Cache struct{ at *Location }

// Cache returns the store at the location.
func (l *Location) Cache() Cache { return Cache{l} }

// Get implements store.Store.
func (c Cache) Get(ctx context.Context, key string) ([]byte, error) {
	stored, err := c.at.get(ctx, c.at.key(key+entrySuffix))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	value, ok := checksum.Verify(key, stored)
	if !ok {
		return nil, store.ErrNotFound
	}
	return value, nil
}

// Put implements store.Store.
func (c Cache) Put(ctx context.Context, key string, value []byte) error {
	entry := slices.Concat(value, checksum.Trailer(key, value))
	_, err := c.at.put(ctx, c.at.key(key+entrySuffix), entry, minio.PutObjectOptions{})
	return err
}

// Has implements store.Store.
func (c Cache) Has(ctx context.Context, key string) (bool, error) {
	_, err := c.at.stat(ctx, c.at.key(key+entrySuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (c Cache) entries(ctx context.Context) ([]minio.ObjectInfo, store.Usage, error) {
	objects, err := c.at.list(ctx, c.at.key(""), true)
	notEntry := func(o minio.ObjectInfo) bool { return !strings.HasSuffix(o.Key, entrySuffix) }
	objects = slices.DeleteFunc(objects, notEntry)
	usage := store.Usage{Entries: len(objects)}
	for _, object := range objects {
		usage.Bytes += object.Size
	}
	return objects, usage, err
}

// Usage counts the entries and their bytes.
func (c Cache) Usage(ctx context.Context) (store.Usage, error) {
	_, usage, err := c.entries(ctx)
	return usage, err
}

// Clear deletes every entry, and no other object.
func (c Cache) Clear(ctx context.Context) error { return c.Trim(ctx, -1) }

// Trim deletes the entries written longest ago, until at most limit bytes remain.
func (c Cache) Trim(ctx context.Context, limit int64) error {
	objects, usage, err := c.entries(ctx)
	if err != nil {
		return err
	}
	slices.SortStableFunc(objects, func(a, b minio.ObjectInfo) int { return a.LastModified.Compare(b.LastModified) })
	doomed := 0
	for ; doomed < len(objects) && usage.Bytes > limit; doomed++ {
		usage.Bytes -= objects[doomed].Size
	}
	return num.Each(ctx, doomed, transfers, func(ctx context.Context, i int) error {
		return c.at.remove(ctx, objects[i].Key)
	})
}
