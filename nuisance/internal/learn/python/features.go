package python

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/caller"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// A feature is a column of the estimator's matrix, made from one of X.
type feature struct {
	name   string
	levels []string // of a category that is passed as it is
	column int
	of     func(value float64) float64
}

// values returns the feature in the training rows, and then in the query's rows under each setting.
func (f feature) values(d learn.Data, q learn.Query) []float64 {
	x := d.X[f.column].Values()
	values := make([]float64, 0, len(d.Train)+len(q.At)*len(q.Rows))
	for _, i := range d.Train {
		values = append(values, f.of(x[i]))
	}
	for _, settings := range q.At {
		set := slices.IndexFunc(settings, func(s learn.Setting) bool { return s.Column == f.column })
		for _, i := range q.Rows {
			value := x[i]
			if set >= 0 {
				value = settings[set].Value
			}
			values = append(values, f.of(value))
		}
	}
	return values
}

// expand turns X into what the estimator can take.
func expand(d learn.Data, e caller.Estimator) (features []feature) {
	for j, c := range d.X {
		switch {
		case c.Kind() == table.Category && !e.Raw:
			features = append(features, indicators(d, j)...)
		case c.Missing() > 0 && !e.Raw && !e.Gaps:
			features = append(features, filled(d, j)...)
		default:
			features = append(features, feature{c.Name(), c.Levels(), j, func(v float64) float64 { return v }})
		}
	}
	return features
}

// indicators marks each level that the training rows have, but the commonest. A gap is one more level.
func indicators(d learn.Data, column int) (features []feature) {
	c := d.X[column]
	names := append(slices.Clone(c.Levels()), "(missing)")
	levelOf := func(v float64) int {
		if math.IsNaN(v) {
			return len(names) - 1
		}
		return int(v)
	}
	counts := make([]int, len(names))
	for _, i := range d.Train {
		counts[levelOf(c.Values()[i])]++
	}
	commonest := slices.Index(counts, slices.Max(counts))
	for level, name := range names {
		if counts[level] > 0 && level != commonest {
			is := func(v float64) float64 { return num.Indicator(levelOf(v) == level) }
			features = append(features, feature{name: c.Name() + "=" + name, column: column, of: is})
		}
	}
	return features
}

// filled puts the training rows' mean in a column's gaps, beside a mark of the gaps if those rows have any.
func filled(d learn.Data, column int) []feature {
	c := d.X[column]
	seen := slices.DeleteFunc(slices.Clone(d.Train), func(i int32) bool { return math.IsNaN(c.Values()[i]) })
	if len(seen) == 0 {
		return nil
	}
	mean := num.Mean(num.Take(c.Values(), seen), num.Take(d.W, seen))
	features := []feature{{name: c.Name(), column: column, of: func(v float64) float64 {
		if math.IsNaN(v) {
			return mean
		}
		return v
	}}}
	if len(seen) < len(d.Train) {
		isGap := func(v float64) float64 { return num.Indicator(math.IsNaN(v)) }
		features = append(features, feature{name: c.Name() + "=(missing)", column: column, of: isGap})
	}
	return features
}
