package runfolder

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
)

const (
	stateDir       = ".causal"
	lockFile       = stateDir + "/lock"
	manifestFile   = stateDir + "/files.json"
	stagingDir     = stateDir + "/new"
	stagedManifest = stateDir + "/new.json"
)

// A Sum tells a file that a run wrote from another of the same name.
// Writing a file's contents to the zero Sum computes it.
type Sum struct {
	Size int64  `json:"size"`
	CRC  uint32 `json:"crc32"`
}

func (s *Sum) Write(p []byte) (int, error) {
	s.Size += int64(len(p))
	s.CRC = crc32.Update(s.CRC, crc32.IEEETable, p)
	return len(p), nil
}

// A manifest lists the files that runs wrote.
type manifest map[string]Sum

// names returns the files in order, with the marker last.
func (m manifest) names() []string {
	names := slices.Sorted(maps.Keys(m))
	if at := slices.Index(names, Marker); at >= 0 {
		names = append(slices.Delete(names, at, at+1), Marker)
	}
	return names
}

// Names lists the files of the run in dir. If the folder was copied without its manifest, they are all that it has.
func Names(dir string) (names []string, err error) {
	m, err := readManifest(folder(dir).join(manifestFile))
	if err != nil {
		return nil, err
	}
	if len(m) > 0 {
		return slices.DeleteFunc(m.names(), func(name string) bool { return !exists(folder(dir).join(name)) }), nil
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && validName(name) {
			m[name] = Sum{}
		}
		return err
	})
	return m.names(), err
}

// readManifest takes a missing or damaged manifest to list nothing, which can
// only make a write more careful.
func readManifest(file string) (manifest, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{}, nil
	} else if err != nil {
		return nil, err
	}
	var m manifest
	if json.Unmarshal(data, &m) != nil || m == nil {
		return manifest{}, nil
	}
	maps.DeleteFunc(m, func(name string, _ Sum) bool { return !validName(name) })
	return m, nil
}

func validName(name string) bool {
	return fs.ValidPath(name) && filepath.IsLocal(name) && name != "." && !strings.HasPrefix(name, stateDir)
}

// sum returns the Sum of a regular file, and false for anything else.
func (f folder) sum(name string) (Sum, bool) {
	if info, err := os.Lstat(f.join(name)); err != nil || !info.Mode().IsRegular() {
		return Sum{}, false
	}
	file, err := os.Open(f.join(name))
	if err != nil {
		return Sum{}, false
	}
	defer file.Close()
	var sum Sum
	_, err = io.Copy(&sum, file)
	return sum, err == nil
}

// refuseForeign fails if writing names would replace anything that ours disowns.
func (f folder) refuseForeign(out string, names []string, ours func(name string, found Sum) bool) error {
	var foreign []string
	for _, name := range names {
		if exists(f.join(name)) {
			if found, ok := f.sum(name); !ok || !ours(name, found) {
				foreign = append(foreign, name)
			}
		}
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			if info, err := os.Stat(f.join(parent)); exists(f.join(parent)) && (err != nil || !info.IsDir()) {
				foreign = append(foreign, parent)
			}
		}
	}
	return Foreign(out, foreign)
}

// SpareName returns the first name that is not taken of report.old.md, report.old2.md and so on.
func SpareName(name string, taken func(name string) bool) string {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension) + ".old"
	spare := stem + extension
	for n := 2; taken(spare); n++ {
		spare = stem + strconv.Itoa(n) + extension
	}
	return spare
}

// Foreign is the error for files in the way that no run wrote, or nil if there are none.
func Foreign(out string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	inTheWay := strings.Join(slices.Compact(names), ", ")
	return fault.New("writing here would overwrite %s, which no run wrote or which changed since", inTheWay).
		At("%s", out).Try("move what is in the way, or give --out another folder")
}
