package prepare

import (
	"strings"
	"testing"
)

func TestRangesFollowTheCalendar(t *testing.T) {
	for text, want := range map[string]string{
		"20240228..20240301":       "20240228 20240229 20240301",
		"2023-12-31 .. 2024-01-01": "2023-12-31 2024-01-01",
		"2023-11..2024-01":         "2023-11 2023-12 2024-01",
		"202311..202401":           "202311 202312 202401",
		"-1..1":                    "-1 0 1",
		"8..":                      "8 9 10",
		"11..":                     "11",
		"north":                    "north",
	} {
		got, err := spellOut([]string{text}, []string{"9", "10", "other"}, 100)
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
		}
	}
}
