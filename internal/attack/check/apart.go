package check

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// A ranked is a place in a list, with its size.
type ranked struct {
	at   int
	size float64
}

// A reach gives a value its size: how far it is from a centre, to either side or to one.
type reach struct{ centre, side float64 }

// largest returns at most that many of the values' sizes, the largest first. It leaves out any that is not positive.
func largest(values []float64, most int, from reach) []ranked {
	var top []ranked
	floor := 0.0
	prune := func() {
		slices.SortStableFunc(top, func(a, b ranked) int { return cmp.Compare(b.size, a.size) })
		if len(top) >= most {
			top, floor = top[:most], top[most-1].size
		}
	}
	for i, v := range values {
		size := (v - from.centre) * from.side
		if from.side == 0 {
			size = math.Abs(v - from.centre)
		}
		if size > floor {
			if top = append(top, ranked{i, size}); len(top) == 2*most {
				prune()
			}
		}
	}
	prune()
	return top
}

// apart returns the few distances from a centre, if any, that a wide gap parts from the rest, and the ratio across it.
// A long tail has wide gaps of its own, so the gap must be the wider the faster the sizes below it fall.
func apart(values []float64, few int, centre float64) (top []ranked, gap float64) {
	const tail, shortestTail = 10, 5
	const narrowest, widest = 4, 12
	top = largest(values, few+tail+1, reach{centre: centre})
	for k := min(few, len(top)-shortestTail); k > 0; k-- {
		fall := top[k].size / top[min(k+tail, len(top)-1)].size
		if gap = top[k-1].size / top[k].size; gap >= num.Clamp(3*fall, narrowest, widest) {
			return top[:k], gap
		}
	}
	return nil, 0
}

// A wild is the few values of a column that lie far from all its others.
type wild struct {
	role   string // "outcome", "covariate" and so on
	column *table.Column
	rows   []ranked // of the study's Rows
	gap    float64
}

// wildValues searches the columns that the estimate is computed from. The widest gap comes first.
func wildValues(ctx context.Context, s study.Study) ([]wild, error) {
	var all []wild
	add := func(role string, names ...string) {
		for _, name := range names {
			c := s.Rows().Table.Column(name)
			if c != nil && c.Kind() == table.Number && !s.IsCategorical(name) {
				all = append(all, wild{role: role, column: c})
			}
		}
	}
	for _, o := range s.Spec.Outcome {
		// The horizon bounds what any time can do, and a quantile does not care how far out a value is.
		if !study.IsTimed(o) && study.QuantilesOf(s.Spec, o.Name) == nil {
			add("outcome", study.ColumnsOf(o)...)
		}
	}
	add("outcome", s.Spec.OutcomeBefore...)
	if s.Treatment.Arms == nil {
		add("treatment", s.Spec.Treatment)
	}
	add("instrument", s.Spec.Instrument...)
	add("mediator", study.Mediators(s.Spec)...)
	add("weight", s.Spec.Weights)
	add("covariate", s.Spec.Covariates...)
	err := num.For(ctx, len(all), func(_ context.Context, j int) error {
		all[j].search()
		return nil
	})
	all = slices.DeleteFunc(all, func(w wild) bool { return w.rows == nil })
	slices.SortStableFunc(all, func(a, b wild) int { return cmp.Compare(b.gap, a.gap) })
	return all, err
}

func (w *wild) search() {
	values, centre := w.column.Values(), 0.0
	if w.role != "weight" {
		centre = roughMedian(values)
	}
	few := min(max(3, len(values)/50), 100)
	w.rows, w.gap = apart(values, few, centre)
}

// roughMedian is the median of a sample of the values, or NaN if the sample has only gaps.
func roughMedian(values []float64) float64 {
	const enough = 1001
	sample := slices.DeleteFunc(slices.Clone(num.Take(values, sampled(len(values), enough))), math.IsNaN)
	if len(sample) == 0 {
		return math.NaN()
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}
