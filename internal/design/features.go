package design

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Feature is a covariate, or one of its levels, as numbers without gaps.
type Feature struct {
	Name      string
	Values    []float64
	Indicator bool // its values are 0 and 1
}

// Features spells a covariate out as numbers. A category gives an indicator for
// each level, or for all but the first if contrasts are wanted or there are only
// two. A gap gets an indicator of its own, and in a number is filled with the mean.
func Features(c *table.Column, contrasts bool) (features []Feature) {
	values := c.Values()
	mark := func(name string, holds func(v float64) bool) {
		features = append(features, Feature{name, num.Map(len(values), func(i int) float64 { return num.Indicator(holds(values[i])) }), true})
	}
	switch levels := c.Levels(); {
	case c.Missing() == c.Len():
		return nil
	case c.Kind() == table.Category:
		for code, level := range levels {
			if code > 0 || !contrasts && len(levels) > 2 {
				mark(c.Name()+" = "+level, func(v float64) bool { return v == float64(code) })
			}
		}
	case c.Missing() > 0:
		present := num.Map(len(values), func(i int) float64 { return num.Indicator(!math.IsNaN(values[i])) })
		mean := num.MeanOf(len(values), present, func(i int) float64 { return values[i] })
		filled := num.Map(len(values), func(i int) float64 { return [2]float64{mean, values[i]}[int(present[i])] })
		features = append(features, Feature{c.Name(), filled, c.Kind() == table.Binary})
	default:
		features = append(features, Feature{c.Name(), values, c.Kind() == table.Binary})
	}
	if c.Missing() > 0 {
		mark(c.Name()+" is missing", math.IsNaN)
	}
	return features
}

// Covariates returns those of the study's covariates that the names or globs under a key choose.
func (s Study) Covariates(key string, patterns []string) ([]*table.Column, error) {
	names, chosen := columnNames(s.X), map[string]bool{}
	for _, pattern := range patterns {
		matched := Match(pattern, names)
		if len(matched) == 0 {
			return nil, fault.New("%s: %q is not among the covariates", key, pattern).In(key).Try("%s", fault.Suggest(pattern, names))
		}
		for _, name := range matched {
			chosen[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.X), func(c *table.Column) bool { return !chosen[c.Name()] }), nil
}
