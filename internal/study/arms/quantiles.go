package arms

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const robust = "aiptw"

// A quantileTarget is one arm's effect on the quantiles of one outcome, in each group of one `by` column.
type quantileTarget struct {
	Target
	groups []study.Group
	// plain and weighted hold each group's control and treated distributions, which are empty in too small a group.
	plain, weighted [][2]infer.Distribution
}

// addQuantiles adds every estimator's effect at each quantile, for the groups of the target's column.
func (t Target) addQuantiles(ctx context.Context, f study.Fitter, all []study.Group) error {
	a := t.analysis
	s, o := a.Study, a.Study.Outcomes[t.Outcome]
	u := quantileTarget{Target: t}
	u.groups = slices.DeleteFunc(slices.Clone(all), func(g study.Group) bool { return g.Column != t.Group.Column })
	if slices.Contains(s.Spec.Estimators, Difference) {
		u.plain = u.distributions(s.Weights.Values())
	}
	if !slices.Equal(s.Spec.Estimators, []string{Difference}) {
		u.weighted = u.distributions(t.sides.Weight)
	}
	for _, q := range study.QuantilesOf(s.Spec, o.Name) {
		for _, name := range s.Spec.Estimators {
			located, err := u.locate(ctx, f, name, q)
			if err != nil {
				return err
			}
			for k, g := range u.groups {
				u.Group = g
				a.Add(u.effect(name, q, located[k]))
			}
		}
	}
	return nil
}

func (u quantileTarget) distributions(w []float64) [][2]infer.Distribution {
	y := u.analysis.Study.Outcomes[u.Outcome].Y.Values()
	return num.Map(len(u.groups), func(k int) (both [2]infer.Distribution) {
		if u.analysis.TooFew(u.groups[k], u.sides.Arm) {
			return both
		}
		for arm := range both {
			both[arm] = infer.NewDistribution(y, w, u.members(u.groups[k], arm))
		}
		return both
	})
}

// members returns a group's controls, or its treated.
func (u quantileTarget) members(g study.Group, arm int) []int32 {
	units := slices.Clone(g.Units)
	if units == nil {
		units = num.Every(g.Size)
	}
	return slices.DeleteFunc(units, func(i int32) bool { return u.sides.Arm[i] != float64(arm) })
}

// locate returns what each group's arms tell of a quantile, by one estimator.
//
// Each is an estimator of a mean, applied to whether a row is at or below its arm's pivot. The first pivots come from
// the weights alone. Where those are fitted and may be wrong, aiptw moves the pivots and asks again, until they settle.
func (u quantileTarget) locate(ctx context.Context, f study.Fitter, name string, q float64) (
	located [][2]infer.ArmQuantile, err error,
) {
	const mostRounds = 4
	seen := u.weighted
	if name == Difference {
		seen = u.plain
	}
	pivots := num.Map(len(seen), func(k int) [2]int { return [2]int{seen[k][0].Pivot(q), seen[k][1].Pivot(q)} })
	located = make([][2]infer.ArmQuantile, len(seen))
	for range mostRounds {
		below := u.atOrBelow(seen, pivots, q)
		c, settled := u.Comparison(below), true
		if name == robust {
			if c.Q0, c.Q1, err = u.predict(ctx, f, below); err != nil {
				return nil, err
			}
		}
		for k, g := range u.groups {
			if seen[k][0].Values == nil || seen[k][1].Values == nil {
				continue
			}
			c.Sample.Units = g.Units
			shares, err := c.shares(name)
			if err != nil {
				return nil, study.CannotEstimate(c.Study.Outcomes[u.Outcome].Name, err)
			}
			for arm, share := range shares {
				d, pivot := seen[k][arm], pivots[k][arm]
				if name == robust {
					d = d.Through(pivot, share.Value)
					pivots[k][arm] = d.Pivot(q)
					moved := math.Abs(d.Shares[pivots[k][arm]] - d.Shares[pivot])
					settled = settled && !(moved > c.Study.Infer(share).StdError)
				}
				located[k][arm] = infer.ArmQuantile{Distribution: d, Share: share}
			}
		}
		if settled || c.Assignment.Known {
			break
		}
	}
	return located, nil
}

// atOrBelow marks the rows that are at or below the pivot of their group and arm.
func (u quantileTarget) atOrBelow(seen [][2]infer.Distribution, pivots [][2]int, q float64) *table.Column {
	o := u.analysis.Study.Outcomes[u.Outcome]
	y, below := o.Y.Values(), make([]float64, o.Y.Len())
	for k, g := range u.groups {
		for arm, d := range seen[k] {
			if d.Values == nil {
				continue
			}
			for _, i := range u.members(g, arm) {
				below[i] = num.Indicator(y[i] <= d.Values[pivots[k][arm]])
			}
		}
	}
	return table.Numbers(fmt.Sprintf("%s up to its %s", o.Name, interpret.Percentile(q)), below)
}

