package query

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/causal/causal/internal/input/load"
)

// A spool is a file system whose one file holds a query's rows.
type spool struct {
	file   *os.File
	size   int64
	folder string
}

// fill makes a spool of the file that write creates. The file is in a folder that only this user can open.
func fill(write func(file string) error) (*spool, error) {
	folder, err := os.MkdirTemp("", "causal-query-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder) // Where an open file can lose its name, not even a kill then leaves it behind.
	name, err := filepath.Abs(filepath.Join(folder, "rows"))
	if err != nil {
		return nil, err
	}
	if err := write(name); err != nil {
		return nil, err
	}
	s := &spool{folder: folder}
	if s.file, err = os.Open(name); err != nil {
		return nil, err
	}
	s.size, err = s.file.Seek(0, io.SeekEnd)
	return s, err
}

func (s *spool) discard() {
	s.file.Close()
	os.RemoveAll(s.folder)
}

func (s *spool) Open(name string) (fs.File, error) {
	if name != load.QueryResult {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return spoolReader{io.NewSectionReader(s.file, 0, s.size), s.file}, nil
}

type spoolReader struct {
	*io.SectionReader
	file *os.File
}

func (r spoolReader) Stat() (fs.FileInfo, error) { return r.file.Stat() }

func (spoolReader) Close() error { return nil }
