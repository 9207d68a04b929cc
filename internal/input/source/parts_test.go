package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

type longRow struct {
	N     int64    `parquet:"n"`
	Gappy *float64 `parquet:"gappy,optional"`
	Word  string   `parquet:"word,dict"`
}

// longTable writes the same rows as CSV, as Parquet in one row group, and as a folder of small Parquet files.
func longTable(t *testing.T, n int) (dir string) {
	dir = t.TempDir()
	var text bytes.Buffer
	text.WriteString("n,gappy,word\n")
	rows := num.Map(n, func(i int) longRow {
		row, gappy := longRow{N: int64(i), Word: fmt.Sprint(strings.Repeat("word", 12), i/1000)}, ""
		if i%7 != 0 {
			row.Gappy, gappy = new(float64(i)/4), fmt.Sprint(float64(i)/4)
		}
		fmt.Fprintf(&text, "%d,%s,%s\n", i, gappy, row.Word)
		return row
	})
	err := errors.Join(os.WriteFile(dir+"/t.csv", text.Bytes(), 0o600), os.Mkdir(dir+"/folder", 0o700),
		parquet.WriteFile(dir+"/t.parquet", rows, parquet.PageBufferSize(50_000)))
	for k, some := range slices.Collect(slices.Chunk(rows, 9000)) {
		err = errors.Join(err, parquet.WriteFile(fmt.Sprintf("%s/folder/%d.parquet", dir, k), some))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestBlocksHoldEveryRowOnceAndInOrder(t *testing.T) {
	const n = 170_000
	dir := longTable(t, n)
	for _, name := range []string{"t.csv", "t.parquet", "folder"} {
		p, err := Open(t.Context(), dir+"/"+name, Options{})
		if err != nil {
			t.Fatal(err)
		}
		row, blocks := 0, 0
		for part := range p.Len() {
			err = errors.Join(err, p.Blocks(t.Context(), part, func(b *table.Table, _ Info) error {
				blocks++
				for i, v := range b.Column("gappy").Values() {
					sound := row%7 == 0 && math.IsNaN(v) || row%7 != 0 && v == float64(row)/4
					word := strings.TrimLeft(b.Column("word").Text(i), "word")
					if !sound || b.Column("n").Values()[i] != float64(row) || word != strconv.Itoa(row/1000) {
						return fmt.Errorf("row %d is wrong", row)
					}
					row++
				}
				return nil
			}))
		}
		p.Close()
		if err != nil || row != n || blocks < 2 {
			t.Errorf("%s: %d rows in %d blocks: %v", name, row, blocks, err)
		}
	}
}

func TestABadCellInALateBlockIsLocated(t *testing.T) {
	name := t.TempDir() + "/t.csv"
	rows := strings.Repeat("1.5,"+strings.Repeat("x", 95)+"\n", 100_000)
	if err := os.WriteFile(name, []byte("a,b\n"+rows+"oops,x\n"+rows[:1000]), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := Open(t.Context(), name, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	err = p.Blocks(t.Context(), 0, func(*table.Table, Info) error { return nil })
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "t.csv:100002") {
		t.Errorf("got %v", err)
	}
}

type everyType struct {
	Flag      bool      `parquet:"flag"`
	GappyFlag *bool     `parquet:"gappy_flag,optional"`
	Small     int32     `parquet:"small,delta"`
	Huge      uint64    `parquet:"huge"`
	Single    float32   `parquet:"single,split"`
	Text      *string   `parquet:"text,optional"`
	Coded     *string   `parquet:"coded,optional,dict"`
	Money     int64     `parquet:"money,decimal(2:18)"`
	Time      time.Time `parquet:"time"`
}

func TestBlocksThatStartWithinAPageHoldWhatTheWholeDoes(t *testing.T) {
	random, name := num.Seed(1).Rand(), t.TempDir()+"/t.parquet"
	rows := num.Map(3000, func(i int) everyType {
		row := everyType{
			Flag: random.IntN(2) == 0, Small: random.Int32N(99), Huge: random.Uint64(), Single: random.Float32(),
			Money: random.Int64N(9999), Time: time.Unix(random.Int64N(1e9), 0).UTC(),
		}
		if i%5 != 0 {
			row.GappyFlag, row.Text = new(random.IntN(2) == 0), new(fmt.Sprint("t", i))
			row.Coded = new(fmt.Sprint("c", random.IntN(9)))
		}
		return row
	})
	err := parquet.WriteFile(name, rows, parquet.PageBufferSize(2000), parquet.MaxRowsPerRowGroup(1700))
	if err != nil {
		t.Fatal(err)
	}
	p, err := Open(t.Context(), name, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	whole, _, err := p.Read(t.Context())
	first := 0
	err = cmp.Or(err, p.blocks(t.Context(), 0, 101, func(b *table.Table, _ Info) error {
		for _, c := range b.Columns() {
			for i := range c.Len() {
				if want := whole.Column(c.Name()).Text(first + i); c.Text(i) != want {
					return fmt.Errorf("%s is %q in row %d, not %q", c.Name(), c.Text(i), first+i, want)
				}
			}
		}
		first += b.Len()
		return nil
	}))
	if err != nil || first != len(rows) {
		t.Errorf("%d rows: %v", first, err)
	}
}
