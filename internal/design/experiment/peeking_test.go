package experiment_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline"
)

// A nullWorld is an experiment that changes nothing.
type nullWorld struct {
	name    string
	rows    int     // planned
	treated float64 // the share
	size    int     // the rows of a cluster, which come at random times; or 0
	draw    func(r *rand.Rand, x float64) float64
	keys    string
}

func lognormal(sd float64) func(*rand.Rand, float64) float64 {
	return func(r *rand.Rand, x float64) float64 { return math.Exp(sd * (0.6*x + 0.8*r.NormFloat64())) }
}

func normal(r *rand.Rand, x float64) float64 { return 10 + x + r.NormFloat64() }

func rate(p float64) func(*rand.Rand, float64) float64 {
	return func(r *rand.Rand, _ float64) float64 { return num.Indicator(r.Float64() < p) }
}

func revenue(r *rand.Rand, x float64) float64 { return rate(0.05)(r, x) * lognormal(1)(r, x) }

const (
	adjusted = "covariates: [x]\nlearners: linear\ncrossfit: {folds: 2}\nestimators: [aiptw]\n"
	perVisit = "outcome: {name: ratio, numerator: y, denominator: visits}\n"
	tail     = "outcome: {name: y, quantile: 0.9}\n"
	turns    = "switchback: {period: unit}\n"
)

var nullWorlds = []nullWorld{
	{"lognormal, 10% treated", 1500, 0.1, 0, lognormal(1.5), ""},
	{"normal", 1500, 0.5, 0, normal, ""},
	{"lognormal", 3000, 0.5, 0, lognormal(1.5), ""},
	{"very skewed, 10% treated", 6000, 0.1, 0, lognormal(2), ""},
	{"mildly skewed, 10% treated", 6000, 0.1, 0, lognormal(0.8), ""},
	{"skewed, 20% treated", 10000, 0.2, 0, lognormal(1.2), ""},
	{"1% rate", 6000, 0.5, 0, rate(0.01), ""},
	{"5% rate, 10% treated", 10000, 0.1, 0, rate(0.05), ""},
	{"revenue, 95% zeros", 6000, 0.5, 0, revenue, ""},
	{"revenue, 20% treated", 15000, 0.2, 0, revenue, ""},
	{"ratio", 3000, 0.3, 0, lognormal(1), perVisit},
	{"covariate", 1500, 0.5, 0, lognormal(1), adjusted},
	{"covariate, 20% treated", 3000, 0.2, 0, lognormal(1), adjusted},
	{"300 clusters, ratio", 3000, 0.3, 10, lognormal(1), perVisit + "cluster: unit\n"},
	{"30 clusters", 1500, 0.5, 50, normal, "cluster: unit\n"},
	{"p90", 3000, 0.5, 0, lognormal(1), tail},
	{"p90, 20% treated", 6000, 0.2, 0, lognormal(1), tail},
	{"p90, 300 clusters", 3000, 0.5, 10, lognormal(1), tail + "cluster: unit\n"},
	{"switchback, 120 periods", 2400, 0.5, 20, lognormal(1), turns},
}

