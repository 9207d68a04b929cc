package terms

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn"
)

func TestATargetIsScaledByItsWeightedTrainingRows(t *testing.T) {
	// With weights of 4 to 1 the mean is 12, the standard deviation 4 and the skew 1.5. The last row is held out.
	d := learn.Data{Y: []float64{10, 20, 999}, W: []float64{40, 10, 1}, Train: num.Every(2)}
	target := NewTarget(d)
	y, w := target.Row(1)
	near.Check(t, "the second row", y, 2, 1e-12)
	near.Check(t, "its weight", w, 0.4, 1e-12)
	near.Check(t, "the skew", target.Skew, 1.5, 1e-12)
	near.Check(t, "a score of 1", through(target.Value(), 1), 16, 1e-12)
	near.Check(t, "a wild score, held half the range above it", through(target.Tame(), 100), 25, 1e-12)
	near.Check(t, "a wild score, held half the range below it", through(target.Tame(), -100), 5, 1e-12)

	logged := target.Logged()
	near.Check(t, "three times as far from 10 as the mean is", through(logged.Value(), math.Log(3)), 16, 1e-12)
	d.Y = []float64{-10, -20, 0}
	logged = NewTarget(d).Logged()
	near.Check(t, "the same, negated", through(logged.Value(), math.Log(3)), -16, 1e-12)
}

func TestEachLinkHasItsMeanCurvatureAndDeviance(t *testing.T) {
	score := math.Log(3)
	for link, want := range map[Link][]float64{
		Identity: {score, 1, (1 - score) * (1 - score)},
		Logit:    {0.75, 0.75 * 0.25, -2 * math.Log(0.75)},
		Log:      {3, 3, 2 * (3 - score)},
	} {
		target := Target{Link: link}
		mean := target.Mean(score)
		got := []float64{mean, target.Curvature(mean), target.Deviance(1, score)}
		near.CheckAll(t, "the mean, curvature and deviance at log 3", got, want, 1e-12)
	}
	binary := NewTarget(learn.Data{Y: []float64{1, 1, 1, 0}, Train: num.Every(4), Binary: true})
	near.Check(t, "the start for three in four", binary.Start, score, 1e-12)
	near.Check(t, "the deviance of a sure and wrong score", binary.Deviance(0, 1000), 2000, 1e-9)
}

func through(steps []scorer.Step, score float64) float64 {
	value := []float64{score}
	scorer.Apply(steps, value)
	return value[0]
}
