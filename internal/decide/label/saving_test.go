package label

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

var runs = flag.Int("runs", 0, "the runs of the benchmark against a random choice; 0 skips it")
var firstSeed = flag.Int("seed", 0, "the first run's seed")

// A world gives the mean of an outcome, and the spread of its noise unless it is 0 or 1.
type world struct {
	name  string
	draw  func(*rand.Rand) float64 // each covariate
	width int
	mean  func(x []float64) float64
	noise func(x []float64) float64
}

func uniform(r *rand.Rand) float64 { return 4*r.Float64() - 2 }

var worlds = []world{
	{"0/1: a ring", uniform, 4, func(x []float64) float64 {
		return num.Sigmoid(12 * (0.5 - math.Abs(math.Hypot(x[0], x[1])-1.1)))
	}, nil},
	{"0/1: a rare corner", (*rand.Rand).NormFloat64, 6, func(x []float64) float64 {
		return num.Sigmoid(8 * (min(x[0], x[1]+0.5*x[2]) - 0.6))
	}, nil},
	{"0/1: a noisy slope", (*rand.Rand).NormFloat64, 6, func(x []float64) float64 {
		return num.Sigmoid(x[0] + 0.7*x[1] - 0.5*x[2])
	}, nil},
	{"number: a peak", uniform, 4, func(x []float64) float64 {
		return 5 * math.Exp(-2*((x[0]-0.7)*(x[0]-0.7)+x[1]*x[1]))
	}, func([]float64) float64 { return 0.2 }},
	{"number: a skewed price", (*rand.Rand).NormFloat64, 5, func(x []float64) float64 {
		return math.Exp(0.6*x[0] + 0.4*x[1])
	}, func([]float64) float64 { return 0.2 }},
	{"number: a noisy half", uniform, 4, func(x []float64) float64 {
		return math.Sin(2*x[0]) + max(0, x[1])*x[0]
	}, func(x []float64) float64 { return 0.1 + 2*num.Indicator(x[2] > 0) }},
}

// A trial is a pool of rows whose labels can be asked for, and other rows to test a model on.
type trial struct {
	world
	x       []*table.Column
	y, true []float64
	engine  *nuisance.Engine
	seed    num.Seed
}

const poolSize, testSize = 1500, 1500

func (w world) trial(seed num.Seed) trial {
	t, random := trial{world: w, engine: nuisance.NewEngine(nuisance.Options{}), seed: seed}, seed.For(w.name).Rand()
	rows := num.Map(poolSize+testSize, func(int) []float64 {
		return num.Map(w.width, func(int) float64 { return w.draw(random) })
	})
	for j := range w.width {
		values := num.Map(len(rows), func(i int) float64 { return rows[i][j] })
		t.x = append(t.x, table.Numbers(fmt.Sprint("x", j), values))
	}
	for _, x := range rows {
		y := num.Indicator(random.Float64() < w.mean(x))
		if w.noise != nil {
			y = w.mean(x) + w.noise(x)*random.NormFloat64()
		}
		t.y, t.true = append(t.y, y), append(t.true, w.mean(x))
	}
	return t
}

// loss is how far a forest on the labelled rows is from the best possible on the test
// rows: in the share that it gets wrong, or as the root mean square of its distance.
func (t trial) loss(tb testing.TB, labeled []int32) float64 {
	fitted, err := t.engine.Fit(tb.Context(), decide.InSample(len(t.y), nil, t.seed), nuisance.Model{
		X: t.x, Y: table.Numbers("y", t.y), Train: slices.Sorted(slices.Values(labeled)),
		Learner: spec.Learner{Kind: "forest", Rounds: 100},
	})
	if err != nil {
		tb.Fatal(err)
	}
	got, want := fitted[0].Values[0][poolSize:], t.true[poolSize:]
	if t.noise == nil {
		return num.MeanOf(testSize, nil, func(i int) float64 {
			return math.Abs(2*want[i]-1) * num.Indicator((got[i] > 0.5) != (want[i] > 0.5))
		})
	}
	return math.Sqrt(num.MeanOf(testSize, nil, func(i int) float64 { return (got[i] - want[i]) * (got[i] - want[i]) }))
}

