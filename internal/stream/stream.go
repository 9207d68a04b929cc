// Package stream runs a study on a table that need not fit in memory.
//
// It reads the table's parts in rounds. The survey finds each column's kind, and each part's rows and hash. The census
// counts the rows that the study uses, and draws a sample of them. Models are fitted to that sample, as to any study.
// In the last round they score every block, and the design, run on the block, leaves only sums.
//
// A round's work on one part is a task, which a worker may take. Outcomes are merged in the parts' order, so
// no result depends on threads, memory, workers or the cache.
package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/causal/causal/internal/base/build"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// Options say how the work is done. None of them changes a result.
type Options struct {
	// Cache, if not nil, keeps each part's sums, so that a run resumes at the parts that it lacks.
	Cache store.Store
	// Remote, if not nil, has a [Worker] do the task of that key. It needs a Cache.
	Remote func(ctx context.Context, key string) error
	// Parts is how many to work on here at once.
	Parts int
	// Stage is told as each round starts, Progress of its rows, and Warn of trouble that the run goes on despite.
	Stage    func(name string)
	Progress func(rows, total int, left time.Duration)
	Warn     func(error)
}

// A Table is a study's data, of which only a sample is held.
type Table struct {
	// Identity describes what was read, and Notes what was decided on the way.
	Identity result.Data
	Notes    []string
	Labels   map[string]string // the files' own words for their columns
	// Census and Sample are set by [Table.Draw].
	Census study.Census
	Sample study.Frame

	options Options
	parts   *load.Parts
	base    job // what every round shares
	counted count
	blocks  int

	turn     sync.Mutex          // lets one round run at a time
	here     *semaphore.Weighted // of the parts under way in this process
	again    singleflight.Group
	rows     spill // for rows.parquet
	first    *pass // the one that they come from
	troubled [2]atomic.Bool
}

// Survey reads the data once, for what it holds. Names are those that it was opened with.
func Survey(ctx context.Context, parts *load.Parts, s spec.Spec, names []string, o Options) (_ *Table, err error) {
	t := &Table{Labels: map[string]string{}, options: o, parts: parts, here: semaphore.NewWeighted(int64(o.Parts))}
	t.base = job{Build: build.Identity(), Stated: s, Names: names, Columns: parts.Columns(), Kinds: load.Kinds{}}
	t.base.Parts = make([]part, parts.Len())
	t.base.Guessed, _ = parts.Shape()
	if studyfile.IsPath(s.Data) { // A worker has another working directory.
		if t.base.Stated.Data, err = filepath.Abs(s.Data); err != nil {
			return nil, err
		}
	}
	j := t.base
	j.Round, j.Once = surveying, rand.Text()
	kinds, found := load.Kinds{}, make([]part, parts.Len())
	columns, said := make([]columnSurvey, len(j.Columns)), &notes{}
	err = t.each(ctx, &round{job: &j, stage: "reading"}, func(k int, out *outcome) error {
		found[k] = part{First: t.Identity.RowsRead, Rows: out.Rows, Hash: out.hash()}
		t.Identity.RowsRead, t.blocks = t.Identity.RowsRead+out.Rows, t.blocks+out.Blocks
		for c, more := range out.Columns {
			columns[c].add(more.Missing, more.Hash)
		}
		said.join(out.Notes)
		maps.Copy(t.Labels, out.Labels)
		return kinds.Join(out.Kinds)
	})
	switch {
	case err != nil:
		return nil, err
	case t.Identity.RowsRead == 0:
		return nil, parts.NoRows()
	case t.Identity.RowsRead > math.MaxInt32:
		return nil, fault.New("there are more than %s rows, which is the limit", num.Count(math.MaxInt32)).In("data")
	}
	t.base.Parts, t.base.Kinds = found, kinds
	t.Identity = load.Identity(t.Identity.RowsRead, num.Map(len(columns), func(c int) result.Column {
		name := j.Columns[c]
		return result.Column{
			Name: name, Type: string(cmp.Or(kinds[name].Kind, table.Number)),
			Missing: columns[c].Missing, Hash: hex.EncodeToString(columns[c].Hash[:]),
		}
	}))
	t.Notes, err = said.told(t.blocks)
	t.Notes = slices.Concat(parts.Notes(), slices.DeleteFunc(t.Notes, func(note string) bool {
		return slices.Contains(parts.Notes(), note)
	}))
	return t, err
}

// Draw counts the rows that s uses, and samples them. Given their number, wanted says how many to hold.
func (t *Table) Draw(ctx context.Context, s spec.Spec, wanted func(rows int) (int, error)) error {
	j := t.base
	j.Round, j.Study, j.Once = counting, s, rand.Text()
	rows := t.Identity.RowsRead // at first, as if none were left out
	for margin := 6.0; ; margin *= 2 {
		want, err := wanted(rows)
		if err != nil {
			return err
		}
		j.Share = min(1, (float64(want)+margin*math.Sqrt(float64(want)))/float64(rows))
		var drawn []block
		t.counted = count{}
		err = t.each(ctx, &round{job: &j, stage: "sampling"}, func(_ int, out *outcome) error {
			drawn = append(drawn, out.Sample...)
			return t.counted.join(out.Count)
		})
		if err != nil {
			return err
		}
		if rows = t.counted.Rows; rows == 0 {
			return fault.New("no rows are left of the %s read%s", num.Count(t.Identity.RowsRead),
				study.DescribeLosses(t.counted.Dropped)).In("where").Try("look at the data with `causal inspect`")
		}
		if want, err = wanted(rows); err != nil {
			return err
		}
		if positions := luckiest(drawn, seedOf(s), min(want, rows)); positions != nil {
			return t.keep(drawn, positions)
		}
	}
}

func (t *Table) keep(drawn []block, positions []int32) error {
	sample, err := gather(drawn, positions)
	if err != nil {
		return err
	}
	t.Sample, t.Census = study.Frame{Table: sample, Source: positions}, t.counted.census()
	said, err := t.counted.Notes.told(t.blocks)
	t.Notes = append(t.Notes, t.parts.WithoutSkipped(said)...)
	return err
}

// Suits says why the models of a bound sample could not stand for the whole table, or returns nil.
func (t *Table) Suits(s study.Study) error {
	if len(t.Census.Levels[0]) > len(s.Treatment.Arms) {
		return tooRare(s.Spec.Treatment)
	}
	for _, c := range s.Roled() {
		if c.Kind() == table.Binary && t.counted.Kinds[c.Name()].Kind != table.Binary && c.Name() != s.Spec.ID {
			return tooRare(c.Name())
		}
	}
	return nil
}

func tooRare(column string) error {
	return fault.New("%q has a value so rare that the sample, which the models learn from, lacks it", column).
		In("crossfit.train_rows").Try("raise `crossfit.train_rows`, or leave those rows out with `where`")
}

// Close gives up the temporary files.
func (t *Table) Close() {
	t.rows.close()
	t.parts.Close()
}

func (t *Table) warnOnce(which int, err error) {
	if !t.troubled[which].Swap(true) && t.options.Warn != nil {
		t.options.Warn(err)
	}
}
