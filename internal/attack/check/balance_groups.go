package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A surprise is a treatment or an instrument, less what the covariates predict of it.
type surprise struct {
	name   string
	by     result.By
	values []float64 // NaN for a unit that is in neither arm
	dose   bool
	mild   bool            // it is a [study.Miss]
	x      []*table.Column // the covariates that it should not follow
}

func surprises(in study.Case) (all []surprise) {
	s := in.Study
	for _, g := range in.Assignments {
		if g.Matched != nil { // A group is matched within itself.
			continue
		}
		u := surprise{name: g.Name, by: g.By, values: num.Map(s.Len(), func(i int) float64 {
			switch {
			case g.A[i] < 0:
				return math.NaN()
			case g.Raw0 != nil:
				return g.A[i] - g.Raw[i]/(g.Raw[i]+g.Raw0[i])
			}
			return g.A[i] - g.Raw[i]
		})}
		if !g.Known {
			u.x = covariatesOf(s, g)
		}
		all = append(all, u)
	}
	continuous := in.Instruments
	if len(in.Doses) > 0 {
		continuous = []study.Expected{{Column: s.Treatment.Column, Values: in.Doses[0].ExpectedDose}}
	}
	for _, c := range continuous {
		values := num.Map(s.Len(), func(i int) float64 { return c.Column.Values()[i] - c.Values[i] })
		all = append(all, surprise{name: c.Column.Name(), values: values, dose: true, x: s.X})
	}
	return all
}

// A lean is how far a surprise departs from zero in one group, or follows one covariate there.
type lean struct {
	group          study.Group
	message        string
	mild           bool // it can only warn
	size, stdError float64
}

// balanceInGroups asks whether the models of the treatment, of loss and of any mediator hold within each `by` group,
// whose effect comes from the fits to all rows.
// Groups are many and small, so it speaks only of a gap that chance would not leave.
func balanceInGroups(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	s, worst := in.Study, study.Skipped("")
	if in.Whole != nil {
		s.Spec.By = in.Whole.Study.Spec.By
	}
	if len(s.Spec.By) == 0 {
		return worst, nil
	}
	var leans []lean
	groups := s.Groups()[1:]
	for _, u := range surprises(in) {
		found, err := u.leans(ctx, s, groups)
		if err != nil {
			return worst, err
		}
		leans = append(leans, found...)
	}
	hidden := slices.DeleteFunc(slices.Clone(groups), func(g study.Group) bool { return !s.IsHidden(g.Column) })
	for _, m := range slices.Concat(in.Misses, missesOfGaps(in)) {
		found, err := surprise{name: m.Name, values: m.Values, mild: true}.leans(ctx, s, hidden)
		if err != nil {
			return worst, err
		}
		leans = append(leans, found...)
	}
	if leans == nil {
		return worst, nil
	}
	critical := num.Critical(1-0.01/float64(len(leans)), 0)
	for _, g := range leans {
		chance := critical * g.stdError
		if g.size <= chance {
			continue
		}
		advice := "Run each group as a study of its own, with `where`."
		if s.IsHidden(g.group.Column) {
			advice = fmt.Sprintf("If %s was settled before the treatment, add it to the `covariates`. "+
				"If not, its groups cannot be compared: remove it from `by`.", g.group.Column)
		}
		message := g.message + " A group's effect comes from the fits to all rows, so it may be biased."
		limits := l.AtLeast(chance, 2*chance)
		if g.mild {
			limits.Fail = study.Never
		}
		worst = graver(worst, limits.Judge(g.size, message, advice))
	}
	return worst, nil
}

// missesOfGaps returns, for each arm, whether a row has its outcome, less the chance that it would.
func missesOfGaps(in study.Case) (all []study.Miss) {
	for _, o := range withGaps(in) {
		for arm, chance := range o.Seen.Raw {
			values := num.Map(len(o.Y), func(i int) float64 {
				if o.Assignment.A[i] != float64(arm) {
					return math.NaN()
				}
				return num.Indicator(!math.IsNaN(o.Y[i])) - chance[i]
			})
			name := fmt.Sprintf("observing %s with %s", o.Name, armName(o.Assignment, float64(arm)))
			all = append(all, study.Miss{Name: name, Values: values})
		}
	}
	return all
}

