package source_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/causal/causal/internal/input/source"
)

func TestAGlobMayLieBelowAFolderWithBrackets(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"run=a [2024]/year=5/a.csv": {Data: []byte("x\n3\n")},
		"run=a [2024]/year=6/a.csv": {Data: []byte("x\n4\n")},
		"run=a 2/year=5/a.csv":      {Data: []byte("x\n9\n")},
	}); err != nil {
		t.Fatal(err)
	}
	got, _, err := source.Read(t.Context(), filepath.Join(dir, "run=a [2024]", "year=[56]", "*.csv"), source.Options{})
	if err != nil || !slices.Equal(got.Names(), []string{"x", "year"}) ||
		!slices.Equal(got.Column("x").Values(), []float64{3, 4}) {
		t.Errorf("got %v, %v; want x = 3 and 4, and the year", got, err)
	}
}
