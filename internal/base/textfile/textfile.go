// Package textfile reads the small files that people write by hand: studies,
// graphs, structural equations and influence diagrams.
package textfile

import (
	"cmp"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/causal/causal/internal/base/fault"
)

// Decode returns text as UTF-8 with plain line ends, however an editor saved
// it: with a byte-order mark, as UTF-16, or as Windows-1252.
func Decode(text string) string {
	switch {
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"):
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(text)
	case !utf8.ValidString(text):
		text, _ = charmap.Windows1252.NewDecoder().String(text)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
}

// A Kind is one sort of file, as messages speak of it.
type Kind struct {
	Noun     string // such as "graph"
	MaxBytes int
	Hint     string // for a file that does not exist
}

// ReadFile returns the decoded text of the file at path.
func (k Kind) ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if fault.Absent(err) {
		return "", fault.New("there is no such %s file", k.Noun).At("%s", path).Try("%s", cmp.Or(k.Hint, "check the path"))
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return "", fault.New("this is a folder, not a %s file", k.Noun).At("%s", path)
	}
	return k.Read(file, path)
}

// Read is ReadFile for a stream, which messages call name.
func (k Kind) Read(r io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(k.MaxBytes)+1))
	if len(data) > k.MaxBytes {
		return "", fault.New("a %s file may hold at most %d bytes", k.Noun, k.MaxBytes).At("%s", name).Try("check that this is the %s and not the data", k.Noun)
	}
	return Decode(string(data)), err
}
