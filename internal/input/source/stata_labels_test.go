package source

import (
	"bytes"
	"maps"
	"testing"
	"testing/fstest"
)

func TestStataVariableLabelsOfEveryRelease(t *testing.T) {
	// The label of the second of eight variables is written into its field, which the fixtures leave empty.
	for name, c := range map[string]struct {
		size  int
		label string
	}{
		"114.dta": {81, "Z\xe4hlung  1"}, "117.dta": {81, "Z\xe4hlung 1"},
		"118-big-endian.dta": {321, "Zählung 1"}, "119.dta": {321, " Zählung 1"},
	} {
		data := []byte(fixture(t, name))
		start := 109 + 8*(1+33+49+33) + 9*2 // after the header, types, names, formats, label sets and sort order
		if name != "114.dta" {
			start = bytes.Index(data, []byte("<variable_labels>")) + len("<variable_labels>")
		}
		copy(data[start+c.size:], c.label)
		o := Options{FS: fstest.MapFS{name: {Data: data}}, Names: []string{"Count"}}
		_, info, err := Read(t.Context(), name, o)
		if want := map[string]string{"Count": "Zählung 1"}; err != nil || !maps.Equal(info.Labels, want) {
			t.Errorf("%s has the labels %q (%v)", name, info.Labels, err)
		}
		o.Read.VariableLabels = new(false)
		if _, info, err = Read(t.Context(), name, o); err != nil || info.Labels != nil {
			t.Errorf("%s has the labels %q, though none are wanted (%v)", name, info.Labels, err)
		}
	}
}
