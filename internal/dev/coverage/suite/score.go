package suite

import (
	"context"
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// A Score sums up a design's trials. The ratios are to AIPTW given the true functions.
type Score struct {
	Coverage, OracleCoverage float64
	RMSE, Width              float64 // ratios
	// Bias is the mean difference from the oracle's estimate, and Gap its root mean
	// square, in the oracle's standard errors. Both settle in far fewer trials than the RMSE.
	Bias, Gap float64
}

// Round runs one seed of every design.
func Round(ctx context.Context, designs []Design, learner string, seed int) ([]Trial, error) {
	trials := make([]Trial, len(designs))
	return trials, num.Each(ctx, len(designs), num.Threads(ctx), func(ctx context.Context, k int) (err error) {
		trials[k], err = designs[k].Run(ctx, learner, seed)
		return err
	})
}

// Scores sums up each design's trials over the rounds.
func Scores(designs []Design, rounds [][]Trial) []Score {
	return num.Map(len(designs), func(k int) Score {
		return designs[k].score(num.Map(len(rounds), func(r int) Trial { return rounds[r][k] }))
	})
}

func (d Design) score(trials []Trial) Score {
	truth := d.Truth()
	mean := func(f func(Trial) float64) float64 {
		return num.MeanOf(len(trials), nil, func(k int) float64 { return f(trials[k]) })
	}
	both := func(f func(estimators.Interval) float64) (fitted, oracle float64) {
		return mean(func(t Trial) float64 { return f(t.Fitted) }), mean(func(t Trial) float64 { return f(t.Oracle) })
	}
	var s Score
	covers := func(i estimators.Interval) float64 { return num.Indicator(i.Low <= truth && truth <= i.High) }
	s.Coverage, s.OracleCoverage = both(covers)
	mse, oracleMSE := both(func(i estimators.Interval) float64 { return square(i.Estimate - truth) })
	width, oracleWidth := both(func(i estimators.Interval) float64 { return i.High - i.Low })
	unit := math.Sqrt(mean(func(t Trial) float64 { return t.Oracle.Variance }))
	s.RMSE, s.Width = math.Sqrt(mse/oracleMSE), width/oracleWidth
	s.Bias = mean(func(t Trial) float64 { return t.Fitted.Estimate - t.Oracle.Estimate }) / unit
	s.Gap = math.Sqrt(mean(func(t Trial) float64 { return square(t.Fitted.Estimate - t.Oracle.Estimate) })) / unit
	return s
}

// Overall averages designs' scores: the coverages and the size of the bias plainly, and the rest geometrically.
func Overall(scores []Score) Score {
	mean := func(f func(Score) float64) float64 {
		return num.MeanOf(len(scores), nil, func(k int) float64 { return f(scores[k]) })
	}
	geometric := func(f func(Score) float64) float64 {
		return math.Exp(mean(func(s Score) float64 { return math.Log(f(s)) }))
	}
	return Score{
		Coverage:       mean(func(s Score) float64 { return s.Coverage }),
		OracleCoverage: mean(func(s Score) float64 { return s.OracleCoverage }),
		RMSE:           geometric(func(s Score) float64 { return s.RMSE }),
		Width:          geometric(func(s Score) float64 { return s.Width }),
		Bias:           mean(func(s Score) float64 { return math.Abs(s.Bias) }),
		Gap:            geometric(func(s Score) float64 { return s.Gap }),
	}
}
