package interrupted_test

import (
	"errors"
	"flag"
	"math"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

var runs = flag.Int("runs", 12, "the draws of each simulation")

const effect = 3

// A world is one series with a trend, a cycle of 12 and noise that lingers, which changes at time 0.
type world struct {
	name          string
	before, after int
	rho, second   float64 // of the autoregression
	white         float64 // the size of the noise that does not linger
	control       float64 // how far it follows a control series
	earlier       float64 // a jump, two thirds through the past
}

func (w world) draw(seed int) *table.Table {
	random := num.Seed(seed).For(w.name).Rand()
	var time, x, y []float64
	var noise, last, other float64
	for t := -w.before - 100; t < w.after; t++ {
		noise, last = w.rho*noise+w.second*last+random.NormFloat64(), noise
		other += random.NormFloat64()
		v := 100 + 0.05*float64(t) + 4*math.Sin(float64(t)*math.Pi/6) + noise + w.white*random.NormFloat64()
		v += w.control*other + effect*num.Indicator(t >= 0) + w.earlier*num.Indicator(3*t >= -w.before)
		if t >= -w.before {
			time, x, y = append(time, float64(t)), append(x, other), append(y, v)
		}
	}
	data, _ := table.New(table.Numbers("t", time), table.Numbers("x", x), table.Numbers("y", y))
	return data
}

// leastVariance is that of the best unbiased forecast of the mean, by one who knows the noise's law (kriging).
// It is exact, where the errors of a dozen draws can be half their usual size by chance.
func (w world) leastVariance(control []float64) float64 {
	const burnIn = 100
	n, all := w.before, w.before+w.after
	response := []float64{1, w.rho} // to a shock, so many periods later
	for k := 2; k < burnIn+all; k++ {
		response = append(response, w.rho*response[k-1]+w.second*response[k-2])
	}
	covariance := func(i, j int) float64 {
		shocks, lag := burnIn+min(i, j)+1, max(i-j, j-i)
		return num.Dot(response[:shocks], response[lag:lag+shocks]) + w.white*w.white*num.Indicator(i == j)
	}
	ahead := func(f func(int) float64) float64 {
		return num.MeanOf(w.after, nil, func(h int) float64 { return f(n + h) })
	}
	withMean := func(i int) float64 { return ahead(func(j int) float64 { return covariance(i, j) }) }
	terms := []func(int) float64{
		func(int) float64 { return 1 },
		func(t int) float64 { return float64(t) },
		func(t int) float64 { return math.Sin(float64(t) * math.Pi / 6) },
		func(t int) float64 { return math.Cos(float64(t) * math.Pi / 6) },
	}
	if w.control > 0 {
		terms = append(terms, func(t int) float64 { return control[t] })
	}
	past := num.NewSolver(num.Map(n*n, func(c int) float64 { return covariance(c/n, c%n) }), n)
	weights := past.Solve(num.Map(n, withMean))
	var gram, unmatched []float64
	for _, term := range terms {
		whitened := past.Solve(num.Map(n, term))
		for _, other := range terms {
			gram = append(gram, num.Dot(whitened, num.Map(n, other)))
		}
		unmatched = append(unmatched, ahead(term)-num.Dot(weights, num.Map(n, term)))
	}
	ofTerms := num.Dot(num.NewSolver(gram, len(terms)).Solve(unmatched), unmatched)
	return ahead(withMean) - num.Dot(weights, num.Map(n, withMean)) + ofTerms
}

const usual studytest.Study = "design: interrupted\ntime: t\nstart: 0\noutcome: y\n"

var try, run, status = usual.Try, usual.Run, studytest.Status

func TestIntervalsCover(t *testing.T) {
	slow.Test(t)
	// By hand, for a line through whole cycles of independent noise: 1/24 + 1/120 + 72² / (120 (120² - 1) / 12).
	near.Check(t, "the least variance", world{before: 120, after: 24}.leastVariance(nil), 0.086, 0.001)
	for _, w := range []world{
		{name: "independent", before: 100, after: 20},
		{name: "lingering", before: 100, after: 20, rho: 0.8},
		{name: "short", before: 36, after: 12, rho: 0.6},
		{name: "slow, under other noise", before: 100, after: 20, rho: 0.95, white: 2},
		{name: "second order", before: 100, after: 20, rho: 1.2, second: -0.35},
		{name: "random walk", before: 100, after: 20, rho: 1},
		{name: "control series", before: 100, after: 20, rho: 0.7, control: 2},
	} {
		var covered, alarms, squares, least float64
		for seed := range *runs {
			data := w.draw(seed)
			r := run(t, data, map[bool]string{true: "covariates=[x]", false: "covariates=[]"}[w.control > 0])
			e := r.Estimates[0]
			covered += num.Indicator(e.CILow <= effect && effect <= e.CIHigh)
			alarms += num.Indicator(status(r, "backdated") != result.Pass)
			squares, least = squares+float64(e.Variance), least+w.leastVariance(data.Column("x").Values())
		}
		n, width := float64(*runs), math.Sqrt(squares/least)
		t.Logf("%s: %.1f%% cover, at %.2f times the needed width; %.1f%% alarm",
			w.name, 100*covered/n, width, 100*alarms/n)
		if !(covered/n >= 0.93-3*math.Sqrt(0.07*0.93/n) && width < 3) {
			t.Errorf("%s: %v of %v cover, at %v times the needed width", w.name, covered, n, width)
		}
	}
}

func TestAnAddedEffectIsFoundWholeAndSummed(t *testing.T) {
	data := world{before: 60, after: 10, rho: 0.5}.draw(1)
	const holes = "where=t != -7 && t != 4"
	plain, raised := run(t, data, holes), run(t, data, holes, "derive={z: y + 7*(t >= 0)}", "outcome=z")
	near.Check(t, "the rise", raised.Estimates[0].Estimate-plain.Estimates[0].Estimate, 7, 1e-8)
	var sum result.Number
	for _, e := range plain.Estimates[1:] {
		sum += e.Estimate
	}
	near.Check(t, "the cumulative effect", plain.Cumulative[0].Estimate, sum, 1e-8)
	if !strings.Contains(plain.Study, "seasons: [12]") {
		t.Errorf("the cycle was not found:\n%s", plain.Study)
	}
	if none := run(t, data, "seasons=[]"); !strings.Contains(none.Study, "seasons: []") {
		t.Errorf("the study forgets that it has no seasons:\n%s", none.Study)
	}
}

func TestChecksSeeAnEarlierBreakAndALongForecast(t *testing.T) {
	flaws := map[string]world{"backdated": {before: 90, after: 10, earlier: 10}, "history": {before: 40, after: 40}}
	sound := run(t, world{before: 90, after: 10}.draw(1))
	for name, w := range flaws {
		if flawed := status(run(t, w.draw(1)), name); status(sound, name) != result.Pass || flawed == result.Pass {
			t.Errorf("%s: %s where sound, and %s where not", name, status(sound, name), flawed)
		}
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	data := world{before: 60, after: 10}.draw(1)
	for keys, cause := range map[string]string{
		"where=t > -8":                       "the past is too short",
		"seasons=[52]":                       "too short for a cycle of 52",
		"start=10":                           "not after the first period",
		"derive={u: t*t*t};time=u":           "not evenly spaced",
		"where=t < -50 || t > -15":           "not evenly spaced",
		"derive={on: t > 2};covariates=[on]": "nothing before the start tells",
		"derive={line: 2*t};outcome=line":    "fits its past exactly",
		"treatment=x":                        "`start` alone",
		"weights=x":                          "no `weights`",
	} {
		_, err := try(t, data, strings.Split(keys, ";")...)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}
