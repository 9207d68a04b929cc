package stream

import (
	"context"
	"time"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// Rows yields, in order, each block's analysis: its rows with their folds, their predictions, and their
// influence on the overall effects of the whole, as if the block were all. Rows are laid out by render.
func (t *Table) Rows(
	ctx context.Context, whole study.Analysis,
	render func(study.Analysis) (*table.Table, error), yield func(*table.Table) error,
) error {
	var places [][2]int
	for part, blocks := range t.first.blocks {
		for b := range blocks {
			places = append(places, [2]int{part, b})
		}
	}
	r := t.first.round
	r.started, r.done, r.found = time.Now(), 0, 0
	return inOrder(ctx, len(places), t.options.Parts, func(ctx context.Context, k int) (rows *table.Table, _ error) {
		b, err := blobOf[scored](ctx, t, r, places[k][0], rowsBlob, places[k][1])
		if err != nil || len(b.Folds) == 0 {
			return nil, err
		}
		a, err := t.analyse(ctx, whole, b)
		if err != nil {
			return nil, err
		}
		return render(a)
	}, func(k int, rows *table.Table) error {
		t.advance(r, (k+1)*t.Identity.RowsRead/len(places)-k*t.Identity.RowsRead/len(places), 0)
		if rows == nil {
			return nil
		}
		return yield(rows)
	})
}

func (t *Table) analyse(ctx context.Context, whole study.Analysis, b *scored) (a study.Analysis, err error) {
	s := study.Study{Spec: whole.Study.Spec, Design: whole.Study.Design, Frame: study.Frame{Source: b.Rows.Positions}}
	s.Spec.Estimators, s.Spec.Covariates = s.Spec.Estimators[:1], nil
	for j, c := range b.Rows.Columns {
		if c.Name == s.Spec.ID && t.counted.TextID && c.Kind != table.Category {
			id := c.unpack()
			b.Rows.Columns[j] = pack([]*table.Column{table.Texts(c.Name, num.Map(id.Len(), id.Text))}, nil).Columns[0]
		}
	}
	if s.Table, err = b.Rows.table(); err != nil {
		return a, err
	}
	sc := t.first.Scoring
	a, err = sc.run(ctx, sc.asBlock(s), b.Folds, func(m nuisance.Model) ([][]float64, error) {
		return b.Predictions[m.Label], nil
	})
	if err != nil {
		return a, err
	}
	a.Effects = nil
	for _, e := range whole.Effects {
		if gradient := tally.GradientOf(e.Influence()); gradient.ForEveryone(len(sc.Layout.Terms)) {
			e.Estimate = estimators.New(e.Value, nil, a.Study.Tally.Influence(gradient))
			_, influence := e.Influence()
			for i := range influence {
				influence[i] *= float64(t.Census.Rows) / float64(s.Len())
			}
			a.Effects = append(a.Effects, e)
		}
	}
	return a, nil
}

// Join makes one table of blocks that have the same columns.
func Join(each func(yield func(*table.Table) error) error) (*table.Table, error) {
	var whole block
	err := each(func(t *table.Table) error {
		later := pack(t.Columns(), nil).Columns
		if whole.Columns == nil {
			whole.Columns = make([]column, len(later))
		}
		for j := range later {
			whole.Columns[j].append(later[j], nil)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return whole.table()
}
