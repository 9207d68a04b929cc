package textfile

import (
	"strings"
	"testing"
)

func TestOnlyAnAssumedEncodingGetsANote(t *testing.T) {
	const note = "The study file is not UTF-8, and is read as "
	ascii := strings.Repeat("a", 5000)
	for name, c := range map[string]struct{ saved, text, note string }{
		"nothing":           {"", "", ""},
		"late UTF-8":        {ascii + "é", ascii + "é", ""},
		"late Windows-1252": {ascii + "\xe9", ascii + "é", note + "Windows-1252."},
		"UTF-16":            {"\xff\xfe\xe9\x00", "é", ""},
		"unmarked UTF-16":   {"\x00\xe9\x00a", "éa", note + "UTF-16."},
		"UTF-32":            {"\xff\xfe\x00\x00\xe9\x00\x00\x00", "é", ""},
		"big-endian UTF-32": {"\x00\x00\xfe\xff\x00\x00\x00\xe9", "é", ""},
		"talk of a charset": {`<meta charset="koi8-r">é`, `<meta charset="koi8-r">é`, ""},
	} {
		text, notes, err := Kind{Noun: "study", MaxBytes: 1 << 20}.Read(strings.NewReader(c.saved), name)
		if err != nil || text != c.text || strings.Join(notes, "") != c.note {
			t.Errorf("%s reads as %.40q, with the notes %q and the error %v", name, text, notes, err)
		}
	}
}
