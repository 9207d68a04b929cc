package mediation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A move is what the products do to one indirect effect.
type move struct {
	name           string
	from, to       float64
	stdError, luck float64 // of the effect, and of the move
}

// mediatorFit asks whether the split holds if the mediator's effect may bend, or vary with a covariate.
// Where the outcome's model misses that, the weights make up for it only if the chances given the mediator are right.
// Its value is the largest move of an indirect effect, in its standard errors, of those that chance would not give.
func mediatorFit(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s, f := in.Study, in.Evidence.(fits)
	richer := f
	richer.outcomes = maps.Clone(f.outcomes)
	for _, y := range s.OutcomeColumns() {
		var err error
		if richer.outcomes[y], err = f.outcomes[y].withProducts(ctx, in.Fitter, s.Reduced(), y); err != nil {
			return study.Verdict{}, err
		}
	}
	moves := movesBetween(in, f, richer)
	if len(moves) == 0 {
		return study.Skipped("No indirect effect has a standard error."), nil
	}
	m, critical := num.Listed(study.Mediators(s.Spec)), num.Critical(1-0.02/float64(len(moves)), 0)
	widest, message := 0.0, "Letting the effect of "+m+" bend, or vary with the covariates, "+
		"moves the indirect effect no more than chance would."
	for _, v := range moves {
		if gap := math.Abs(v.to - v.from); gap > critical*v.luck && gap/v.stdError > widest {
			widest = gap / v.stdError
			message = fmt.Sprintf("Letting the effect of %s bend, or vary with the covariates, moves the %s "+
				"by %.1f standard errors, from %.3g to %.3g.", m, v.name, widest, v.from, v.to)
		}
	}
	advice := "The models that read the mediator are too simple, so the split into direct and indirect is biased. " +
		"Use more flexible `learners`, such as `auto`, or run each kind of row as a study of its own, with `where`."
	return l.Judge(widest, message, advice), nil
}

// movesBetween compares both indirect effects, for each outcome and group. A direct effect moves as far the other way.
func movesBetween(in study.Case, before, after fits) (moves []move) {
	s := in.Study
	for _, g := range s.Groups() {
		for _, o := range s.Outcomes {
			for _, c := range contrasts {
				k := slices.IndexFunc(in.Estimates, func(e result.Estimate) bool {
					return e.Primary && e.Outcome == o.Name && e.Estimand == c.estimand &&
						e.By.String() == g.By.String()
				})
				if c.to.treatment != c.from.treatment || k < 0 || !(in.Estimates[k].StdError > 0) {
					continue
				}
				from, to := study.Effect{Estimator: robust}, study.Effect{Estimator: robust}
				if before.estimate(s, &from, o, c, g.Units) != nil || after.estimate(s, &to, o, c, g.Units) != nil {
					continue
				}
				name, value := c.label+" on "+o.Name, float64(in.Estimates[k].Estimate)
				if g.By != nil {
					name += " in the group " + g.By.String()
				}
				change := s.Infer(to.Minus(from.Estimate))
				moves = append(moves,
					move{name, value, value + change.Estimate, float64(in.Estimates[k].StdError), change.StdError})
			}
		}
	}
	return moves
}

// withProducts adds to μ a linear fit of what it left of y, on its own columns and some products of the mediator.
func (o outcomeFits) withProducts(
	ctx context.Context, f study.Fitter, s study.Study, y *table.Column,
) (outcomeFits, error) {
	arm := s.Treatment.Column.Values()
	left := num.Map(s.Len(), func(i int) float64 { return y.Values()[i] - o.given[int(arm[i])][i] })
	r := s.ArmModel(study.OutcomeRole, table.Numbers("what the mediator leaves of "+y.Name(), left), s.Treatment)
	r.X, r.Learner = slices.Concat(s.X, mediatorsOf(s), likeliestProducts(s, left)), spec.Learner{Kind: "linear"}
	fitted, err := (&study.Analysis{Study: s}).Fit(ctx, f, r)
	if err != nil {
		return o, err
	}
	given := o.given
	o.given = num.Map(2, func(a int) []float64 {
		return num.Map(s.Len(), func(i int) float64 { return given[a][i] + fitted[0].Values[a][i] })
	})
	return o, nil
}

// A factor is a term measured from its mean, at which a gap stands.
type factor struct {
	feature.Term
	mean float64
}

func (f *factor) at(i int) float64 {
	if v := f.At(i); !math.IsNaN(v) {
		return v - f.mean
	}
	return 0
}

func factorsOf(columns []*table.Column, rows []int32) (all []factor) {
	const fewest = 20 // A rarer level has too few rows for a slope of its own in each arm.
	for _, c := range columns {
		terms := feature.Seen(c, rows)
		if c.Kind() == table.Category && len(c.Levels()) > 2 { // The first level may be the one that differs.
			terms = append(terms, feature.Tally{Term: feature.Level(c, 0), Rows: feature.Counts(c, rows)[0]})
		}
		for _, t := range terms {
			if t.Rows >= fewest {
				values := num.Map(len(rows), func(k int) float64 { return t.At(int(rows[k])) })
				all = append(all, factor{t.Term, num.Mean(slices.DeleteFunc(values, math.IsNaN), nil)})
			}
		}
	}
	return all
}

// likeliestProducts returns those products of a mediator with a covariate or a mediator that left follows most plainly.
func likeliestProducts(s study.Study, left []float64) []*table.Column {
	const most, enoughRows = 8, 20_000
	type product struct {
		of, by *factor
		score  float64
	}
	rows := num.Every(s.Len())
	if len(rows) > enoughRows {
		rows = num.Map(enoughRows, func(k int) int32 { return int32(k * s.Len() / enoughRows) })
	}
	arm, mediators := s.Treatment.Column.Values(), factorsOf(mediatorsOf(s), rows)
	factors := slices.Concat(mediators, factorsOf(s.X, rows))
	var all []product
	for j := range mediators {
		for k := j; k < len(factors); k++ {
			p := product{of: &factors[j], by: &factors[k]}
			var sums, squares [2]float64
			for _, i := range rows {
				v := num.Weight(s.Weights.Values(), i) * left[i] * p.of.at(int(i)) * p.by.at(int(i))
				sums[int(arm[i])] += v
				squares[int(arm[i])] += v * v
			}
			if p.score = sums[0]*sums[0]/squares[0] + sums[1]*sums[1]/squares[1]; num.Finite(p.score) {
				all = append(all, p)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b product) int { return cmp.Compare(b.score, a.score) })
	return num.Map(min(len(all), most), func(k int) *table.Column {
		p := all[k]
		values := num.Map(s.Len(), func(i int) float64 { return p.of.at(i) * p.by.at(i) })
		return table.Numbers(p.of.Name+" × "+p.by.Name, values)
	})
}
