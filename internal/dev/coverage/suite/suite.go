// Package suite holds simulated studies on which the default learner is tuned
// and judged, each beside AIPTW given the true functions.
package suite

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// A Design is a population and the size of a sample from it.
type Design struct {
	Name, About   string
	Rows, Columns int
	Treated       bool // the estimand is the att, not the ate

	// mixed makes each run of five columns normal, lognormal, 0/1, a category of
	// five levels, and normal with gaps. Otherwise all are normal.
	mixed bool
	logit func(x row) float64
	mean  func(x row, a float64) float64
	draw  func(r *rand.Rand, mean float64) float64
}

// covariates draws a row in which neighbouring columns have a correlation of 0.3.
func (d Design) covariates(r *rand.Rand, x row) {
	z := r.NormFloat64()
	for j := range x {
		z = 0.3*z + math.Sqrt(1-0.3*0.3)*r.NormFloat64()
		switch x[j] = z; {
		case !d.mixed:
		case j%5 == 1:
			x[j] = math.Exp(0.8 * z)
		case j%5 == 2:
			x[j] = num.Indicator(z > 0.2)
		case j%5 == 3:
			x[j] = num.Clamp(math.Round(2+1.3*z), 0, 4)
		case j%5 == 4 && r.Float64() < 0.15:
			x[j] = math.NaN()
		}
	}
}

// Truth returns the population's effect, as the mean over fifty times a sample's rows, and at least 200,000.
func (d Design) Truth() float64 {
	r, x := num.Seed(0).For("truth").Rand(), make(row, d.Columns)
	total, mass := 0.0, 0.0
	for range max(200_000, 50*d.Rows) {
		d.covariates(r, x)
		w := 1.0
		if d.Treated {
			w = num.Sigmoid(d.logit(x))
		}
		total, mass = total+w*(d.mean(x, 1)-d.mean(x, 0)), mass+w
	}
	return total / mass
}

// sample draws a table of y, a and the covariates, with the true functions at its rows.
func (d Design) sample(seed int) (*table.Table, estimators.Predictions, error) {
	r, x := num.Seed(seed).For(d.Name).Rand(), make(row, d.Columns)
	fresh := func(int) []float64 { return make([]float64, d.Rows) }
	values, y, a := num.Map(d.Columns, fresh), fresh(0), fresh(0)
	p := estimators.Predictions{Q0: fresh(0), Q1: fresh(0), G: fresh(0)}
	for i := range d.Rows {
		d.covariates(r, x)
		for j, v := range x {
			values[j][i] = v
		}
		p.Q0[i], p.Q1[i], p.G[i] = d.mean(x, 0), d.mean(x, 1), num.Sigmoid(d.logit(x))
		a[i] = bernoulli(r, p.G[i])
		y[i] = d.draw(r, d.mean(x, a[i]))
	}
	columns := []*table.Column{table.Numbers("y", y), table.Numbers("a", a)}
	for j, v := range values {
		name := fmt.Sprint("x", j)
		if d.mixed && j%5 == 3 {
			columns = append(columns, table.Categories(name, v, []string{"a", "b", "c", "d", "e"}))
		} else {
			columns = append(columns, table.Numbers(name, v))
		}
	}
	t, err := table.New(columns...)
	return t, p, err
}

// A Trial is what the two estimators made of one sample.
type Trial struct {
	Fitted, Oracle estimators.Interval
	// OutcomeError is the mean squared error of the fitted outcomes from the true functions, over both arms.
	OutcomeError float64
}

// Run estimates the effect on one sample, with every setting but the learner at its default.
func (d Design) Run(ctx context.Context, learner string, seed int) (Trial, error) {
	data, truth, err := d.sample(seed)
	if err != nil {
		return Trial{}, err
	}
	estimand := estimators.ATE
	if d.Treated {
		estimand = estimators.ATT
	}
	found, err := analyse(ctx, data, spec.Spec{
		Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x*"},
		Estimand: string(estimand), Estimators: []string{"aiptw"},
		Learners: spec.Learners{Outcome: spec.Learner{Kind: learner}, Treatment: spec.Learner{Kind: learner}},
	})
	if err != nil {
		return Trial{}, fmt.Errorf("%s, seed %d: %w", d.Name, seed, err)
	}
	observed := estimators.Sample{Y: data.Column("y").Values(), A: data.Column("a").Values()}
	oracle, err := estimators.AIPTW(observed, truth, estimators.Options{Estimand: estimand})
	if err != nil {
		return Trial{}, err
	}
	q := found.Outcomes[0]
	squaredError := func(i int) float64 { return (square(q.Q0[i]-truth.Q0[i]) + square(q.Q1[i]-truth.Q1[i])) / 2 }
	return Trial{
		Fitted: found.Intervals[0], Oracle: estimators.Infer(oracle.Estimate, nil, 0.95),
		OutcomeError: num.MeanOf(d.Rows, nil, squaredError),
	}, nil
}

func analyse(ctx context.Context, data *table.Table, sp spec.Spec) (study.Findings, error) {
	s, err := study.Bind(design.Of(sp), study.Whole(data), sp)
	if err != nil {
		return study.Findings{}, err
	}
	return study.Analyse(ctx, nuisance.NewEngine(nuisance.Options{}), s)
}

func square(x float64) float64 { return x * x }