// table draws the rows of the last look. Half of the clusters are there from the start, and the rest join later.
func (w nullWorld) table(t *testing.T, rows int, seed num.Seed) *table.Table {
	r, units := seed.Rand(), rows
	if w.keys == turns {
		units = rows / w.size
	} else if w.size > 0 {
		units = w.rows / w.size
	}
	arms := num.Map(units, func(int) float64 { return num.Indicator(r.Float64() < w.treated) })
	xs := num.Map(units, func(int) float64 { return r.NormFloat64() })
	of := num.Every(rows)
	if w.keys == turns { // Periods follow one another, and each is like the last.
		of = num.Map(rows, func(i int) int32 { return int32(i / w.size) })
		for k := 1; k < units; k++ {
			xs[k] = 0.8*xs[k-1] + 0.6*xs[k]
		}
	} else if w.size > 0 {
		of = num.Map(rows, func(i int) int32 { return int32(r.IntN(units/2 + units*i/(2*rows))) })
	}
	column := func(name string, value func(i int) float64) *table.Column {
		return table.Numbers(name, num.Map(rows, value))
	}
	data, err := table.New(table.Numbers("arm", num.Take(arms, of)), table.Numbers("x", num.Take(xs, of)),
		column("unit", func(i int) float64 { return float64(of[i]) }),
		column("visits", func(int) float64 { return float64(1 + r.IntN(4)) }),
		column("y", func(i int) float64 { return w.draw(r, xs[of[i]]) }))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// peek reads one experiment 30 times, up to reach times its planned size,
// and reports whether the textbook interval and the sequential one ever miss zero.
func (w nullWorld) peek(t *testing.T, reach int, seed num.Seed) (usual, sequential bool) {
	const looks = 30
	text := fmt.Sprintf("design: experiment\ntreatment: arm\nsequential: %d\n%s", w.rows, w.keys)
	if !strings.Contains(text, "outcome:") {
		text += "outcome: y\n"
	}
	file, err := studyfile.Parse("study", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	data := w.table(t, reach*w.rows, seed)
	for look := 1; look <= looks && !sequential; look++ {
		rows := data.Len() * look / looks
		z := w.plainZ(data, rows)
		usual = usual || z > 1.96
		if z < 0.85*(infer.Look{Share: float64(rows) / float64(w.rows)}).Critical(0.05) {
			continue // It is far from crossing, which saves the time to run the study.
		}
		seen := data.Take(num.Every(rows))
		s, err := study.Bind(design.Of(file.Spec), study.Whole(seen), file.Spec)
		var found study.Findings
		if err == nil {
			found, err = study.Analyse(t.Context(), nuisance.NewEngine(nuisance.Options{}), s)
		}
		if look < looks/2 && errors.Is(err, pipeline.ErrInvalid) {
			continue // An arm is still too small.
		} else if err != nil {
			t.Fatal(err)
		}
		e := found.Estimates[0]
		sequential = *e.SequentialLow > 0 || *e.SequentialHigh < 0
		if r := e.Relative; r != nil {
			sequential = sequential || *r.SequentialLow > 0 || *r.SequentialHigh < 0
		}
	}
	return usual, sequential
}

// plainZ is the textbook statistic on the first rows: a difference of ratios of sums, with each unit's residual.
func (w nullWorld) plainZ(data *table.Table, rows int) float64 {
	y, x, arm := data.Column("y").Values()[:rows], data.Column("x").Values()[:rows], data.Column("arm").Values()
	var per []float64
	if strings.Contains(w.keys, perVisit) {
		per = data.Column("visits").Values()
	}
	if w.keys == adjusted {
		_, slope := stat.LinearRegression(x, y, nil, false)
		y = num.Map(rows, func(i int) float64 { return y[i] - slope*x[i] })
	}
	if strings.Contains(w.keys, tail) {
		edge := num.Quantile(slices.Sorted(slices.Values(y)), 0.9)
		y = num.Map(rows, func(i int) float64 { return num.Indicator(y[i] > edge) })
	}
	var above, below [2]float64
	for i, v := range y {
		above[int(arm[i])] += v
		below[int(arm[i])] += num.Weight(per, i)
	}
	means, totals := [2]float64{above[0] / below[0], above[1] / below[1]}, make([]float64, max(rows, w.rows))
	for i, unit := range data.Column("unit").Values()[:rows] {
		totals[int(unit)] += (y[i] - means[int(arm[i])]*num.Weight(per, i)) / below[int(arm[i])]
	}
	return math.Abs(means[1]-means[0]) / math.Sqrt(num.Dot(totals, totals))
}

var draws = flag.Int("draws", 0, "how many experiments to draw from every null world; 0 is a quick test of two")

// With -draws it tries every world, up to the planned size and to three times that.
func TestNullMetricsSeldomCrossOverThirtyLooks(t *testing.T) {
	slow.Test(t)
	worlds, runs, reaches := nullWorlds[:2], 100, []int{1}
	if *draws > 0 {
		worlds, runs, reaches = nullWorlds, *draws, []int{1, 3}
	}
	for _, reach := range reaches {
		for _, w := range worlds {
			t.Run(fmt.Sprintf("%d/%s", reach, w.name), func(t *testing.T) {
				var usual, sequential float64
				for run := range runs {
					once, ever := w.peek(t, reach, num.Seed(1).For(w.name).At(run))
					usual, sequential = usual+num.Indicator(once), sequential+num.Indicator(ever)
				}
				usual, sequential = usual/float64(runs), sequential/float64(runs)
				t.Logf("of %d runs, %.3f cross as usual and %.3f sequentially", runs, usual, sequential)
				if chance := 2 * math.Sqrt(0.05*0.95/float64(runs)); !near.AtMost(sequential, 0.05+chance) {
					t.Error("that is more than 5%, beyond chance")
				}
				if !near.AtLeast(usual, 1.5*sequential) {
					t.Error("the looks do the textbook interval no harm, so they test nothing")
				}
			})
		}
	}
}
