package text

import (
	"slices"
	"testing"
)

func TestWrapBreaksWhereAReaderWould(t *testing.T) {
	for _, c := range []struct {
		text string
		most int
		want []string
	}{
		{"one two three", 0, []string{"one two", "three"}},
		{"gross_income", 0, []string{"gross_", "income"}},
		{"世帯の年間収入", 0, []string{"世帯の年", "間収入"}},
		{"income_in_1974", 1, []string{"inco…974"}},
		{" ", 0, nil},
	} {
		if got := Cells.Wrap(c.text, 8, c.most); !slices.Equal(got, c.want) {
			t.Errorf("Wrap(%q) = %q, want %q", c.text, got, c.want)
		}
	}
}
