package store

import (
	"container/list"
	"context"
	"fmt"
	"sync"
)

type memory struct {
	mu          sync.Mutex
	limit, used int64
	recent      list.List // of memoryEntry, the last used first
	byKey       map[string]*list.Element
}

type memoryEntry struct {
	key   string
	value []byte
}

func (e memoryEntry) size() int64 { return int64(len(e.key) + len(e.value)) }

// NewMemory returns a Store that holds up to limit bytes in memory, and drops
// the values used least recently. A limit of zero means none.
func NewMemory(limit int64) Store {
	return &memory{limit: limit, byKey: map[string]*list.Element{}}
}

func (m *memory) Get(_ context.Context, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	element, ok := m.byKey[key]
	if !ok {
		return nil, ErrNotFound
	}
	m.recent.MoveToFront(element)
	return element.Value.(memoryEntry).value, nil
}

func (m *memory) Has(ctx context.Context, key string) (bool, error) {
	_, err := m.Get(ctx, key)
	return err == nil, nil
}

func (m *memory) Put(_ context.Context, key string, value []byte) error {
	entry := memoryEntry{key, value}
	if m.limit > 0 && entry.size() > m.limit {
		return tooLarge(entry.size(), m.limit)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if old, ok := m.byKey[key]; ok {
		m.drop(old)
	}
	m.byKey[key] = m.recent.PushFront(entry)
	m.used += entry.size()
	for m.limit > 0 && m.used > m.limit {
		m.drop(m.recent.Back())
	}
	return nil
}

func (m *memory) drop(element *list.Element) {
	entry := m.recent.Remove(element).(memoryEntry)
	delete(m.byKey, entry.key)
	m.used -= entry.size()
}

func tooLarge(size, limit int64) error {
	return fmt.Errorf("an entry of %d bytes is over the limit of %d", size, limit)
}
