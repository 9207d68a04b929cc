package hetero

import (
	"context"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/command/scm"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

var (
	draws   = flag.Int("draws", 60, "how many data sets the tests of size and coverage draw")
	rows    = flag.Int("rows", 400, "how many rows each has")
	options = flag.String("study", "learners: linear",
		"keys of their study, with ; between them; the data has the columns group and weight")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// analysed simulates the equations, which follow three normal covariates, and runs a study of a on y.
func analysed(equations, keys string, rows, seed int) (study.Fitter, study.Analysis) {
	ctx := context.Background()
	const common = "x1 = normal()\nx2 = normal()\nx3 = normal()\n" +
		"group = floor(uniform(0, 60))\nweight = 0.1 + exponential()\n"
	model := must(scm.Parse("world", common+equations))
	data := must(must(model.Simulate(ctx, rows, uint64(seed))).Data())
	sp := must(studyfile.Parse("study", []byte("treatment: a\noutcome: y\ncovariates: ['x*']\n"+keys))).Spec
	s := must(study.Bind(design.Of(sp), study.Whole(data), sp))
	engine := nuisance.NewEngine(nuisance.Options{})
	return engine, must(s.Run(ctx, engine))
}

func covers(i result.Interval, truth float64) float64 {
	return num.Indicator(float64(i.CILow) <= truth && truth <= float64(i.CIHigh))
}

func TestAConstantEffectIsRejectedAboutOneTimeInTwenty(t *testing.T) {
	slow.Test(t)
	const world = "a = bernoulli(logistic(0.6*x1 - 0.4*x2))\ny = 2*x1 + x2 + 3*a + normal(0, 0.5 + abs(x3))"
	var rejected, groups, gaps, slopes []float64
	for seed := range *draws {
		f, a := analysed(world, strings.ReplaceAll(*options, ";", "\n"), *rows, seed)
		signal := signalsOf(a)[0]
		folds, model := problem(a.Study, a.Study.X, signal, 2*blocks)
		ahead, tested, err := fitInSequence(t.Context(), f, folds, model)
		if err != nil {
			t.Fatal(err)
		}
		e := evidence{signal, learned{ahead: ahead, tested: tested}, a.Study, defaultGroups}
		h, _ := e.summary(a.Study.X, "effect")
		rejected, gaps = append(rejected, num.Indicator(h.PValue < 0.05)), append(gaps, covers(h.Gap, 0))
		groups = append(groups, covers(h.Groups[0], 3), covers(h.Groups[4], 3))
		slopes = append(slopes, covers(h.Projection[0].Interval, 0))
	}
	size := num.Mean(rejected, nil)
	t.Logf("rejected %.3f; coverage of the end groups %.3f, their gap %.3f, a slope %.3f",
		size, num.Mean(groups, nil), num.Mean(gaps, nil), num.Mean(slopes, nil))
	offLevel := func(c []float64) bool { return !near.Rate(num.Mean(c, nil), 0.95, *draws) }
	if !near.Rate(size, 0.05, *draws) || slices.ContainsFunc([][]float64{groups, gaps, slopes}, offLevel) {
		t.Error("want 0.05, and then 0.95 for each")
	}
}

func TestRowEffectsFollowTheTruth(t *testing.T) {
	for name, treatment := range map[string]string{"arms": "bernoulli(logistic(0.6*x1))", "dose": "normal(x1, 0.6)"} {
		equations := "a = " + treatment + "\ny = 2*x1 + a*(1 + 2*x2) + normal()"
		f, a := analysed(equations, "learners: linear\nheterogeneity: true", 1500, 1)
		found := must(Analyse(t.Context(), f, a))
		h, effects, x2 := found.Heterogeneity[0], found.Columns[0].Values(), a.Study.X[1].Values()
		squaredError := func(i int) float64 { return (effects[i] - 1 - 2*x2[i]) * (effects[i] - 1 - 2*x2[i]) }
		rmse := math.Sqrt(num.MeanOf(len(x2), nil, squaredError))
		// The top fifth of a standard normal has a mean of 1.4.
		finds := func(i result.Interval, truth result.Number) bool {
			return near.Equal(i.Estimate, truth, 3.5*float64(i.StdError))
		}
		if !near.AtMost(rmse, 0.6) || !near.AtMost(h.PValue, 1e-6) ||
			!finds(h.Groups[4], 1+2*1.4) || !finds(h.Targeting[1].Interval, 1+2*1.4) ||
			!finds(h.Projection[0].Interval, 0) || !finds(h.Projection[1].Interval, 2) {
			t.Errorf("%s: RMSE %v, and %+v", name, rmse, h)
		}
	}
}

func TestProjectionMatchesHandArithmetic(t *testing.T) {
	// The slope on an indicator is the difference in means, 4, and its HC3
	// variance is Σr²/(n-1)² in each group: 10/81 + 40/81.
	x, score := make([]float64, 20), make([]float64, 20)
	for i := range x {
		x[i] = float64(i / 10)
		score[i] = 4*x[i] + (1+x[i])*float64(2*(i%2)-1)
	}
	e := evidence{signal: signal{score: score}}
	e.study.Spec.Level = 0.95
	p := e.project([]*table.Column{table.Numbers("x", x), table.Numbers("one", num.Filled(20, 1))})
	got := p.slopes[0]
	if !near.Equal(got.Estimate, 4, 1e-12) || !near.Equal(got.StdError, math.Sqrt(50)/9, 1e-12) ||
		!slices.Equal(p.leftOut, []string{"one"}) {
		t.Errorf("got %+v", p)
	}
}

// The outcome's model is a straight line, and so wrong: the curve comes from the weights and the smoother.
func TestDoseResponseCoversACurveThatTheOutcomeModelMisses(t *testing.T) {
	slow.Test(t)
	const world = "a = normal(0.4*x1, 1)\ny = 2*x1 + a - 0.5*a^2 + 0.5*a*x1 + normal()"
	var covered []float64
	count := max(*draws/3, 1)
	for seed := range count {
		f, a := analysed(world, strings.ReplaceAll(*options, ";", "\n"), 2**rows, seed)
		for _, level := range must(Analyse(t.Context(), f, a)).DoseResponse[0].Curve {
			covered = append(covered, covers(level.Interval, float64(level.At-level.At*level.At/2)))
		}
	}
	coverage := num.Mean(covered, nil)
	t.Logf("coverage %.3f", coverage)
	if !near.Between(coverage, 0.9, 0.995) {
		t.Error("want about 0.95")
	}
}

func TestNoCurveIsDrawnForAFewDoses(t *testing.T) {
	f, a := analysed("a = poisson(2)\ny = a + normal()", "learners: linear", 300, 1)
	found := must(Analyse(t.Context(), f, a))
	if found.DoseResponse != nil || !strings.Contains(found.Notes[0], "too few values") {
		t.Errorf("got %+v", found)
	}
}

func TestNoSlopeRestsOnAHandfulOfRowsOrClusters(t *testing.T) {
	// The scores are noise, but for one wild row. It alone has the first level, and a nonzero claim.
	const n = 600
	random := num.Seed(1).Rand()
	e := evidence{signal: signal{score: num.Map(n, func(int) float64 { return random.NormFloat64() })}}
	e.study.Spec.Level, e.score[0] = 0.95, 3
	region, claim := num.Map(n, func(i int) string { return []string{"b", "c"}[i%2] }), make([]float64, n)
	region[0], claim[0] = "a", 5
	p := e.project([]*table.Column{table.Numbers("claim", claim), table.Texts("region", region)})
	if len(p.slopes) != 1 || p.slopes[0].Covariate != "region = c" ||
		!near.AtLeast(p.slopes[0].PAdjusted, 0.05) {
		t.Errorf("got %+v, want only c against b, which do not differ", p)
	}
	// A cluster's residuals from its own mean sum to zero, and so would its variance.
	e.study.Clusters = num.Map(n, func(i int) int32 { return int32(i % 20) })
	site := table.Texts("site", num.Map(n, func(i int) string { return num.Count(i % 20) }))
	p = e.project([]*table.Column{site})
	if len(p.slopes) != 0 {
		t.Errorf("single clusters have the slopes %+v", p.slopes)
	}
}

// The covariates and most of the noise are the clusters' own, so 200 rows know little more than 25 would.
func TestFewClustersKeepTheSizeAndTheCoverage(t *testing.T) {
	slow.Test(t)
	const clusters, n, count = 25, 200, 2000
	random := num.Seed(1).Rand()
	draw := func(own float64) []float64 {
		shared := num.Map(clusters, func(int) float64 { return random.NormFloat64() })
		return num.Map(n, func(i int) float64 { return shared[i%clusters] + own*random.NormFloat64() })
	}
	var rejected, calibrated, slopes []float64
	for range count {
		x := num.Map(5, func(j int) *table.Column { return table.Numbers("x"+num.Count(j), draw(0)) })
		e := evidence{
			signal:  signal{score: draw(1), precision: num.Filled(n, 1)},
			learned: learned{ahead: x[0].Values()},
		}
		e.study.Spec.Level, e.study.Clusters = 0.95, num.Map(n, func(i int) int32 { return int32(i % clusters) })
		e.tested = num.Map(blocks-1, func(k int) []int32 {
			return num.Where(n, func(i int) bool { return i%blocks == k })
		})
		slope, p := e.calibration()
		rejected = append(rejected, num.Indicator(p < 0.05))
		calibrated = append(calibrated, num.Indicator(slope.PValue >= 0.05))
		slopes = append(slopes, covers(e.project(x).slopes[0].Interval, 0))
	}
	size, calibration, projection := num.Mean(rejected, nil), num.Mean(calibrated, nil), num.Mean(slopes, nil)
	t.Logf("rejected %.3f; coverage of the calibration %.3f, of a slope %.3f", size, calibration, projection)
	if !near.Between(size, 0.02, 0.06) ||
		!near.Between(calibration, 0.935, 0.98) || !near.Between(projection, 0.935, 0.98) {
		t.Error("want about 0.05, and then 0.95 for each")
	}
}
