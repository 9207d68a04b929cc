package study

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Look returns how far a sequential study has come. For any other it is the one look that is taken.
func (s Study) Look() infer.Look {
	if s.Spec.Sequential == nil {
		return infer.Look{}
	}
	return infer.Look{Share: float64(s.Rows().Len()) / float64(s.Spec.Sequential.PlannedRows)}
}

// mayBeYetToHappen reports whether a constant outcome could be a rare event, which must not stop the others' reading.
func (s Study) mayBeYetToHappen(y *table.Column) bool {
	return s.Spec.Sequential != nil && len(s.Spec.Outcome) > 1 && y.Kind() == table.Binary && y.Values()[0] == 0 &&
		QuantilesOf(s.Spec, y.Name()) == nil
}

func (s Study) intervalName() string {
	if s.Spec.Sequential != nil {
		return num.Percent(s.Spec.Level) + " sequential interval"
	}
	return num.Percent(s.Spec.Level) + " interval"
}

// A reading is an effect from which an interval of any level can be had.
type reading struct {
	infer.Reading
	scale scale
}

// restate returns the effect as a ratio of risks and as a relative effect, where it has those.
func (r reading) restate() (result.Risks, *estimators.Interval) {
	switch {
	case r.scale.risk:
		return infer.Risks(r.Effect, r.Method, r.Baseline, r.Level)
	case r.scale.log > 0:
		return result.Risks{}, infer.FromLog(r.Effect, r.scale.log)
	case r.scale.ratio:
		return result.Risks{}, infer.Relative(r.Effect, r.Method, r.Baseline, r.Level)
	}
	return result.Risks{}, nil
}

// Bounds returns the k-th effect's interval, and its relative effect's or nil, so that
// each misses with probability alpha: at any look if the study is sequential, and else at this one.
func (found Findings) Bounds(k int, alpha float64) (effect estimators.Interval, relative *estimators.Interval) {
	r := found.readings[k]
	r.Reading = found.Study.Look().Read(r.Reading, alpha)
	_, relative = r.restate()
	return r.Effect, relative
}

// addSequential gives every estimate of a sequential study the interval that holds at every look.
func (found *Findings) addSequential() {
	s := found.Study
	if s.Spec.Sequential == nil {
		return
	}
	set := func(i *result.Interval, low, high float64) {
		i.SequentialLow, i.SequentialHigh = new(result.Number(low)), new(result.Number(high))
	}
	for k := range found.Estimates {
		e := &found.Estimates[k]
		effect, relative := found.Bounds(k, 1-s.Spec.Level)
		set(&e.Interval, effect.Low, effect.High)
		switch {
		case e.Relative == nil:
		case relative == nil: // The baseline could still be zero.
			set(e.Relative, math.NaN(), math.NaN())
		default:
			set(e.Relative, relative.Low, relative.High)
		}
	}
	found.Result.Sequential = &result.Sequential{
		PlannedRows: s.Spec.Sequential.PlannedRows, Share: result.Number(s.Look().Share),
		Critical: result.Number(s.Look().Critical(1 - s.Spec.Level)),
	}
}
