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

// A choice is the terms that a search found on some of the rows, with the scales that they are on.
// It is safe for concurrent use.
type choice struct {
	encoder *dense.Encoder
	target  Target
	model   Model

	mu    sync.Mutex
	folds map[num.Seed]expansion // about the model, by a hash of the fold's rows
}

// shared holds the choices made on scout rows, for the other fits that have the same.
var shared learn.Views[string, *sharedChoice]

type sharedChoice struct {
	sync.Mutex
	*choice
	served int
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
	s, found, err := c.choose(ctx, d, seed, len(d.Train))
	if err != nil {
		return nil, Model{}, err
	}
	if s.Rows < len(d.Train) {
		return c.settle(ctx, d, found)
	}
	return s, found.model, nil
}

func (c Search) scout(ctx context.Context, d learn.Data) (found *choice, err error) {
	entry := shared.Of(d.X[0], d.Scout.Key, func() *sharedChoice { return new(sharedChoice) })
	entry.Lock()
	defer entry.Unlock()
	if entry.choice == nil {
		seen := d
		seen.Train = d.Scout.Rows
		if _, entry.choice, err = c.choose(ctx, seen, d.Scout.Seed(), 2*len(seen.Train)); err != nil {
			return nil, err
		}
	}
	found = entry.choice
	if d.Scout.Fits == 0 { // a trial on the scout's own rows
		return found, nil
	}
	if entry.served++; entry.served%d.Scout.Fits == 0 {
		entry.choice = nil // Its sums are large, and the last fit has them.
	}
	return found, nil
}

func (c Search) target(d learn.Data) Target {
	if c.Logged {
		return NewTarget(d).Logged()
	}
	return NewTarget(d)
}

// choose searches a sample of d for terms that so many rows will then fit.
func (c Search) choose(ctx context.Context, d learn.Data, seed num.Seed, rows int) (*Sample, *choice, error) {
	few := d.Thin(rowsToSearch(d), seed.For("rows"))
	encoder := dense.NewFrom(d, few.Train)
	few = few.Thin(max(searchRows/3, keptCells/(1+encoder.Width())), seed.For("fewer"))
	s := NewSample(few, c.target(few), encoder, c.Folds, seed)
	found := &choice{encoder: encoder, target: s.Target, model: s.Null(), folds: map[num.Seed]expansion{}}
	if !s.Constant {
		s.Fence()
		var err error
		if found.model, err = c.Choose(ctx, s, few, seed); err != nil {
			return nil, nil, err
		}
	}
	if s.Rows < rows {
		found.model = s.enlarge(found.model, rows, rows >= ampleRows && !d.Hasty)
	}
	return s, found, nil
}

// enlarge adds to m the terms that many rows can afford and the sample could not: every feature and, if asked,
// finer hinges in the features that bend.
func (s *Sample) enlarge(m Model, rows int, curves bool) Model {
	const rowsForEach, mostLinear, mostBent = 200, 150, 12
	all := Union(s.Free(), m.Terms)
	if linear := s.Linear(); len(linear) <= min(mostLinear, rows/rowsForEach) {
		all = Union(all, linear)
	}
	var bent []Term
	for _, t := range m.Terms {
		if curves && t[1].Shape == 0 && t[0].Shape > Linear {
			bent = Union(bent, []Term{Of(int(t[0].Feature))})
		}
	}
	all = Union(all, s.Hinges(bent[:min(len(bent), mostBent)], 0.02, 0.08, 0.27, 0.5, 0.73, 0.92, 0.98))
	larger := Model{Terms: all, Beta: make([]float64, len(all))}
	larger.Beta[0] = s.Start
	for k, t := range m.Terms {
		larger.Beta[slices.Index(all, t)] = m.Beta[k]
	}
	return larger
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

// settle fits the chosen terms to all rows.
func (c Search) settle(ctx context.Context, d learn.Data, found *choice) (*Sample, Model, error) {
	s := unsampled(c.target(d), found.encoder, len(d.Train))
	if s.Constant {
		return s, Model{}, nil
	}
	m := Model{Terms: found.model.Terms, Beta: slices.Clone(found.model.Beta)}
	if found.target.Constant { // The search saw one value, and so has no scale to share.
		m.Beta[0], d.Scout = s.Start, learn.Scout{}
	} else {
		s.origin, s.Unit, s.perWeight = found.target.origin, found.target.Unit, found.target.perWeight
	}
	first, err := found.expand(ctx, s, d, m)
	if err != nil {
		return nil, Model{}, err
	}
	return s, m, s.settle(ctx, d.Train, m, first)
}

// expand returns the expansion of d about m. Each fold's is worked out once for all the fits that share the choice.
func (c *choice) expand(ctx context.Context, s *Sample, d learn.Data, m Model) (expansion, error) {
	if d.Scout.Rows == nil {
		return s.expand(ctx, d.Train, m)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	total := s.newExpansion(m)
	for _, rows := range d.Cross.ByFold(d.Train) {
		var key num.Seed
		for _, i := range rows {
			key = key.At(int(i))
		}
		if _, known := c.folds[key]; !known {
			e, err := s.expand(ctx, rows, m)
			if err != nil {
				return total, err
			}
			c.folds[key] = e
		}
		total.merge(c.folds[key])
	}
	return total, nil
}
