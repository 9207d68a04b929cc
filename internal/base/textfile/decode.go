package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// A Reader gives a stream's text as UTF-8, without its byte-order mark.
// Bytes that were taken for UTF-8 and are not pass through, for [Repair].
type Reader struct {
	*bufio.Reader
	Wide   string // "UTF-16" or "UTF-32", for text in those
	Marked bool   // it began with a byte-order mark
}

// NewReader decodes r by its byte-order mark, or else as the declared encoding, or else as UTF-8.
// The declared encoding is "" or a name of the WHATWG Encoding Standard.
func NewReader(r io.Reader, declared string) Reader {
	text := Reader{Reader: bufio.NewReader(r)}
	head, _ := text.Peek(512) // An error comes again with the next read.

	// A mark of UTF-8 does not overrule the declared encoding.
	head = bytes.TrimPrefix(head, []byte(byteOrderMark))
	contentType := "text/plain; charset=" + cmp.Or(declared, unmarkedUTF16(head), "utf-8")
	encoding, name, _ := charset.DetermineEncoding(head, contentType)
	if strings.HasPrefix(name, "utf-16") {
		text.Wide = "UTF-16"
	}
	// That standard has no UTF-32.
	switch string(head[:min(4, len(head))]) {
	case "\xff\xfe\x00\x00":
		encoding, name, text.Wide = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "utf-32le", "UTF-32"
	case "\x00\x00\xfe\xff":
		encoding, name, text.Wide = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "utf-32be", "UTF-32"
	}
	if name != "utf-8" {
		text.Reader = bufio.NewReader(encoding.NewDecoder().Reader(text.Reader))
	}
	if start, _ := text.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		text.Marked = true
		_, _ = text.Discard(len(byteOrderMark)) // These bytes are in the buffer.
	}
	return text
}

// unmarkedUTF16 names the UTF-16 that head is in, by the zero bytes of Latin letters, or returns "".
func unmarkedUTF16(head []byte) string {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case zeros[0] == 0 && zeros[1] > len(head)/3:
		return "utf-16le"
	case zeros[1] == 0 && zeros[0] > len(head)/3:
		return "utf-16be"
	}
	return ""
}

// Repair reads text that is not UTF-8 as Windows-1252, which is what it nearly always is, and says whether it did.
// A stream's start cannot settle this, since its first accent may come a million rows later.
func Repair(text string) (repaired string, assumed bool) {
	if utf8.ValidString(text) {
		return text, false
	}
	repaired, _ = charmap.Windows1252.NewDecoder().String(text) // No byte is an error there.
	return repaired, true
}

// Decode returns a whole text as UTF-8 with plain line ends, however an editor saved it.
func Decode(saved string) string {
	text, _ := decode(saved)
	return text
}

// decode is [Decode], and also names the encoding if it had to be assumed.
func decode(saved string) (text, assumed string) {
	reader := NewReader(strings.NewReader(saved), "")
	if !reader.Marked {
		assumed = reader.Wide
	}
	data, _ := io.ReadAll(reader) // Neither a string nor these decoders can fail.
	text, repaired := Repair(string(data))
	if repaired {
		assumed = "Windows-1252"
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), assumed
}
