package source

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
)

func sharedFiles(t testing.TB, folder string) string {
	t.Helper()
	root := os.Getenv("CAUSAL_SHARED")
	if root == "" {
		t.Skip("CAUSAL_SHARED is not set")
	}
	return filepath.Join(root, "files", folder)
}

func TestEveryFormGivesTheSameTable(t *testing.T) {
	folder := sharedFiles(t, "same-table")
	want, _, err := Read(t.Context(), filepath.Join(folder, "lalonde.csv"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	treat, earnings := want.Column("treat").Values(), want.Column("re78").Values()
	control := num.Map(len(treat), func(i int) float64 { return 1 - treat[i] })
	difference := num.Mean(earnings, treat) - num.Mean(earnings, control)
	if want.Len() != 445 || len(want.Names()) != 15 || !near.Equal(difference, 1794.343, 0.001) ||
		want.Column("enrolled").Kind() != table.Date {
		t.Fatalf("the CSV has %d rows, the columns %v and a difference of %v", want.Len(), want.Names(), difference)
	}
	forms, _ := os.ReadDir(folder)
	for _, form := range forms {
		t.Run(form.Name(), func(t *testing.T) {
			got, _, err := Read(t.Context(), filepath.Join(folder, form.Name()), Options{})
			if err != nil {
				t.Fatal(err)
			}
			if form.Name() == "hive-partitioned" {
				ids := got.Column("id").Values()
				order := num.Where(len(ids), func(int) bool { return true })
				slices.SortFunc(order, func(a, b int32) int { return int(ids[a] - ids[b]) })
				got = got.Take(order)
			}
			for _, column := range want.Columns() {
				if other := got.Column(column.Name()); other == nil || other.Hash() != column.Hash() {
					t.Errorf("column %q differs from the CSV's", column.Name())
				}
			}
		})
	}
}

func TestParquetFromManyWritersMatchesPyarrow(t *testing.T) {
	folder := sharedFiles(t, "parquet-testing")
	var expected map[string]struct {
		Rows    int
		Nested  []string `json:"nested_columns"`
		Columns []struct {
			Name        string
			Nulls, NaNs int
			Sum         *float64
			AbsSum      float64 `json:"abs_sum"`
		}
	}
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			got, _, err := Read(t.Context(), filepath.Join(folder, name), Options{})
			if name == "hadoop_lz4_compressed.parquet" && err != nil &&
				strings.Contains(err.Error(), "deprecated LZ4") {
				return
			}
			if err != nil || got.Len() != want.Rows {
				t.Fatalf("got %v, want %d rows", err, want.Rows)
			}
			for _, nested := range want.Nested {
				if kind := got.Column(nested).Kind(); kind != table.Unsupported {
					t.Errorf("the nested column %q is a %s", nested, kind)
				}
			}
			for _, c := range want.Columns {
				column := got.Column(strings.TrimSpace(c.Name))
				if column.Missing() != c.Nulls+c.NaNs || column.Kind() == table.Unsupported {
					t.Errorf("%q is a %s with %d missing, want %d",
						c.Name, column.Kind(), column.Missing(), c.Nulls+c.NaNs)
				}
				sum := num.Sum(slices.DeleteFunc(slices.Clone(column.Values()), math.IsNaN))
				if c.Sum != nil && !near.Equal(sum, *c.Sum, 1e-9*c.AbsSum) {
					t.Errorf("%q sums to %v, want %v", c.Name, sum, *c.Sum)
				}
			}
		})
	}
}
