package graph

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/causal/causal/internal/fault"
)

// maxBytes keeps a graph small enough to be written into a study file.
const maxBytes = 1 << 19

// IsText reports whether a value is a graph's text, and not the name of its file.
func IsText(value string) bool { return strings.ContainsAny(value, "{<>\n") }

// ReadFile returns the decoded text of a small file that holds what, such as "graph".
func ReadFile(path, what string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.New("there is no such %s file", what).At("%s", path).Try("check the path")
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return "", fault.New("this is a folder, not a %s file", what).At("%s", path)
	}
	return Read(file, path, what)
}

// Read is ReadFile for a stream.
func Read(r io.Reader, name, what string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(data) > maxBytes {
		return "", fault.New("a %s file may hold at most %d bytes", what, maxBytes).At("%s", name).Try("check that this is the %s and not the data", what)
	}
	return Decode(string(data)), err
}

// Quote writes a name so that Parse reads it back.
func Quote(name string) string {
	if tokens, err := (source{text: name}).scan(); err == nil && tokens[0].kind == word && tokens[0].text == name {
		return name
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}
