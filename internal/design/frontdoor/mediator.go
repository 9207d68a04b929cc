package frontdoor

import (
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// A mediator is a column with its levels numbered from 0.
type mediator struct {
	name   string
	of     []int32
	levels []string
}

func mediatorOf(s study.Study) mediator {
	c := s.Table.Column(s.Spec.Mediator)
	levels := level.Of(c)
	return mediator{c.Name(), levels.Of, levels.Names()}
}

// counts returns the rows at each level, for the control and then the treated arm.
func (m mediator) counts(s study.Study) []int {
	counts := make([]int, 2*len(m.levels))
	for i, arm := range s.Treatment.Column.Values() {
		counts[2*int(m.of[i])+int(arm)]++
	}
	return counts
}

// asSeen picks, from values for each level, that of each row's own level.
func (m mediator) asSeen(byLevel [][]float64) []float64 {
	return num.Map(len(m.of), func(i int) float64 { return byLevel[m.of[i]][i] })
}

// regressor returns the mediator as a column whose values are its levels' numbers.
func (m mediator) regressor() *table.Column {
	values := num.Map(len(m.of), func(i int) float64 { return float64(m.of[i]) })
	if len(m.levels) == 2 {
		return table.Numbers(m.name, values)
	}
	// Levels are sorted as text, so each is led by its number.
	labels := num.Map(len(m.levels), func(k int) string { return fmt.Sprintf("%02d (%s)", k, m.levels[k]) })
	return table.Categories(m.name, values, labels)
}

// outcomeModels asks for each outcome column in each arm, at every level of the mediator.
func (m mediator) outcomeModels(s study.Study) []study.Request {
	columns, x := s.OutcomeColumns(), append(slices.Clip(s.X), m.regressor())
	at := num.Map(len(m.levels), func(level int) map[string]float64 {
		return map[string]float64{m.name: float64(level)}
	})
	return num.Map(len(columns), func(k int) study.Request {
		r := s.ArmModel(study.OutcomeRole, columns[k], s.Treatment)
		r.X, r.At = x, at
		return r
	})
}

// models asks for each level's probability in each arm. Of two levels, the second is enough.
func (m mediator) models(s study.Study) []study.Request {
	c := m.regressor()
	if len(m.levels) == 2 {
		return []study.Request{s.ArmModel(mediatorRole, c, s.Treatment)}
	}
	return num.Map(len(m.levels), func(level int) study.Request {
		return s.ArmModel(mediatorRole, arms.Indicator(m.name+" = "+m.levels[level], c, level), s.Treatment)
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
			num.Added(total, level)
		}
		p[arm] = num.Map(len(raw), func(k int) []float64 {
			return num.Map(len(total), func(i int) float64 { return raw[k][i] / total[i] })
		})
	}
	return p
}

// shift returns how much likelier each row's mediator is in the other arm
// than in its own. The clip bounds it as it bounds an inverse propensity.
func (m mediator) shift(a *study.Analysis, p Predictions) ([]float64, error) {
	const vast = 1e8
	s, capped := a.Study, 0
	most, shift := 1 / *s.Spec.Propensity.Clip, make([]float64, s.Len())
	for i, arm := range s.Treatment.Column.Values() {
		if other := p.M[1-int(arm)][m.of[i]][i]; other != 0 {
			shift[i] = other / p.M[int(arm)][m.of[i]][i]
		}
		if shift[i] > most {
			shift[i] = most
			capped++
		}
		if !(shift[i] < vast) {
			return nil, fault.New("in row %d, the mediator's model leaves no chance of the value of %q that was seen, "+
				"so a weight would be infinite", s.Position(i)+1, m.name).In("propensity").
				Try("set `propensity: {clip: 0.01}`, or merge rare levels of the mediator with `derive`")
		}
	}
	if capped > 0 {
		a.Note("The weight for the mediator was capped at %s, the inverse of the clip, in %s of %s.",
			num.Format(most), num.Count(capped), num.Counted(s.Len(), "row"))
	}
	return shift, nil
}

// influence turns an estimate's derivative in the chances p, which came from
// fitted, into each row's influence through those linear models' coefficients.
func (m mediator) influence(fitted []nuisance.Prediction, p, gradient [2][][]float64) (sum []float64, err error) {
	inFit := func(k, arm, i int) float64 {
		if len(fitted) == 1 {
			return gradient[arm][1][i] - gradient[arm][0][i]
		}
		var mean, total float64
		for level, other := range fitted {
			mean += gradient[arm][level][i] * p[arm][level][i]
			total += other.Values[arm][i]
		}
		return (gradient[arm][k][i] - mean) / total
	}
	for k, model := range fitted {
		term, err := model.Correction(num.Map(2, func(arm int) []float64 {
			return num.Map(len(m.of), func(i int) float64 { return inFit(k, arm, i) })
		}))
		if err != nil {
			return nil, err
		}
		sum = num.Added(sum, term)
	}
	return sum, nil
}
