package source

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

func TestOnlyThePartitionsThatAreReadMustKeepStill(t *testing.T) {
	for _, c := range []struct {
		written string
		fails   bool
	}{
		{"day=3/a.csv", false}, {"day=3/b.csv", false}, {"day=4/a.csv", false},
		{"day=2/b.csv", true}, {"day=1/a.csv", true},
	} {
		files := folderOf(map[string]string{"t/day=2/a.csv": "x\n5\n6\n", "t/day=3/a.csv": "x\n7\n"})
		p, err := Open(t.Context(), "t", Options{FS: files, Partitions: func(keys *table.Table) []bool {
			return num.Map(keys.Len(), func(i int) bool { return keys.Column("day").Values()[i] < 3 })
		}})
		if err != nil {
			t.Fatal(err)
		}
		err = p.Blocks(t.Context(), 0, func(block *table.Table, _ Info) error {
			if days := block.Column("day").Values(); !slices.Equal(days, []float64{2, 2}) {
				t.Errorf("a block has the days %v", days)
			}
			return nil
		})
		files["t/"+c.written] = &fstest.MapFile{Data: []byte("x\n1\n2\n3\n")}
		if changed := p.Verify(t.Context()); err != nil || (changed != nil) != c.fails {
			t.Errorf("after writing %s: %v, %v", c.written, err, changed)
		}
	}
}