// predict fits each row's chance of being marked, as a control and as treated.
func (u quantileTarget) predict(ctx context.Context, f study.Fitter, below *table.Column) (
	q0, q1 []float64, err error,
) {
	s, arms := u.analysis.Study, u.sides.Arm
	r := s.ArmModel(study.OutcomeRole, below, s.Treatment)
	if r.Arms > 2 {
		r.Arm, r.Arms = Indicator(s.Treatment.Column.Name(), s.Treatment.Column, s.Treatment.Compared[u.Arm]), 2
		r.Train = num.Where(len(arms), func(i int) bool { return arms[i] >= 0 })
	}
	if by := u.Group.Column; by != "" && !slices.Contains(s.Spec.Covariates, by) { // Each group has its own pivots.
		codes := make([]float64, s.Len())
		for k, g := range u.groups {
			for _, i := range g.Units {
				codes[i] = float64(k)
			}
		}
		r.X = append(slices.Clip(r.X), table.Categories(by, codes, num.Map(len(u.groups), strconv.Itoa)))
	}
	fitted, err := u.analysis.Fit(ctx, f, r)
	if err != nil {
		return nil, nil, err
	}
	return fitted[0].Values[0], fitted[0].Values[1], nil
}

// shares estimates the control's and the treated's means, with all that widens their difference.
func (c Comparison) shares(name string) (shares [2]estimators.Estimate, err error) {
	effect, err := c.Estimate(name)
	if err != nil {
		return shares, err
	}
	if name != Difference {
		effect = c.Study.WidenedArms(effect, c.Assignment)
	}
	_, floored := effect.Influence()
	_, plain := effect.Treated.Minus(effect.Control).Influence()
	shares = [2]estimators.Estimate{effect.Control, effect.Treated}
	if factor := math.Sqrt(num.Dot(floored, floored) / num.Dot(plain, plain)); name == robust && factor > 1 {
		for arm, share := range shares {
			shares[arm] = study.Stretch(share, factor)
		}
	}
	return shares, nil
}

// effect compares the arms' quantiles in the target's group.
func (u quantileTarget) effect(name string, q float64, arms [2]infer.ArmQuantile) study.Effect {
	a := u.analysis
	s, outcome := a.Study, a.Study.Outcomes[u.Outcome].Name
	e := u.Group.Effect(s, outcome, name, a.Assignments[u.Arm].By)
	by := result.By{interpret.QuantileKey: result.Num(q)}
	maps.Copy(by, e.By)
	e.Estimand, e.By, e.Estimate = interpret.Quantile, by, study.Unknown
	if several := len(study.QuantilesOf(s.Spec, outcome)) > 1; several && u.Group.Column != "" {
		e.Family += ", " + interpret.Percentile(q)
	} else if several {
		e.Family = cmp.Or(e.Family, "quantiles")
	}
	if arms[0].Values == nil {
		return e
	}
	sides := u.sidesFor(name)
	sides.Y, sides.Events = nil, nil
	both, method := s.Sampling().Quantiles(q, arms, *sides, s.Spec.Level)
	e.Estimate, e.Control, e.Treated = both[1].Minus(both[0]), &both[0], &both[1]
	usual := s.Infer(e.Estimate)
	ends := method.Interval(usual, s.Spec.Level)
	if num.Finite(ends.High - ends.Low + usual.Variance) {
		e.Method = method
	} else {
		e.Interval = infer.Withheld(usual)
	}
	if a.IsPrimary(e) {
		u.remark(q, arms, e.Method != nil)
	}
	return e
}

// remark says where a quantile has no interval, and where it lies among many equal values.
func (u quantileTarget) remark(q float64, arms [2]infer.ArmQuantile, bounded bool) {
	const manyTied = 0.05
	a := u.analysis
	s, outcome := a.Study, a.Study.Outcomes[u.Outcome].Name
	subject := interpret.QuantileOf(q, outcome)
	if !bounded {
		if u.Group.Column != "" {
			a.Note("In some groups of %s, too few %ss lie beyond a quantile to bound it, so it has no interval there.",
				u.Group.Column, s.IndependentNoun())
		} else if a.Thin == "" {
			a.Thin = fmt.Sprintf("Too few %ss lie beyond %s to bound it, so its effect has no interval.",
				s.IndependentNoun(), subject)
			a.ThinAdvice = fmt.Sprintf("Each arm needs the worth of %s independent rows, and more with few clusters. "+
				"Gather more, or compare a quantile nearer the middle.",
				num.Count(int(math.Ceil(infer.FewestForQuantile(q, s.Spec.Level)))))
		}
		return
	}
	value, tied := arms[0].Quantile(q), min(arms[0].Tied(q), arms[1].Tied(q))
	if u.Group.Column == "" && value == arms[1].Quantile(q) && tied >= manyTied {
		a.Note("In both arms, %s is %s, a value that many rows have. Such a quantile stays put until enough rows "+
			"cross that value, so no effect on it does not mean none on %s.", subject, num.Format(value), outcome)
	}
}
