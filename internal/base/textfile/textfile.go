// Package textfile turns bytes into text, for data files and for the small files that
// people write by hand: studies, graphs, structural equations and influence diagrams.
package textfile

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/causal/causal/internal/base/fault"
)

// A Kind is one sort of small file, as messages speak of it.
type Kind struct {
	Noun     string // such as "graph"
	MaxBytes int
	Hint     string // for a file that does not exist
}

// ReadFile returns the decoded text of the file at path, with a note if its encoding was assumed.
func (k Kind) ReadFile(path string) (text string, notes []string, err error) {
	file, err := os.Open(path)
	if fault.Absent(err) {
		hint := cmp.Or(k.Hint, "check the path")
		return "", nil, fault.New("there is no such %s file", k.Noun).At("%s", path).Try("%s", hint)
	} else if err != nil {
		return "", nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return "", nil, fault.New("this is a folder, not a %s file", k.Noun).At("%s", path)
	}
	return k.Read(file, path)
}

// Read is ReadFile for a stream, which messages call name.
func (k Kind) Read(r io.Reader, name string) (text string, notes []string, err error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(k.MaxBytes)+1))
	if len(data) > k.MaxBytes {
		return "", nil, fault.New("a %s file may hold at most %d bytes", k.Noun, k.MaxBytes).At("%s", name).
			Try("check that this is the %s and not the data", k.Noun)
	}
	text, assumed := decode(string(data))
	if assumed != "" {
		notes = []string{fmt.Sprintf("The %s file is not UTF-8, and is read as %s.", k.Noun, assumed)}
	}
	return text, notes, err
}
