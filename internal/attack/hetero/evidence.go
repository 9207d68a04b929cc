package hetero

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// targetingSteps is how many shares of the rows the targeting curve is drawn at.
const targetingSteps = 10

// evidence compares predicted effects with the scores of rows that they never saw.
type evidence struct {
	signal
	learned
	study  study.Study
	groups int
}

func (e evidence) infer(estimate estimators.Estimate) estimators.Interval {
	return e.study.Infer(estimate)
}

func (e evidence) summary(x []*table.Column, column string) (result.Heterogeneity, projection) {
	h := result.Heterogeneity{Outcome: e.outcome, By: e.by, Column: column}
	slope, p := e.calibration()
	h.Calibration, h.PValue = infer.Reported(slope), result.Number(p)

	rank := e.ranks()
	between := func(low, high float64) estimators.Estimate {
		rows := num.Where(len(rank), func(i int) bool { return low <= rank[i] && rank[i] < high })
		return estimators.Mean(e.score, e.weight, rows)
	}
	groups := num.Map(e.groups, func(k int) estimators.Estimate {
		return between(float64(k)/float64(e.groups), float64(k+1)/float64(e.groups))
	})
	h.Groups = num.Map(e.groups, func(k int) result.Interval { return infer.Reported(e.infer(groups[k])) })
	h.Gap = infer.Reported(e.infer(groups[e.groups-1].Minus(groups[0])))
	h.Targeting = num.Map(targetingSteps, func(k int) result.CurvePoint {
		share := float64(k+1) / targetingSteps
		return result.CurvePoint{At: result.Number(share), Interval: infer.Reported(e.infer(between(1-share, 1)))}
	})
	projected := e.project(x)
	h.Projection = projected.slopes
	return h, projected
}

// calibration returns the slope of the scores in the predictions within blocks
// (Chernozhukov, Demirer, Duflo and Fernández-Val, 2018), and the one-sided
// p-value of its being positive.
//
// For the test each block's predictions are put on a scale fixed beforehand,
// which grows with the rows behind them. Their own spread is random, and
// largest where they are noisiest.
func (e evidence) calibration() (slope estimators.Interval, p float64) {
	n := len(e.score)
	products, squares, scaled := make([]float64, n), make([]float64, n), make([]float64, n)
	for k, rows := range e.tested {
		w, ahead := num.Take(e.precision, rows), num.Take(e.ahead, rows)
		meanScore := num.Mean(num.Take(e.score, rows), w)
		meanAhead := num.Mean(ahead, w)
		spread := math.Sqrt(num.Variance(ahead, w))
		if !(spread > 1e-9*math.Abs(meanAhead)) {
			continue // Every learner predicts one effect for all.
		}
		for _, i := range rows {
			gap := e.ahead[i] - meanAhead
			products[i], squares[i] = gap*(e.score[i]-meanScore), gap*gap
			scaled[i] = products[i] / spread * math.Sqrt(float64(k+1))
		}
	}
	rows := slices.Sorted(slices.Values(slices.Concat(e.tested...)))
	onMean, onBoth := e.leverages(squares)
	ratio := estimators.Mean(products, e.precision, rows).Over(estimators.Mean(squares, e.precision, rows))
	slope = e.infer(e.widened(ratio, onBoth, 1))
	test := e.infer(e.widened(estimators.Mean(scaled, e.precision, rows), onMean, 0.5))
	switch {
	case !(test.StdError > 0):
		return slope, 1
	case test.Estimate > 0:
		return slope, test.PValue / 2
	}
	return slope, 1 - test.PValue/2
}

// leverages returns how far each cluster pulls the calibration's fit toward itself:
// through its block's mean, and through that and the slope together.
func (e evidence) leverages(squares []float64) (onMean, onBoth []float64) {
	clusters := e.study.Clusters
	if clusters == nil {
		return nil, nil
	}
	onMean, onBoth = make([]float64, slices.Max(clusters)+1), make([]float64, slices.Max(clusters)+1)
	spread := max(num.Dot(e.precision, squares), math.SmallestNonzeroFloat64)
	for _, rows := range e.tested {
		total := num.Sum(num.Take(e.precision, rows))
		for _, i := range rows {
			onMean[clusters[i]] += e.precision[i] / total
			onBoth[clusters[i]] += e.precision[i]/total + e.precision[i]*squares[i]/spread
		}
	}
	return onMean, onBoth
}

// widened gives back the part of each cluster's residuals that its leverage hid. A power of 1
// is the jackknife, and 0.5 the correction of Bell and McCaffrey (2002).
func (e evidence) widened(estimate estimators.Estimate, leverages []float64, power float64) estimators.Estimate {
	if leverages == nil {
		return estimate
	}
	rows, influence := estimate.Influence()
	return estimators.New(estimate.Value, rows, num.Map(len(rows), func(k int) float64 {
		return influence[k] / math.Pow(max(1-leverages[e.study.Clusters[rows[k]]], 0.01), power)
	}))
}

// ranks places each tested row between 0 and 1 by its predicted effect within
// its block, breaking ties at random. Other rows get NaN.
func (e evidence) ranks() []float64 {
	rank, random, w := num.Filled(len(e.score), math.NaN()), e.study.Seed().For("ties").Rand(), e.study.Weights.Values()
	for _, rows := range e.tested {
		order := slices.Clone(rows)
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(e.ahead[i], e.ahead[j]) })
		below := 0.0
		for _, i := range order {
			rank[i] = below + num.Weight(w, i)/2
			below += num.Weight(w, i)
		}
		for _, i := range order {
			rank[i] /= below
		}
	}
	return rank
}
