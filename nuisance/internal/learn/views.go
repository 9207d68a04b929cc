package learn

import (
	"runtime"
	"sync"
	"weak"

	"github.com/causal/causal/io/table"
)

// Views keeps what is derived from a column for as long as the column lives, so
// that every fold, model and refit shares it. The zero value is ready, and safe for concurrent use.
type Views[K comparable, V any] struct {
	entries sync.Map // from a viewKey to a *view
}

type viewKey[K comparable] struct {
	column  weak.Pointer[table.Column]
	variant K
}

type view[V any] struct {
	once  sync.Once
	value V
}

// Of returns what derive returned when this variant of c was first asked for. That must not refer to c.
func (v *Views[K, V]) Of(c *table.Column, variant K, derive func() V) V {
	key := viewKey[K]{weak.Make(c), variant}
	entry, known := v.entries.LoadOrStore(key, new(view[V]))
	if !known {
		runtime.AddCleanup(c, func(key viewKey[K]) { v.entries.Delete(key) }, key)
	}
	e := entry.(*view[V])
	e.once.Do(func() { e.value = derive() })
	return e.value
}
