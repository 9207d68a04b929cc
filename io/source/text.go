package source

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/causal/causal/internal/base/fault"
)

// encodingNamed returns the encoding of that name, or nil for no name.
func encodingNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(name, "_", "-")} {
		if e, err := htmlindex.Get(spelling); err == nil {
			return e, nil
		}
	}
	return nil, fault.New("%q is not a known encoding", name).In("read.encoding").
		Try("use a name such as utf-8, utf-16le, windows-1252, iso-8859-2, macintosh or shift_jis")
}

// text returns a file's characters as UTF-8, without any byte-order mark.
// Bytes that are not UTF-8 pass through, for [reading.toUTF8] to mend in the few cells that have them.
func (r *reading) text(f *file) (io.Reader, *stream, error) {
	s, err := f.stream()
	if err != nil {
		return nil, nil, err
	}
	buffered := bufio.NewReader(s)
	head, _ := buffered.Peek(512) // An error comes again with the next read.
	e, _ := encodingNamed(r.Read.Encoding)
	if wide, name := wideEncoding(head); wide != nil && (e == nil || head[0] >= 0xfe) {
		e = wide
		r.note("The text is in %s.", name)
	}
	if e != nil && e != unicode.UTF8 {
		buffered = bufio.NewReader(e.NewDecoder().Reader(buffered))
	}
	if mark, _ := buffered.Peek(3); string(mark) == "\ufeff" {
		_, err = buffered.Discard(3)
	}
	return buffered, s, err
}

// wideEncoding recognizes UTF-16 and UTF-32, by a byte-order mark or by the zero bytes of Latin letters.
func wideEncoding(head []byte) (encoding.Encoding, string) {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "UTF-32"
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "UTF-32"
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeros[0] == 0 && zeros[1] > len(head)/3:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16"
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeros[1] == 0 && zeros[0] > len(head)/3:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "UTF-16"
	}
	return nil, ""
}

// toUTF8 reads text that is not UTF-8 as Windows-1252, which is what it nearly always is.
func (r *reading) toUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	r.note("The text is not UTF-8, and is read as Windows-1252 (`read.encoding` names another).")
	decoded, _ := charmap.Windows1252.NewDecoder().String(text) // Every byte has a meaning there.
	return decoded
}
