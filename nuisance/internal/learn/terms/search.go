package terms

import (
	"context"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
)

const (
	searchRows = 14_000 // the rows on which terms are chosen, unless a class or an arm is rare
	ampleRows  = 50_000 // enough for finer curves than a search can find
)

// A Search is a way to choose terms. On a large table it looks at a sample, and all rows then fit the terms.
type Search struct {
	Folds  int  // that the sample is dealt into
	Logged bool // the target takes the [Log] link
	// Choose is given a sample whose target varies, with its rows.
	Choose func(ctx context.Context, s *Sample, few learn.Data, seed num.Seed) (Model, error)
}

// A choice is the terms that a search found on some of the rows.
type choice struct {
	encoder *dense.Encoder
	model   Model
	curves  []Term // finer hinges in the features that bend
}

// shared holds the choices made on scout rows, for the other fits that have the same.
var shared learn.Views[string, *sharedChoice]

type sharedChoice struct {
	sync.Mutex
	choice
}

// Fit returns the model of d, and a fenced sample that can answer with it unless it is Constant.
func (c Search) Fit(ctx context.Context, d learn.Data, seed num.Seed) (*Sample, Model, error) {
	if d.Scout.Rows != nil && len(d.X) > 0 {
		found, err := c.scout(ctx, d)
		if err != nil {
			return nil, Model{}, err
		}
		return c.settle(ctx, d, found)
	}
	s, found, err := c.choose(ctx, d, seed)
	if err == nil && s.Rows < len(d.Train) {
		return c.settle(ctx, d, found)
	}
	return s, found.model, err
}

func (c Search) scout(ctx context.Context, d learn.Data) (choice, error) {
	entry := shared.Of(d.X[0], d.Scout.Key, func() *sharedChoice { return new(sharedChoice) })
	entry.Lock()
	defer entry.Unlock()
	if entry.encoder == nil {
		d.Train = d.Scout.Rows
		_, found, err := c.choose(ctx, d, num.Seed(0).At(len(d.Train)))
		if err != nil {
			return found, err
		}
		entry.choice = found
	}
	return entry.choice, nil
}

func (c Search) target(d learn.Data) Target {
	if c.Logged {
		return NewTarget(d).Logged()
	}
	return NewTarget(d)
}

func (c Search) choose(ctx context.Context, d learn.Data, seed num.Seed) (_ *Sample, found choice, err error) {
	few := d.Thin(rowsToSearch(d), seed.For("rows"))
	found.encoder = dense.NewFrom(d, few.Train)
	few = few.Thin(max(searchRows/3, keptCells/(1+found.encoder.Width())), seed.For("fewer"))
	s := NewSample(few, c.target(few), found.encoder, c.Folds, seed)
	if s.Constant {
		return s, found, nil
	}
	s.Fence()
	if found.model, err = c.Choose(ctx, s, few, seed); err != nil {
		return nil, found, err
	}
	var bent []Term
	for _, t := range found.model.Terms {
		if t[1].Shape == 0 && t[0].Shape > Linear {
			bent = append(bent, Of(int(t[0].Feature)))
		}
	}
	if len(few.Train) < len(d.Train) {
		bent = Union(bent)
		found.curves = s.Hinges(bent[:min(len(bent), 12)], 0.02, 0.08, 0.27, 0.5, 0.73, 0.92, 0.98)
	}
	return s, found, nil
}

// rowsToSearch returns more rows where few of them are in the target's rarer class, or in the rarer of two arms.
func rowsToSearch(d learn.Data) int {
	const common, most = 0.15, 8.0
	rarer := func(values []float64) float64 {
		share := num.MeanOf(len(d.Train), nil, func(k int) float64 { return values[d.Train[k]] })
		return min(share, 1-share)
	}
	share := common
	if d.Binary {
		share = min(share, rarer(d.Y))
	}
	if d.Pooled && d.X[len(d.X)-1].Kind() == table.Binary {
		share = min(share, rarer(d.X[len(d.X)-1].Values()))
	}
	rows := searchRows * min(common/share, most)
	if d.Hasty {
		rows /= 3
	}
	return int(rows)
}

// settle fits the chosen terms to all rows. Those can afford more terms than the sample could: every feature, and
// finer curves.
func (c Search) settle(ctx context.Context, d learn.Data, found choice) (*Sample, Model, error) {
	const rowsForEach = 200
	s := unsampled(c.target(d), found.encoder, len(d.Train))
	if s.Constant {
		return s, Model{}, nil
	}
	all := Union(s.Free(), found.model.Terms)
	if linear := s.Linear(); len(linear) <= min(150, s.Rows/rowsForEach) {
		all = Union(all, linear)
	}
	if s.Rows >= ampleRows && !d.Hasty {
		all = Union(all, found.curves)
	}
	m := Model{Terms: all, Beta: make([]float64, len(all))}
	m.Beta[0] = s.Start
	for k, t := range found.model.Terms {
		m.Beta[slices.Index(all, t)] = found.model.Beta[k]
	}
	return s, m, s.settle(ctx, d.Train, m)
}
