package source

import (
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/pipeline/spec"
)

func TestAnAccentIsReadHoweverLateItComes(t *testing.T) {
	start := "city\n" + strings.Repeat("Oslo\n", chunkSize)
	for end, assumed := range map[string]bool{"Zürich\n": false, "Z\xfcrich\n": true, "Zürich\nZ\xfcrich\n": true} {
		got, info, err := readBytes(t, "data.csv", start+end, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if levels := got.Column("city").Levels(); !slices.Equal(levels, []string{"Oslo", "Zürich"}) {
			t.Errorf("%q gives the levels %q", end, levels)
		}
		if strings.Contains(strings.Join(info.Notes, ""), "Windows-1252") != assumed {
			t.Errorf("%q gives the notes %q", end, info.Notes)
		}
	}
}

func TestAMarkOfUTF16OverrulesTheStudysEncoding(t *testing.T) {
	o := Options{Read: spec.Read{Encoding: "iso_8859-1:1987"}}
	wantTable(t, "data.csv", "a\n\xe9\n", o, "a:category=é")
	info := wantTable(t, "data.csv", "\xff\xfea\x00\n\x00\xe9\x00", o, "a:category=é")
	if !slices.Contains(info.Notes, "The text is in UTF-16.") {
		t.Errorf("the notes are %q", info.Notes)
	}
}
