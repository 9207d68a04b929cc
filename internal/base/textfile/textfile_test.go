package textfile

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
)

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":             "é€\n",
		"with a mark":       "\ufeffé€\r\n",
		"UTF-16":            "\xff\xfe\xe9\x00\xac\x20\r\x00\n\x00",
		"big-endian UTF-16": "\xfe\xff\x00\xe9\x20\xac\x00\n",
		"Windows-1252":      "\xe9\x80\r",
	} {
		if got, _, err := (Kind{MaxBytes: 10}).Read(strings.NewReader(saved), name); got != "é€\n" || err != nil {
			t.Errorf("%s reads as %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNotASmallFileIsTheUsersToFix(t *testing.T) {
	folder := t.TempDir()
	for path, want := range map[string]string{
		folder:                          "a folder",
		filepath.Join(folder, "absent"): "no such graph file",
		"textfile.go":                   "at most 10 bytes",
	} {
		_, _, err := (Kind{Noun: "graph", MaxBytes: 10}).ReadFile(path)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", path, err, want)
		}
	}
}
