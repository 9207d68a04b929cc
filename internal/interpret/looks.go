package interpret

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// AtAnyLook returns estimates as they are to be read. Where one has a sequential interval, that takes the place of
// the usual one, and all else that assumes a single look is gone: p-values are NaN, and there are no bands or ratios.
func AtAnyLook(estimates []result.Estimate) []result.Estimate {
	if !slices.ContainsFunc(estimates, isSequential) {
		return estimates
	}
	return num.Map(len(estimates), func(k int) result.Estimate {
		e := estimates[k]
		e.Interval = sequential(e.Interval)
		if relative := e.Relative; relative != nil {
			if e.Relative = new(sequential(*relative)); math.IsNaN(float64(e.Relative.CIHigh)) {
				e.Relative = nil
			}
		}
		e.PValue, e.PAdjusted, e.BandLow, e.BandHigh = result.Number(math.NaN()), nil, nil, nil
		e.Risks = result.Risks{}
		return e
	})
}

func isSequential(e result.Estimate) bool { return e.SequentialLow != nil }

// sequential puts the sequential ends in the usual ones' place. An end that was null in JSON reads back as nil.
func sequential(i result.Interval) result.Interval {
	none := new(result.Number(math.NaN()))
	i.SequentialLow, i.SequentialHigh = cmp.Or(i.SequentialLow, none), cmp.Or(i.SequentialHigh, none)
	i.CILow, i.CIHigh = *i.SequentialLow, *i.SequentialHigh
	return i
}
