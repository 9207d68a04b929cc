package terms

import (
	"math"

	"github.com/causal/causal/internal/stat/scorer"
)

var shapes = [...]scorer.Shape{
	Linear: scorer.Linear, Rising: scorer.Rising, Falling: scorer.Falling, Above: scorer.Above, Below: scorer.Below,
}

// Scorer returns the formula of [Sample.Scores], followed by some steps.
func (s *Sample) Scorer(m Model, then ...scorer.Step) *scorer.Formula {
	sources, features := s.Encoder.Features()
	sum, places := &scorer.Formula{}, map[int32]int{}
	for k, t := range m.Terms {
		if m.Beta[k] == 0 {
			continue
		}
		term := scorer.Term{Weight: float32(m.Beta[k])}
		for _, f := range t.Factors() {
			if _, used := places[f.Feature]; !used {
				c := features[f.Feature]
				c.Steps = append(c.Steps, scorer.Clamp(float64(s.low[f.Feature]), float64(s.high[f.Feature])))
				places[f.Feature], sum.Columns = len(sum.Columns), append(sum.Columns, c)
			}
			factor := scorer.Factor{Column: places[f.Feature], Shape: shapes[f.Shape], Cut: f.Cut}
			term.Factors = append(term.Factors, factor)
		}
		sum.Terms = append(sum.Terms, term)
	}
	sum.Then = then
	if len(sum.Columns) == 0 {
		return sum
	}
	return scorer.Viewed(sources, sum)
}

// Value returns the steps that turn a score into a prediction in the target's own units.
func (t *Target) Value() []scorer.Step {
	units := scorer.Line(t.origin, t.Unit)
	switch t.Link {
	case Logit:
		return []scorer.Step{scorer.Clamp(-surest, surest), scorer.Sigmoid(), units}
	case Log:
		return []scorer.Step{scorer.Clamp(math.Inf(-1), surest), scorer.Exp(), units}
	default:
		return []scorer.Step{units}
	}
}

// Tame is [Target.Value] kept within reach of the targets seen, for models that can extrapolate wildly.
func (t *Target) Tame() []scorer.Step {
	margin := (t.highest - t.lowest) / 2
	return append(t.Value(), scorer.Clamp(t.lowest-margin, t.highest+margin))
}
