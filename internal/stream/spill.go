package stream

import (
	"crypto/rand"
	"fmt"
	"os"
	"sync"

	"github.com/causal/causal/internal/base/tally"
)

// A spill keeps values in a temporary file, which it makes when the first comes. It is safe for concurrent use.
type spill struct {
	mu     sync.Mutex
	file   *os.File
	size   int64
	places map[string][2]int64 // start and length
}

func (s *spill) put(key string, data []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, has := s.places[key]; has {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "causal-rows-"); err != nil {
			return noRoom(err)
		}
		os.Remove(s.file.Name()) // Where an open file can lose its name, not even a kill leaves it behind.
		s.places = map[string][2]int64{}
	}
	if _, err := s.file.WriteAt(data, s.size); err != nil {
		return noRoom(err)
	}
	s.places[key] = [2]int64{s.size, int64(len(data))}
	s.size += int64(len(data))
	return nil
}

func noRoom(err error) error {
	return fmt.Errorf("cannot keep the streamed rows in a temporary file: %w\n"+
		"hint: set TMPDIR to a folder with more room", err)
}

func (s *spill) has(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, has := s.places[key]
	return has
}

func (s *spill) get(key string) ([]byte, error) {
	s.mu.Lock()
	place, file := s.places[key], s.file
	s.mu.Unlock()
	data := make([]byte, place[1])
	_, err := file.ReadAt(data, place[0])
	return data, err
}

func (s *spill) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
	s.file, s.size, s.places = nil, 0, nil
}

// shelve is a [tally.Shelf].
func (s *spill) shelve(cells *tally.Cells) (func() (*tally.Cells, error), error) {
	data, err := encode(cells)
	if err != nil {
		return nil, err
	}
	key := rand.Text()
	return func() (*tally.Cells, error) {
		data, err := s.get(key)
		if err != nil {
			return nil, err
		}
		return decode[tally.Cells](data)
	}, s.put(key, data)
}
