package source

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/causal/causal/internal/base/fault"
)

// A snapshot is the files of a location as they were before they were read.
type snapshot struct {
	files []*file
	sums  map[*file]uint32 // of those that were modified a moment before

	wanted func([]*file) []*file // picks from a later listing the files that would be read
}

// A file's time is set when a write begins, and on some systems only to the nearest two seconds.
// So for a file this young, only its bytes can show a change.
const young = 2 * time.Second

func snapshotOf(files []*file) (snapshot, error) {
	s := snapshot{files: files, sums: map[*file]uint32{}}
	for _, f := range files {
		if f.listed != nil && onDisk(f.listed) && time.Since(f.listed.ModTime()).Abs() < young {
			var err error
			if s.sums[f], err = f.checksum(); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

func onDisk(info fs.FileInfo) bool { return os.SameFile(info, info) }

func (f *file) checksum() (uint32, error) {
	data, err := f.open()
	if err != nil {
		return 0, err
	}
	defer data.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err = io.Copy(sum, data)
	return sum.Sum32(), err
}

// verify lists the location again, and reports any difference. That is no fault of the user's: a retry may succeed.
func (s snapshot) verify(ctx context.Context, first *lister) error {
	if len(s.files) == 0 || s.files[0].listed == nil || ctx.Err() != nil {
		return nil
	}
	changed := func(name, how string) error {
		return fmt.Errorf("%s %s while the data was being read\nhint: run again once it is whole", name, how)
	}
	again := newLister(first.reading)
	again.above = first.above
	files, err := again.list(ctx)
	if errors.Is(err, fault.ErrInput) {
		return changed(first.location, "changed")
	} else if err != nil {
		return err
	}
	now := make(map[string]fs.FileInfo, len(files))
	for _, f := range s.wanted(files) {
		now[f.name] = f.listed
	}
	for _, f := range s.files {
		if now[f.name] == nil {
			return changed(f.name, "was removed")
		}
		if !s.matches(f, now[f.name]) {
			return changed(f.name, "changed")
		}
		delete(now, f.name)
	}
	if len(now) > 0 {
		return changed(slices.Min(slices.Collect(maps.Keys(now))), "was added")
	}
	return nil
}

func (s snapshot) matches(f *file, now fs.FileInfo) bool {
	replaced := onDisk(now) && !os.SameFile(now, f.listed)
	if replaced || now.Size() != f.listed.Size() || !now.ModTime().Equal(f.listed.ModTime()) {
		return false
	}
	if before, summed := s.sums[f]; summed {
		after, err := f.checksum()
		return err == nil && after == before
	}
	return true
}
