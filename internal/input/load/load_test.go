package load_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/pipeline/spec"
)

func wanting(text string, names ...string) load.Options {
	choose := func([]string) ([]string, error) { return names, nil }
	return load.Options{Stdin: strings.NewReader(text), Names: names, Choose: choose}
}

func read(t *testing.T, s spec.Spec, o load.Options) load.Data {
	t.Helper()
	s.Data = "-"
	d, err := load.Read(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestNamesAreMatchedWhereverTheStudyGivesThem(t *testing.T) {
	s := spec.Spec{
		Where:       "age > 20",
		Categorical: []string{"zip"},
		Derive:      []spec.Derived{{Name: "twice", Expression: "2 * new_offer"}},
	}
	d := read(t, s, wanting("AGE,New Offer,Zip,TWICE,other\n30,2,7,5,x\n10,3,8,6,y\n", "twice", "zip"))
	if got := d.Table.Names(); !slices.Equal(got, []string{"age", "new_offer", "zip"}) {
		t.Errorf("read %q", got)
	}
	if want := []string{"age", "new_offer", "zip", "TWICE", "other", "twice"}; !slices.Equal(d.Available, want) {
		t.Errorf("%q are available, want %q", d.Available, want)
	}
	prepared, err := d.Prepare(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(prepared.Notes, `The column "New Offer" is taken to be "new_offer".`) {
		t.Errorf("the notes are %q", prepared.Notes)
	}
	twice := prepared.Table.Column("twice").Values()
	if !slices.Equal(twice, []float64{4, 6}) || !slices.Equal(prepared.Keep, []int32{0}) {
		t.Errorf("derived %v and kept %v, want [4 6] and [0]", twice, prepared.Keep)
	}
}

func TestTheHashIsOfTheNamesAndValuesRead(t *testing.T) {
	hash := func(text, where string) string {
		return read(t, spec.Spec{Where: where}, wanting(text, "a", "b")).Identity.Hash
	}
	first := hash("a,b\n2,3\n4,5\n", "")
	if hash("B;unused;A\n3;x;2\n5;y;4\n", "a > 2") != first {
		t.Error("the layout, an unused column or the filter changes the hash")
	}
	if hash("b,a\n2,3\n4,5\n", "") == first || hash("a,b\n2,3\n4,6\n", "") == first {
		t.Error("other data has the same hash")
	}
}

func TestRowsAreCountedWhereNoColumnIsWanted(t *testing.T) {
	o := wanting("a,b\n2,3\n4,5\n")
	o.CountRows = true
	if rows := read(t, spec.Spec{}, o).Table.Len(); rows != 2 {
		t.Errorf("%d rows, want 2", rows)
	}
}

func TestABadExpressionAndARefusedTableAreToldTogether(t *testing.T) {
	tooLarge := errors.New("too large")
	o := wanting("a,b\n2,3\n", "a")
	o.Admit = func(int, int) error { return tooLarge }
	_, err := load.Read(t.Context(), spec.Spec{Data: "-", Where: "a >"}, o)
	if !errors.Is(err, tooLarge) || !strings.Contains(err.Error(), "where") {
		t.Errorf("got %v", err)
	}
}
