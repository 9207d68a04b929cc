package rules

import (
	"context"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/boost"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

const (
	scoutRounds = 15
	scoutRate   = 0.5
	mostRules   = 300 // in one pass
)

// A scout proposes rules: the nodes of shallow trees, boosted on a sample's features.
type scout struct {
	sample *terms.Sample
	rows   []int32    // of the table
	data   learn.Data // of those rows alone
}

func newScout(s *terms.Sample, d learn.Data) scout {
	n := len(d.Train)
	own := learn.Data{Y: make([]float64, n), W: num.Take(d.W, d.Train), Train: make([]int32, n), Binary: d.Binary}
	for k, i := range d.Train {
		own.Y[k], _ = s.Row(i)
		own.Train[k] = int32(k)
	}
	for _, values := range s.Columns() {
		own.X = append(own.X, table.Numbers("", values))
	}
	return scout{sample: s, rows: d.Train, data: own}
}

// rules returns nodes that explain what m leaves.
func (c scout) rules(ctx context.Context, m terms.Model, seed num.Seed) ([]terms.Term, error) {
	start, err := c.sample.Scores(ctx, m, c.rows, nil)
	if err != nil {
		return nil, err
	}
	o := boost.Options{
		Rounds: scoutRounds, Rate: scoutRate, MaxRules: mostRules,
		Depth: 3, Leaves: 8, MinLeaf: 10, Bins: 64,
		RowShare: 0.7, L2: 1, MinSignal: 6,
	}
	if len(c.rows) > 2000 {
		o.Bins = 255
	}
	noRows := learn.Query{At: [][]learn.Setting{nil}}
	r, err := o.Fit(ctx, c.data, noRows, boost.Offset{Train: start, Query: [][]float64{nil}}, seed)
	steps := map[boost.Condition]terms.Term{}
	return num.Map(len(r.Rules), func(k int) (rule terms.Term) {
		for _, condition := range r.Rules[k] {
			if _, known := steps[condition]; !known {
				steps[condition] = step(condition)
			}
			rule, _ = rule.Times(steps[condition])
		}
		return rule
	}), err
}

// step finds, by bisection, the cut at which a condition changes.
func step(c boost.Condition) terms.Term {
	holds := func(x float32) bool { return c.Bins.Has(c.Feature.Bin(float64(x))) }
	low, high := float32(-1<<21), float32(1<<21)
	below := holds(low)
	for middle := float32(0); low < middle && middle < high; middle = (low + high) / 2 {
		if holds(middle) == below {
			low = middle
		} else {
			high = middle
		}
	}
	if below {
		return terms.Term{{Shape: terms.Below, Feature: int32(c.Feature.Source), Cut: math.Nextafter32(low, high)}}
	}
	return terms.Term{{Shape: terms.Above, Feature: int32(c.Feature.Source), Cut: low}}
}