const start, batchSize = 40, 30

// curve returns the loss after each batch. With no method the rows are taken as they come, which is at random.
func (t trial) curve(tb testing.TB, method string, batches int) (losses []float64) {
	labeled, pool := num.Every(start), num.Every(poolSize)
	for round := 0; ; round++ {
		losses = append(losses, t.loss(tb, labeled))
		if round == batches {
			return losses
		}
		if method == "" {
			labeled = num.Every(len(labeled) + batchSize)
			continue
		}
		y := num.Filled(poolSize, math.NaN())
		for _, i := range labeled {
			y[i] = t.y[i]
		}
		data, _ := table.New(append(decide.Take(t.x, pool), table.Numbers("y", y))...)
		o := Options{Outcome: "y", Covariates: []string{"x*"}, Batch: batchSize, Method: method, Seed: t.seed.At(round)}
		r, err := Run(tb.Context(), t.engine, decide.Log{Table: data}, o)
		if err != nil {
			tb.Fatal(err)
		}
		for _, row := range r.Rows {
			labeled = append(labeled, int32(row-1))
		}
	}
}

// labelsFor returns the labels at which a curve first falls to the target, between batches by a line; or infinity.
func labelsFor(curve []float64, target float64) float64 {
	k := slices.IndexFunc(curve, func(loss float64) bool { return loss <= target })
	if k <= 0 {
		return start / num.Indicator(k == 0)
	}
	return start + batchSize*(float64(k)-(target-curve[k])/(curve[k-1]-curve[k]))
}

func TestChosenLabelsBeatRandomOnes(t *testing.T) {
	for _, w := range []world{worlds[1], worlds[3]} {
		var chosen, random float64
		for seed := range 2 {
			trial := w.trial(num.Seed(seed))
			chosen, random = chosen+trial.curve(t, Methods()[0], 4)[4], random+trial.curve(t, "", 4)[4]
		}
		if !(chosen < 0.85*random) {
			t.Errorf("%s: the loss is %v, and with random labels %v", w.name, chosen/2, random/2)
		}
	}
}

// TestSavingOverARandomChoice prints the labels that each method needs for the mean loss of 400 random ones.
func TestSavingOverARandomChoice(t *testing.T) {
	if *runs == 0 {
		t.Skip("give -runs")
	}
	for _, w := range worlds {
		t.Run(w.name, w.benchmark)
	}
}

func (w world) benchmark(t *testing.T) {
	const batches, resamples = 12, 1000
	curves := map[string][][]float64{}
	for run := range *runs {
		trial := w.trial(num.Seed(*firstSeed + run))
		for _, method := range append(Methods(), "") {
			curves[method] = append(curves[method], trial.curve(t, method, batches))
		}
	}
	mean := func(method string, weights []float64) []float64 {
		return num.Map(batches+1, func(k int) float64 {
			return num.MeanOf(*runs, weights, func(run int) float64 { return curves[method][run][k] })
		})
	}
	line, random := fmt.Sprintf("%-24s random %.4f", w.name, mean("", nil)[batches]), num.Seed(1).Rand()
	for _, method := range Methods() {
		needed := func(weights []float64) float64 {
			return labelsFor(mean(method, weights), mean("", weights)[batches])
		}
		again := num.Map(resamples, func(int) float64 {
			return needed(num.Map(*runs, func(int) float64 { return random.ExpFloat64() }))
		})
		slices.Sort(again)
		line += fmt.Sprintf(" | %s %.0f (%.0f to %.0f), loss %.4f", method, needed(nil),
			again[resamples/40], again[resamples-resamples/40], mean(method, nil)[batches])
	}
	t.Log(line)
}
