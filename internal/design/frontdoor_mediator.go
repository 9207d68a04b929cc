package design

import (
	"fmt"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/frontdoor"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// A mediator is a column with its levels numbered from 0.
type mediator struct {
	name   string
	of     []int32
	levels []string
}

func (s Study) mediator() mediator {
	c := s.Table.Column(s.Spec.Mediator)
	of, first := c.Groups()
	return mediator{c.Name(), of, num.Map(len(first), func(k int) string { return c.Text(int(first[k])) })}
}

// counts returns the rows at each level, for the control and then the treated arm.
func (m mediator) counts(s Study) []int {
	counts := make([]int, 2*len(m.levels))
	for i, arm := range s.Treatment.Column.Values() {
		counts[2*int(m.of[i])+int(arm)]++
	}
	return counts
}

// regressor returns the mediator as a column whose values are its levels' numbers.
func (m mediator) regressor() *table.Column {
	values := num.Map(len(m.of), func(i int) float64 { return float64(m.of[i]) })
	if len(m.levels) == 2 {
		return table.Numbers(m.name, values)
	}
	// Levels are sorted as text, so each is led by its number.
	return table.Categories(m.name, values, num.Map(len(m.levels), func(k int) string { return fmt.Sprintf("%02d (%s)", k, m.levels[k]) }))
}

// models asks for each level's probability in each arm. Of two levels, the second is enough.
func (m mediator) models(s Study) []request {
	if len(m.levels) == 2 {
		return []request{s.armModel(MediatorRole, m.regressor(), s.Treatment)}
	}
	return num.Map(len(m.levels), func(level int) request {
		is := num.Map(len(m.of), func(i int) float64 { return num.Indicator(int(m.of[i]) == level) })
		return s.armModel(MediatorRole, table.Numbers(m.name+" = "+m.levels[level], is), s.Treatment)
	})
}

// chances turns the answers to models into probabilities, by arm and level, that sum to one.
func (m mediator) chances(fitted []nuisance.Prediction) (p [2][][]float64) {
	for arm := range p {
		raw := num.Map(len(fitted), func(k int) []float64 { return fitted[k].Values[arm] })
		if len(raw) == 1 {
			raw = [][]float64{num.Map(len(m.of), func(i int) float64 { return 1 - raw[0][i] }), raw[0]}
		}
		total := make([]float64, len(m.of))
		for _, level := range raw {
			total = added(total, level)
		}
		p[arm] = num.Map(len(raw), func(k int) []float64 {
			return num.Map(len(total), func(i int) float64 { return raw[k][i] / total[i] })
		})
	}
	return p
}

// mediatorShift returns how much likelier each row's mediator is in the other
// arm than in its own. The clip bounds it as it bounds an inverse propensity.
func (a *Analysis) mediatorShift(m mediator, p frontdoor.Predictions) ([]float64, error) {
	const vast = 1e8
	s, capped := a.Study, 0
	most, shift := 1 / *s.Spec.Propensity.Clip, make([]float64, s.Len())
	for i, arm := range s.Treatment.Column.Values() {
		if other := p.M[1-int(arm)][m.of[i]][i]; other != 0 {
			shift[i] = other / p.M[int(arm)][m.of[i]][i]
		}
		if shift[i] > most {
			shift[i], capped = most, capped+1
		}
		if !(shift[i] < vast) {
			return nil, fault.New("in row %d, the mediator's model leaves no chance of the value of %q that was seen, so a weight would be infinite", s.Position(i)+1, m.name).
				In("propensity").Try("set `propensity: {clip: 0.01}`, or merge rare levels of the mediator with `derive`")
		}
	}
	if capped > 0 {
		a.note(fmt.Sprintf("The weight for the mediator was capped at %s, the inverse of the clip, in %s of %s.", num.Format(most), num.Count(capped), num.Counted(s.Len(), "row")))
	}
	return shift, nil
}

// influence turns an estimate's derivative in the chances p, which came from
// fitted, into each row's influence through those linear models' coefficients.
func (m mediator) influence(fitted []nuisance.Prediction, p, gradient [2][][]float64) (sum []float64, err error) {
	for k, model := range fitted {
		term, err := model.Correction(num.Map(2, func(arm int) []float64 {
			return num.Map(len(m.of), func(i int) float64 {
				if len(fitted) == 1 {
					return gradient[arm][1][i] - gradient[arm][0][i]
				}
				var mean, total float64
				for level, other := range fitted {
					mean, total = mean+gradient[arm][level][i]*p[arm][level][i], total+other.Values[arm][i]
				}
				return (gradient[arm][k][i] - mean) / total
			})
		}))
		if err != nil {
			return nil, err
		}
		sum = added(sum, term)
	}
	return sum, nil
}
