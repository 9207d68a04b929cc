package check

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// leakageOfOne asks whether one covariate nearly fixes the treatment or an outcome,
// as a row number in a sorted file or a copy of the outcome would. Its value is
// the largest share of either's variance that a single covariate explains.
func leakageOfOne(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	type target struct {
		what   string
		values []float64
	}
	s := in.Study
	var targets []target
	for _, g := range in.Assignments {
		treated := num.Map(len(g.A), func(i int) float64 { return num.Indicator(g.A[i] == 1) })
		targets = append(targets, target{"who has " + armName(g, 1), treated})
	}
	if dose := s.Treatment.Column; dose != nil && s.Treatment.Arms == nil {
		targets = append(targets, target{"the treatment " + dose.Name(), dose.Values()})
	}
	for _, o := range s.Outcomes {
		if o.Y != nil {
			targets = append(targets, target{"the outcome " + o.Y.Name(), o.Y.Values()})
		}
	}
	if len(s.X) == 0 || len(targets) == 0 {
		return study.Skipped("There are no covariates."), nil
	}
	shares, err := explained(ctx, s.X, num.Map(len(targets), func(k int) []float64 { return targets[k].values }))
	if err != nil {
		return study.Verdict{}, err
	}
	column, of := 0, 0
	for j := range shares {
		for k, share := range shares[j] {
			if share > shares[column][of] {
				column, of = j, k
			}
		}
	}
	name, most := s.X[column].Name(), shares[column][of]
	message := fmt.Sprintf("The covariate %s alone explains %s of the variation in %s.",
		name, percent(most), targets[of].what)
	if most <= l.Warn {
		message = fmt.Sprintf("No single covariate comes near fixing the treatment or the outcome. "+
			"The nearest is %s, which explains %s of the variation in %s.", name, percent(most), targets[of].what)
	}
	advice := fmt.Sprintf("If %s is an ID, a row number or anything recorded after treatment, "+
		"remove it from the covariates. A good measurement from before treatment may stay.", name)
	return l.Judge(most, message, advice), nil
}

// explained returns, for each column and each target, the share of the target's
// variance that the column alone explains, by a line or by its bins' means.
func explained(ctx context.Context, columns []*table.Column, targets [][]float64) ([][]float64, error) {
	const enough, bins = 10_000, 64
	rows := sampled(columns[0].Len(), enough)
	targets = num.Map(len(targets), func(k int) []float64 { return num.Take(targets[k], rows) })
	shares := make([][]float64, len(columns))
	return shares, num.For(ctx, len(columns), func(_ context.Context, j int) error {
		c := columns[j]
		x, count := num.Take(c.Values(), rows), min(bins, max(2, c.Len()/10))
		binOf := quantileBins(x, count)
		if c.Kind() == table.Category {
			count = len(c.Levels())
			binOf = func(level float64) int {
				if math.IsNaN(level) {
					return count
				}
				return int(level)
			}
		}
		groups := num.Map(len(x), func(i int) int { return binOf(x[i]) })
		shares[j] = num.Map(len(targets), func(k int) float64 {
			share := betweenGroups(groups, count+1, targets[k])
			if c.Kind() != table.Category {
				share = max(share, squaredCorrelation(x, targets[k]))
			}
			return share
		})
		return nil
	})
}

func orZero(x float64) float64 {
	if num.Finite(x) {
		return x
	}
	return 0
}

// betweenGroups is the R² of the groups' means, adjusted so that many small groups explain nothing.
func betweenGroups(groups []int, count int, y []float64) float64 {
	present := num.Map(len(y), func(i int) float64 { return num.Indicator(!math.IsNaN(y[i])) })
	mean, n := num.Mean(y, present), num.Sum(present)
	sizes, totals := make([]float64, count), make([]float64, count)
	for i, g := range groups {
		sizes[g] += present[i]
		totals[g] += orZero(y[i] - mean)
	}
	var between, used float64
	for g, size := range sizes {
		if size > 0 {
			between, used = between+totals[g]*totals[g]/size, used+1
		}
	}
	if n < 1.5*used {
		return 0
	}
	return max(0, orZero(1-(1-between/n/num.Variance(y, present))*(n-1)/(n-used)))
}

func squaredCorrelation(x, y []float64) float64 {
	const fewest = 10
	both := num.Map(len(y), func(i int) float64 { return num.Indicator(!math.IsNaN(x[i] + y[i])) })
	if num.Sum(both) < fewest {
		return 0
	}
	xMean, yMean := num.Mean(x, both), num.Mean(y, both)
	covariance := num.MeanOf(len(y), both, func(i int) float64 { return (x[i] - xMean) * (y[i] - yMean) })
	return min(1, orZero(covariance/num.Variance(x, both)*covariance/num.Variance(y, both)))
}
