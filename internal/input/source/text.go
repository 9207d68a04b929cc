package source

import (
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/textfile"
)

// encodingNamed returns the standard name of an encoding, or "" for no name.
func encodingNamed(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(name, "_", "-")} {
		if e, err := htmlindex.Get(spelling); err == nil {
			return htmlindex.Name(e)
		}
	}
	return "", fault.New("%q is not a known encoding", name).In("read.encoding").
		Try("use a name such as utf-8, utf-16le, windows-1252, iso-8859-2, macintosh or shift_jis")
}

// text returns a file's characters as UTF-8, without any byte-order mark.
// Bytes that are not UTF-8 pass through, for [reading.toUTF8] to mend in the few cells that have them.
func (r *reading) text(f *file) (io.Reader, *stream, error) {
	s, err := f.stream()
	if err != nil {
		return nil, nil, err
	}
	declared, _ := encodingNamed(r.Read.Encoding) // It was checked with the other options.
	text := textfile.NewReader(s, declared)
	if text.Wide != "" && (text.Marked || declared == "") {
		r.note("The text is in %s.", text.Wide)
	}
	return text, s, nil
}

// toUTF8 mends a cell or a name that is not UTF-8, with a note.
func (r *reading) toUTF8(text string) string {
	text, assumed := textfile.Repair(text)
	if assumed {
		r.note("The text is not UTF-8, and is read as Windows-1252 (`read.encoding` names another).")
	}
	return text
}
