package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A world is a way to draw data, with the study of it. Its zero value has 2,000
// rows, six normal covariates, and linear models of the log odds and the outcome.
type world struct {
	name  string
	flaw  string // the check that should flag it; empty in a sound study
	study string // keys beyond the treatment, outcome, covariates and learners

	rows, covariates int
	curved           bool    // so that linear learners would be wrong
	offset, spread   float64 // added to the log odds' mean, and to their standard deviation of 0.7
	randomised       bool
	rate, skewed     bool // the outcome's kind
	clusters         int  // which are treated as wholes
	oneTreated       bool
	missing          [2]float64 // the share of outcomes lost in each arm
	hidden           bool
	rowNumber, copy  bool
}

const placeboOutcome = "placebo: {outcomes: [unaffected]}\n"

var worlds = []world{
	{name: "plain", study: placeboOutcome},
	{name: "curved", curved: true, study: placeboOutcome},
	{name: "rate", rate: true, study: placeboOutcome},
	{name: "skewed", skewed: true},
	{name: "att, few treated", offset: -2, study: "estimand: att\n" + placeboOutcome},
	{name: "400 rows", rows: 400, study: placeboOutcome},
	{name: "40 covariates", covariates: 40},
	{name: "100 clusters", clusters: 100, study: "cluster: site\n" + placeboOutcome},
	{name: "10% missing", missing: [2]float64{0.1, 0.1}, study: "missing: drop\n"},
	{name: "experiment", randomised: true, study: "design: experiment\nallocation: [0.5, 0.5]\n" + placeboOutcome},

	{name: "hidden confounder", flaw: "placebo", hidden: true, study: placeboOutcome},
	// A fifth of normal log odds lie beyond ±logit(0.99) when their deviation is 4.595/1.2816.
	{name: "poor overlap", flaw: "overlap", spread: 4.595/1.2816 - 0.7},
	{name: "row number", flaw: "leakage", rowNumber: true},
	{name: "outcome's copy", flaw: "leakage", copy: true},
	// Cross-fitting refuses one treated cluster outright, so only a fit in sample reaches the check.
	{
		name: "one treated cluster", flaw: "clusters", clusters: 20, oneTreated: true,
		study: "cluster: site\ncrossfit: {folds: 1}\n",
	},
	{name: "uneven attrition", flaw: "attrition", missing: [2]float64{0.05, 0.15}, study: "missing: drop\n"},
}

// hiddenLoading is the confounder's effect on the placebo outcome. It is set so
// that the placebo's estimate averages 5 standard errors, which the command prints.
const hiddenLoading = 0.305

func (w world) draw(random *rand.Rand) (*table.Table, error) {
	n := w.size()
	normals := func(n int) []float64 { return num.Map(n, func(int) float64 { return random.NormFloat64() }) }
	x := num.Map(max(w.covariates, 6), func(int) []float64 { return normals(n) })
	hidden, shared := make([]float64, n), make([]float64, n)
	if w.hidden {
		hidden = normals(n)
	}
	a := num.Map(n, func(i int) float64 { return chance(random, w.propensity(x, i, hidden[i])) })
	site := num.Map(n, func(i int) float64 { return float64(i % max(w.clusters, 1)) })
	if w.clusters > 0 {
		shocks := normals(w.clusters)
		for i := range n {
			a[i], shared[i] = a[i%w.clusters], 0.3*shocks[i%w.clusters]
			if w.oneTreated {
				a[i] = float64(1 - min(i%w.clusters, 1))
			}
		}
	}
	y := num.Map(n, func(i int) float64 { return w.outcome(random, x, i, 0.5*a[i]+shared[i]+hidden[i], a[i]) })
	columns := []*table.Column{
		table.Numbers("a", a), table.Numbers("y", y), table.Numbers("site", site),
		table.Numbers("unaffected", num.Map(n, func(i int) float64 {
			return x[0][i] + 0.5*x[2][i] + hiddenLoading*hidden[i] + shared[i] + random.NormFloat64()
		})),
	}
	if w.copy {
		x = append(x, num.Map(n, func(i int) float64 { return y[i] + 0.15*random.NormFloat64() }))
	}
	if w.rowNumber {
		x = append(x, positionsSortedBy(a))
	}
	for j := range x {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j+1), x[j]))
	}
	return table.New(columns...)
}

func (w world) size() int {
	if w.rows == 0 {
		return 2000
	}
	return w.rows
}

func (w world) propensity(x [][]float64, i int, hidden float64) float64 {
	if w.randomised || w.clusters > 0 {
		return 0.5
	}
	score := (2*x[0][i] + 2*x[1][i] - x[2][i]) / 3
	if w.curved {
		score = 0.7*x[0][i] + 0.8*(math.Abs(x[1][i])-0.8) + 0.7*math.Tanh(x[2][i]*x[3][i])
	}
	return num.Sigmoid(w.offset + (0.7+w.spread)*score + hidden)
}

func (w world) outcome(random *rand.Rand, x [][]float64, i int, shift, arm float64) float64 {
	mean := shift + x[0][i] + 0.5*x[1][i] + 0.5*x[3][i]
	if w.curved {
		mean += 0.4*x[1][i]*x[1][i] + math.Sin(2*x[2][i]) + 0.3*arm*x[0][i]
	}
	switch {
	case random.Float64() < w.missing[int(arm)]:
		return math.NaN()
	case w.rate:
		return chance(random, num.Sigmoid(mean-1.5))
	case w.skewed:
		return mean + math.Exp(random.NormFloat64())
	}
	return mean + random.NormFloat64()
}

func chance(random *rand.Rand, p float64) float64 {
	if random.Float64() < p {
		return 1
	}
	return 0
}

// positionsSortedBy returns each row's number in a file sorted by a.
func positionsSortedBy(a []float64) []float64 {
	order := num.Map(len(a), func(i int) int { return i })
	slices.SortStableFunc(order, func(i, j int) int { return int(a[i] - a[j]) })
	positions := make([]float64, len(a))
	for position, i := range order {
		positions[i] = float64(position + 1)
	}
	return positions
}
