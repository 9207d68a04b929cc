// Package store keeps values by key, in a directory or in memory. It is the
// cache of fits: give a [Store] to a run, and a later run reuses what it can.
//
// A store may forget any value at any time, but never returns a wrong one.
package store

import (
	"context"
	"errors"
)

// ErrNotFound says that a store has no value for a key, or only a damaged one.
var ErrNotFound = errors.New("not in the store")

// A Store is safe for concurrent use. Callers change no value after putting or getting it.
type Store interface {
	// Get returns the value of key, or [ErrNotFound].
	Get(ctx context.Context, key string) ([]byte, error)
	// Put sets the value of key. A concurrent Get finds all of it or none.
	Put(ctx context.Context, key string, value []byte) error
	// Has reports whether key has a value, without reading or verifying it.
	Has(ctx context.Context, key string) (bool, error)
}

// Usage is what a store holds.
type Usage struct {
	Entries int
	Bytes   int64
}