// leans returns each group's mean surprise, and each covariate's slope in the surprise there.
func (u surprise) leans(ctx context.Context, s study.Study, groups []study.Group) ([]lean, error) {
	w := s.Weights.Values()
	mean, sd := meanAndSpread(u.values, w, num.Every(s.Len()))
	u.values = num.Map(s.Len(), func(i int) float64 { return (u.values[i] - mean) / sd })
	var all []lean
	members := num.Map(len(groups), func(k int) groupRows { return u.rowsOf(s, groups[k]) })
	for k, m := range members {
		size, stdError := m.product(u.values, w, func(int32) float64 { return 1 })
		all = append(all, lean{groups[k], fmt.Sprintf(
			"In the group %s, the mean of %s is %.2f standard deviations from what the covariates predict.",
			groups[k].By, qualified(u.name, u.by), size), u.mild, size, stdError})
	}
	per, words := sd, "between the arms"
	if u.dose {
		per, words = 1, "with each standard deviation of "+u.name
	}
	byColumn := make([][]lean, len(u.x))
	err := num.For(ctx, len(u.x), func(_ context.Context, j int) error {
		eachTerm(u.x[j], func(name string, x []float64) {
			_, spread := meanAndSpread(x, w, num.Every(len(x)))
			for k, m := range members {
				centre, _ := meanAndSpread(x, w, m.rows)
				standardized := func(i int32) float64 { return orZero((x[i] - centre) / spread) }
				size, stdError := m.product(u.values, w, standardized)
				byColumn[j] = append(byColumn[j], lean{groups[k], fmt.Sprintf(
					"In the group %s, after adjustment, %s still differs %s, by %.2f standard deviations.",
					groups[k].By, qualified(name, u.by), words, size/per), u.mild, size / per, stdError / per})
			}
		})
		return nil
	})
	all = append(all, slices.Concat(byColumn...)...)
	return slices.DeleteFunc(all, func(g lean) bool { return !num.Finite(g.size) || g.stdError == 0 }), err
}

// meanAndSpread returns the weighted mean and standard deviation of the rows that have a value.
func meanAndSpread(x, w []float64, rows []int32) (mean, sd float64) {
	var mass, squares float64
	for _, i := range rows {
		if weight := num.Weight(w, i); weight > 0 && !math.IsNaN(x[i]) {
			mass += weight
			step := x[i] - mean
			mean += step * weight / mass
			squares += weight * step * (x[i] - mean)
		}
	}
	return mean, math.Sqrt(squares / mass)
}

// groupRows are a group's units that have a surprise, those of a cluster together.
type groupRows struct {
	rows     []int32
	clusters []int32 // the study's
}

func (u surprise) rowsOf(s study.Study, g study.Group) groupRows {
	rows := slices.DeleteFunc(slices.Clone(g.Units), func(i int32) bool { return math.IsNaN(u.values[i]) })
	if s.Clusters != nil {
		slices.SortStableFunc(rows, func(a, b int32) int { return int(s.Clusters[a] - s.Clusters[b]) })
	}
	return groupRows{rows, s.Clusters}
}

// product returns the size of the mean of z times a standardised surprise, and its standard error. A group that by
// chance lacks a rare arm shows little spread, so the error is at least that of a surprise shared by each cluster.
func (m groupRows) product(surprise, w []float64, z func(i int32) float64) (size, stdError float64) {
	var mass, sum, seen, expected, term, load float64
	for k, i := range m.rows {
		weight := num.Weight(w, i)
		v := weight * z(i)
		mass, term, load = mass+weight, term+v*surprise[i], load+v
		if m.clusters == nil || k+1 == len(m.rows) || m.clusters[m.rows[k+1]] != m.clusters[i] {
			sum, seen, expected = sum+term, seen+term*term, expected+load*load
			term, load = 0, 0
		}
	}
	return math.Abs(sum) / mass, math.Sqrt(max(seen, expected)) / mass
}
